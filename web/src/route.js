// From an invite or a code to a session, and what to tell the player if there is none to be had.

import { call } from "./core.js";
import { WebSocketSession } from "./web-socket.js";
import { WebTransportSession } from "./web-transport.js";

/** @import { Address } from "./web-transport.js" */
/**
 * @typedef {object} Session
 * @property {string} protocol
 * @property {(packet: Uint8Array, isReliable: boolean) => void} send What cannot be sent is lost with the session.
 * @property {(receive: (packet: Uint8Array, isReliable: boolean) => void) => Promise<void>} listen It resolves at the end.
 * @property {() => void} close
 */

/** WebTransport is tried alone for this long, and then beside a WebSocket. */
const HEAD_START_MS = 1000;
const INSECURE = "browsers play only from a secure page: open this one by https, or on localhost";
const UNSUPPORTED = "this browser has no WebTransport: update it, or have the host turn on its WebSocket";
const NO_SOCKET_URL = "Node needs a WebSocket, and this invite has none: start the server with --websocket, and use its new invite";
const OLD_NODE = "this Node has no WebSocket: use Node 22, or the flag --experimental-websocket";
const NO_HANDSHAKE =
  "the server did not answer: check that it is running. If it has a new key since this invite, ask for a new one. " +
  "Otherwise check that this network lets the game through, and that this device has the right date";
const NO_PERMISSION = "the server did not answer. If it is on your own network, allow this site to reach that, in the browser's settings for the site";
/** Chrome has had these names for the permission to reach a private address. */
const LOCAL_PERMISSIONS = ["local-network-access", "local-network", "loopback-network"];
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

export class Route {
  #invite;
  #headStart = HEAD_START_MS;

  /** It throws for an invite that cannot be used. @param {string} invite */
  constructor(invite) {
    this.#invite = invite;
    this.#address();
  }

  /** What keeps this page from playing at all. */
  obstacle() {
    const mayFallBack = this.#address().socketUrl !== undefined && typeof WebSocket !== "undefined";
    if (globalThis.isSecureContext === false) return new Failure("unreachable", INSECURE);
    if (typeof WebTransport !== "undefined" || mayFallBack) return undefined;
    if (globalThis.isSecureContext) return new Failure("unreachable", UNSUPPORTED);
    return new Failure("unreachable", typeof WebSocket === "undefined" ? OLD_NODE : NO_SOCKET_URL);
  }

  /** It throws a `Failure`, or for a relay that is silent any other error. @param {number} withinMs @returns {Promise<Session>} */
  async open(withinMs, isProbe = false) {
    const [address, ending, path] = [this.#address(), new AbortController(), isProbe ? "/probe" : "/panzer"];
    const deadline = setTimeout(() => ending.abort(), withinMs);
    try {
      if (address.code) return await this.#throughRelay(address, address.code, path, ending.signal);
      const quic = enter(address, path, ending.signal);
      return await (address.socketUrl ? this.#orFallBack(quic, address.socketUrl + (isProbe ? "?probe" : ""), ending.signal) : quic);
    } finally {
      clearTimeout(deadline);
      ending.abort();
    }
  }

  /** A browser does not say why a handshake failed. But only a server that refuses the page's origin lets a probe through. */
  async explain(/** @type {Failure} */ failure, /** @type {number} */ withinMs) {
    const probe = await this.open(withinMs, true).catch(() => undefined);
    probe?.close();
    if (probe) return new Failure("denied", `the server takes no players from ${globalThis.origin}: add that to its allowed origins`);
    return failure.message === NO_HANDSHAKE && (await isLocalNetworkDenied()) ? new Failure("unreachable", NO_PERMISSION) : failure;
  }

  /** @param {Uint8Array} [key] What a relay says is its host's. @returns {Address & {socketUrl?: string, code?: Uint8Array}} */
  #address(key) {
    const [url, socketUrl, code, ...hashes] = call("resolve", this.#invite, Date.now() / 1000, key);
    return { url, socketUrl, code, hashes };
  }

  /** Whichever opens first. Once UDP has failed, it gets no head start. @param {Promise<Session>} quic @param {string} url @param {AbortSignal} signal */
  async #orFallBack(quic, url, signal) {
    const waited = new Promise((resolve) => setTimeout(resolve, this.#headStart));
    const early = await Promise.race([quic.catch(() => undefined), waited]);
    if (early) return /** @type {Session} */ (early);
    const attempts = [quic, WebSocketSession.open(url, signal)];
    const winner = await Promise.any(attempts).catch(() => quic);
    for (const attempt of attempts) attempt.then((session) => session !== winner && session.close(), () => {});
    this.#headStart = winner.protocol === "WebSocket" ? 0 : HEAD_START_MS;
    return winner;
  }

  /**
   * The relay tells the host's key, and while that session lasts, passes this address's new ones on to the host.
   * @param {Address} relay @param {Uint8Array} code @param {string} path @param {AbortSignal} signal
   */
  async #throughRelay(relay, code, path, signal) {
    const asking = await WebTransportSession.open(relay, "/panzer", signal);
    signal.addEventListener("abort", () => asking.close());
    asking.send(code, true);
    const { value: answer } = await asking.reliable().next();
    if (answer[0] in REFUSALS) throw new Failure(...REFUSALS[answer[0]]);
    return enter(this.#hostsAddress(answer.subarray(1)), path, signal);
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

/** @type {(address: Address, path: string, signal: AbortSignal) => Promise<Session>} */
const enter = (address, path, signal) => WebTransportSession.open(address, path, signal).catch(() => Promise.reject(new Failure("unreachable", NO_HANDSHAKE)));

async function isLocalNetworkDenied() {
  const query = (/** @type {any} */ name) => globalThis.navigator?.permissions?.query({ name }).catch(() => undefined);
  return (await Promise.all(LOCAL_PERMISSIONS.map(query))).some((permission) => permission?.state === "denied");
}
