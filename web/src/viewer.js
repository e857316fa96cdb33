// What a client and a replay have in common: a view of one room. panzer.d.ts explains each call.

import { idOf } from "./entity-cache.js";

/** @import * as api from "./panzer.js" */
/** @import { Endpoint } from "./endpoint.js" */

/** @implements {api.Viewer} */
export class Viewer {
  #endpoint;

  /** @param {Endpoint} endpoint */
  constructor(endpoint) {
    this.#endpoint = endpoint;
    this.schema = endpoint.schema;
  }

  /** @template {(...details: any[]) => unknown} Handler @param {string} name @param {Handler} handler */
  on(name, handler) {
    this.#endpoint.handlers.add(name, handler);
    return handler;
  }

  /** @type {api.Viewer["off"]} */
  off(name, handler) {
    this.#endpoint.handlers.remove(name, handler);
  }

  /** @param {string | readonly string[]} kind @param {import("./simulator.js").Step} step */
  simulate(kind, step) {
    this.#endpoint.simulator.add(kind, step);
  }

  /** @param {string} [kind] @returns {IterableIterator<[number, any]>} */
  entities(kind) {
    return this.#endpoint.list("entities", kind);
  }

  /** @param {api.Id} id @returns {any} */
  get(id) {
    return this.#endpoint.find(id)?.entity;
  }

  /** @param {api.Subject} entity @returns {any} */
  newest(entity) {
    const live = this.#endpoint.find(entity);
    return live && this.schema.decode(live.layout.name, this.#endpoint.call("newest", live.id)[0]);
  }

  /** @param {api.Subject} entity */
  kind(entity) {
    return this.#endpoint.find(entity)?.layout.name;
  }

  /** @param {api.Subject} entity */
  owner(entity) {
    return this.#endpoint.find(entity) && this.#endpoint.call("owner", idOf(entity))[0];
  }

  /** @param {api.Subject} entity */
  position(entity) {
    const position = this.#endpoint.find(entity) && this.#endpoint.call("position", idOf(entity));
    return position?.length ? /** @type {[number, number, number]} */ (position) : undefined;
  }

  /** @type {api.Viewer["setSmoothing"]} */
  setSmoothing(kind, mode, delay = mode === "interpolated" ? 0.1 : 0) {
    this.#endpoint.call("setSmoothing", kind, mode, delay);
  }

  room() {
    return this.#endpoint.fact("room");
  }

  leader() {
    return this.#endpoint.fact("leader");
  }

  serverTime() {
    return this.#endpoint.fact("serverTime");
  }
}
