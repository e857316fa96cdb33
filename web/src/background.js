// Updates a client while its game does not run, as in a hidden tab, so that it stays in its server.
//
// A hidden tab gets no frames and few timers, but its datagrams still come, five a second at least. Each one triggers an update.

/** A game that has not updated for this long may have stopped. */
const LATE_MS = 100;
/** It has stopped if the page then has this much time to spare and still does not update. A long frame leaves none. */
const SPARE_MS = 150;

export class BackgroundUpdater {
  #updatedAt = Infinity;
  /** @type {number | undefined} */
  #lateSince;
  #isActive = false;
  #ending = new AbortController();
  #game;

  /** @param {{pause(): void, resume(): void, update(): void, freeze(): void, close(): void}} game */
  constructor(game) {
    this.#game = game;
  }

  /** The game is updating by itself. The first call starts the watch for a game that has stopped. */
  noteUpdate() {
    if (this.#updatedAt === Infinity) this.#start();
    [this.#updatedAt, this.#lateSince] = [performance.now(), undefined];
    if (this.#isActive) this.#game.resume();
    this.#isActive = false;
  }

  /** Updates the client, if its game has stopped doing so. */
  wake() {
    const now = performance.now();
    if (this.#ending.signal.aborted || now - this.#updatedAt < LATE_MS) return;
    if (now - (this.#lateSince ??= now) < SPARE_MS) return;
    if (!this.#isActive) this.#game.pause();
    this.#isActive = true;
    try {
      this.#game.update();
    } catch (error) {
      (globalThis.reportError ?? console.error)(error);
    }
  }

  end() {
    this.#ending.abort();
  }

  #start() {
    const { signal } = this.#ending;
    const timer = setInterval(() => this.wake(), LATE_MS);
    const ended = new Promise((resolve) => signal.addEventListener("abort", resolve));
    ended.then(() => clearInterval(timer));
    // A page in the back/forward cache may come back.
    globalThis.addEventListener?.("pagehide", ({ persisted }) => (persisted ? this.#game.freeze() : this.#game.close()), { signal });
    globalThis.document?.addEventListener("freeze", () => this.#game.freeze(), { signal });
    // Browsers do not freeze a tab that holds a lock. A page that may have none can still play.
    globalThis.navigator?.locks?.request("panzer", { mode: "shared" }, () => ended).catch(() => {});
  }
}
