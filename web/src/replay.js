// A recording or a client's history, played like a match. panzer.d.ts explains each call.

import { call } from "./core.js";
import { Endpoint } from "./endpoint.js";
import { Viewer } from "./viewer.js";

/** @import * as api from "./panzer.js" */
/** @import { Schema } from "./schema.js" */

/** Frees the core's side of each replay that the game drops without closing it. @type {FinalizationRegistry<number>} */
const unclosed = new FinalizationRegistry((handle) => call("free", handle));

/** @implements {api.Replay} */
export class Replay extends Viewer {
  #endpoint;

  /** @param {Schema} schema @param {number} handle */
  constructor(schema, handle) {
    const endpoint = new Endpoint("replay", schema, handle);
    super(endpoint);
    this.#endpoint = endpoint;
    unclosed.register(endpoint, handle, endpoint);
  }

  /** @param {number} [dt] */
  update(dt) {
    if (!this.#endpoint.mayUpdate()) return;
    if (dt !== undefined) this.#endpoint.call("setStep", dt);
    this.#endpoint.update();
  }

  /** @param {number} seconds */
  seek(seconds) {
    this.#endpoint.call("seek", seconds);
    this.update(0);
  }

  /** @param {number} factor */
  setSpeed(factor) {
    this.#endpoint.call("setSpeed", factor);
  }

  time() {
    return this.#endpoint.call("replayTime")[0];
  }

  duration() {
    return this.#endpoint.call("replayDuration")[0];
  }

  save() {
    return this.#endpoint.call("replaySave")[0];
  }

  close() {
    if (unclosed.unregister(this.#endpoint)) this.#endpoint.close({ serverTime: this.serverTime() });
  }
}
