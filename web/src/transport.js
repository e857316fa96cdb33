// A client's transport: it dials when the core says so, and tells the core what comes.

import { pairs } from "./core.js";
import { Failure, Route, obstacle } from "./route.js";

/** @import { Call } from "./core.js" */
/** @import { Session } from "./session.js" */

/** Browsers slow a page down whose handshakes keep failing, so a first connection gets this many tries. */
const MAX_FAILURES = 2;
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
    const timeout = new Promise((resolve) => setTimeout(resolve, wasConnected ? LINGER_MS : 0, false));
    const hasHungUp = await Promise.race([this.#streamEnd.then(() => wasConnected), timeout]);
    sessions.forEach((session) => session.close());
    return hasHungUp === true && this.#reliableCount === received;
  }

  #retire() {
    if (this.#session) this.#earlier.push(this.#session);
    this.#session = undefined;
  }

  /** A handshake that is under way is left to go on. */
  async #dial() {
    this.#retire();
    if (this.#isDialling) return;
    const hopeless = obstacle();
    if (hopeless) return this.#giveUp(hopeless);
    this.#isDialling = true;
    try {
      this.#use(await this.#route.open());
    } catch (error) {
      const isLast = error instanceof Failure && !this.#hasConnected && ++this.#failures >= MAX_FAILURES;
      if (isLast && !this.#isOver) this.#giveUp(await this.#route.explain(error));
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
    this.#report("connected", crypto.getRandomValues(new Uint8Array(16)));
    this.#listen(session, false);
    this.#streamEnd = this.#listen(session, true);
    await this.#streamEnd;
    if (session === this.#session) this.#report("disconnected");
  }

  /** @param {Session} session @param {boolean} isReliable */
  async #listen(session, isReliable) {
    for await (const packet of isReliable ? session.reliable() : session.unreliable()) {
      if (isReliable) this.#reliableCount++;
      if (session !== this.#session) continue;
      if (!isReliable) for (const earlier of this.#earlier.splice(0)) earlier.close();
      this.#report(isReliable ? "reliable" : "unreliable", packet);
    }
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
