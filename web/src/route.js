// From an invite or a code to a session, and what to tell the player if there is none to be had.

import { call } from "./core.js";
import { Session } from "./session.js";

/** @import { Address } from "./session.js" */

const INSECURE = "browsers play only from a secure page: open this one by https, or on localhost";
const UNSUPPORTED = "this browser has no WebTransport: update it, or use Chrome, Edge, Firefox or Safari in a recent version";
const NO_HANDSHAKE =
  "the server did not answer as the invite says. If it has restarted, the invite has expired: ask for a new one. " +
  "Otherwise check that it runs, that this network lets UDP through, and that this device has the right date";
/** By the byte with which a relay refuses. @type {Record<number, [cause: string, reason: string]>} */
const REFUSALS = {
  0x11: ["unreachable", "the relay has no host with this code: is it mistyped, or has the game ended?"],
  0x12: ["full", "the relay takes no more players for this host"],
};

/** Why an attempt has failed. */
export class Failure extends Error {
  /** @param {string} cause @param {string} reason */
  constructor(cause, reason) {
    super(reason);
    this.cause = cause;
  }
}

/** What keeps this page from playing at all. */
export function obstacle() {
  const reason = !isSecureContext ? INSECURE : typeof WebTransport === "undefined" ? UNSUPPORTED : undefined;
  return reason && new Failure("unreachable", reason);
}

export class Route {
  #invite;

  /** It throws for an invite that cannot be used. @param {string} invite */
  constructor(invite) {
    this.#invite = invite;
    this.#address();
  }

  /** It throws a `Failure`, or for a relay that is silent any other error. */
  open(path = "/panzer") {
    const address = this.#address();
    return address.code ? this.#throughRelay(address, address.code, path) : enter(address, path);
  }

  /** A browser does not say why a handshake failed. But only a server that refuses the page's origin lets this one through. */
  async explain(/** @type {Failure} */ failure) {
    const probe = await this.open("/probe").catch(() => undefined);
    probe?.close();
    const foreign = `the server takes no players from ${location.origin}: add that to its allowed origins`;
    return probe ? new Failure("denied", foreign) : failure;
  }

  /** @param {Uint8Array} [key] What a relay says is its host's. @returns {Address & {code?: Uint8Array}} */
  #address(key) {
    const [url, code, ...hashes] = call("resolve", this.#invite, Date.now() / 1000, key);
    return { url, code, hashes };
  }

  /** The relay tells the host's key, and while that session lasts, passes this address's new ones on to the host. */
  async #throughRelay(/** @type {Address} */ relay, /** @type {Uint8Array} */ code, /** @type {string} */ path) {
    const asking = await Session.open(relay, "/panzer");
    try {
      asking.send(code, true);
      const { value: answer } = await asking.reliable().next();
      if (answer[0] in REFUSALS) throw new Failure(...REFUSALS[answer[0]]);
      return await enter(this.#hostsAddress(answer.subarray(1)), path);
    } finally {
      asking.close();
    }
  }

  /** @param {Uint8Array} key */
  #hostsAddress(key) {
    try {
      return this.#address(key);
    } catch (error) {
      throw new Failure("identity", /** @type {Error} */ (error).message);
    }
  }
}

/** @type {(address: Address, path: string) => Promise<Session>} */
const enter = (address, path) => Session.open(address, path).catch(() => Promise.reject(new Failure("unreachable", NO_HANDSHAKE)));
