// A client's transport: it dials when the core says so, and tells the core what comes.

import { pairs } from "./core.js";
import { Failure, Route } from "./route.js";

/** @import { Call } from "./core.js" */
/** @import { Session } from "./route.js" */

/** Browsers slow a page down whose handshakes keep failing, so a first connection gets this many tries. */
const MAX_FAILURES = 2;
/** For how long a handshake is waited for. A browser's own resends back off, so after an outage a new one is quicker. */
const [FIRST_DIAL_MS, REDIAL_MS] = [3000, 2000];
/** For how long a goodbye may take to be heard. */
const LINGER_MS = 3000;

export class Transport {
  /** @type {Session | undefined} */
  #session;
  /** Closing these would mean leaving, so they stay open until the present one has taken their place. @type {Session[]} */
  #earlier = [];
  #isDialling = false;
  #isOver = false;
  #hasConnected = false;
  #failures = 0;
  #reliableCount = 0;
  /** The end of the newest session's stream. */
  #streamEnd = Promise.resolve();
  #route;
  #call;
  #wake;

  /** @param {string} invite @param {Call} call @param {() => void} wake */
  constructor(invite, call, wake) {
    this.#route = new Route(invite);
    this.#call = call;
    this.#wake = wake;
  }

  /** Carries out what the core has asked for. */
  runCommands() {
    for (const [command, packet] of pairs(this.#call("commands"))) {
      if (command === "dial") this.#dial();
      else if (command === "quit") this.quit();
      else this.#session?.send(packet, command === "reliable");
    }
  }

  /** Resolves to whether the server has hung up in answer to a goodbye. A goodbye of its own does not count. */
  async quit() {
    const [wasConnected, received] = [this.#session !== undefined, this.#reliableCount];
    this.#isOver = true;
    this.#retire();
    const sessions = this.#earlier.splice(0);
    let timer;
    const timeout = new Promise((resolve) => (timer = setTimeout(resolve, wasConnected ? LINGER_MS : 0, false)));
    const hasHungUp = await Promise.race([this.#streamEnd.then(() => wasConnected), timeout]);
    clearTimeout(timer);
    sessions.forEach((session) => session.close());
    return hasHungUp === true && this.#reliableCount === received;
  }

  /** A browser closes a frozen page's session, which the server must not take for leaving. */
  noteFrozen() {
    this.#session?.send(new Uint8Array(), true);
  }

  #retire() {
    if (this.#session) this.#earlier.push(this.#session);
    this.#session = undefined;
  }

  /** A handshake that is under way is left to go on. */
  async #dial() {
    this.#retire();
    if (this.#isDialling) return;
    const hopeless = this.#route.obstacle();
    if (hopeless) return this.#giveUp(hopeless);
    this.#isDialling = true;
    try {
      this.#use(await this.#route.open(this.#hasConnected ? REDIAL_MS : FIRST_DIAL_MS));
    } catch (error) {
      const isLast = error instanceof Failure && !this.#hasConnected && ++this.#failures >= MAX_FAILURES;
      if (isLast && !this.#isOver) this.#giveUp(await this.#route.explain(error, REDIAL_MS));
    }
    this.#isDialling = false;
  }

  /** @param {Failure} failure */
  #giveUp({ cause, message }) {
    this.#report(String(cause), message);
  }

  /** @param {Session} session */
  async #use(session) {
    if (this.#isOver) return session.close();
    [this.#session, this.#hasConnected] = [session, true];
    this.#report("connected", crypto.getRandomValues(new Uint8Array(16)), session.protocol);
    this.#streamEnd = session.listen((packet, isReliable) => this.#receive(session, packet, isReliable));
    await this.#streamEnd;
    if (session === this.#session) this.#report("disconnected");
  }

  /** @param {Session} session @param {Uint8Array} packet @param {boolean} isReliable */
  #receive(session, packet, isReliable) {
    if (isReliable) this.#reliableCount++;
    if (session !== this.#session) return;
    if (!isReliable) for (const earlier of this.#earlier.splice(0)) earlier.close();
    this.#report(isReliable ? "reliable" : "unreliable", packet);
  }

  /** The core takes a packet to have come between its last two frames, so a client that is woken has one on each side. */
  #report(/** @type {unknown[]} */ ...report) {
    // The core may be in the middle of a frame.
    queueMicrotask(() => {
      this.#wake();
      if (!this.#isOver) this.#call("transport", ...report);
      this.#wake();
    });
  }
}
