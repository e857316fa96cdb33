// One player's connection to a server. panzer.d.ts explains each call.

import { Refusal, ask, finite } from "./core.js";
import { Handlers } from "./handlers.js";
import { Roster, idOf } from "./roster.js";
import { Simulator } from "./simulator.js";
import { make } from "./values.js";
import { Vigil } from "./vigil.js";
import { Wire } from "./wire.js";

/** @import * as api from "./panzer.js" */
/** @import { Schema } from "./schema.js" */

/** @implements {api.Client} */
export class Client {
  /** The core's name for it, until it is closed. @type {number | undefined} */
  #handle;
  /** What is left to read once it is. @type {any} */
  #lastFacts;
  #handlers;
  #roster;
  #simulator;
  #vigil;
  #wire;

  /** @param {string} invite @param {Schema} schema @param {api.Settings} settings */
  constructor(invite, schema, settings) {
    const call = this.#call.bind(this);
    this.schema = schema;
    this.#handlers = new Handlers(schema.events);
    this.#roster = new Roster(schema, call, (error) => this.#handlers.fail(error));
    this.#simulator = new Simulator(schema, call, this.#handlers);
    this.#wire = new Wire(invite, call, () => this.#vigil.wake());
    this.#vigil = new Vigil({
      pause: () => this.#roster.pause(),
      resume: () => this.#roster.resume(),
      update: () => this.#update(),
      part: () => this.#part(),
    });
    for (const [name, value] of Object.entries(settings)) {
      if (typeof value === "number") finite(value, `the setting \`${name}\``);
    }
    this.#handle = ask({ connect: { schema: schema.handle, settings, invite } }).value;
  }

  update() {
    if (this.#simulator.isRunning) throw new Error("a simulating function cannot call `update`");
    if (this.#handle === undefined) return;
    this.#vigil.noteUpdate();
    this.#update();
  }

  /** @type {api.Client["on"]} */
  on(name, handler) {
    this.#handlers.add(name, handler);
    return handler;
  }

  /** @type {api.Client["off"]} */
  off(name, handler) {
    this.#handlers.remove(name, handler);
  }

  /** @param {string} kind @param {object} [values] @returns {any} */
  spawn(kind, values) {
    const id = this.#attempt({ spawn: kind }, this.schema.encode(kind, values));
    return id ? this.get(id.value) : make(this.schema.layout(kind), values);
  }

  /** @param {string} kind @param {object} [values] */
  send(kind, values) {
    return this.#does({ send: kind }, this.schema.encode(kind, values));
  }

  /** @param {api.Subject} entity @param {any} values */
  teleport(entity, values = {}) {
    const live = this.#find(entity);
    if (!live?.mayChange()) return false;
    Object.assign(live.entity, values);
    this.#roster.commit(live, "teleport");
    return true;
  }

  /** @param {api.Subject} entity */
  despawn(entity) {
    return Boolean(this.#find(entity)?.mayChange()) && this.#changes(entity, "despawn");
  }

  /** @param {api.Subject} entity */
  take(entity) {
    const live = this.#find(entity);
    const isTaken = this.#changes(entity, "take");
    // A game need not look whether it won before it writes.
    if (live) live.wasMine = true;
    return isTaken;
  }

  /** @param {api.Subject} entity */
  release(entity) {
    return Boolean(this.#find(entity)?.mayChange()) && this.#changes(entity, "release");
  }

  /** @param {string} kind @param {import("./simulator.js").Step} step */
  simulate(kind, step) {
    this.#simulator.add(kind, step);
  }

  /** @param {number} secondsAgo */
  asOf(secondsAgo) {
    this.#call({ asOf: finite(secondsAgo, "the age of a write") });
  }

  /** @param {string} [kind] @returns {IterableIterator<[number, any]>} */
  entities(kind) {
    return this.#visit(this.#handle === undefined ? [] : this.#call({ entities: kind ?? null }).value);
  }

  /** @param {api.Id} id @returns {any} */
  get(id) {
    return this.#find(id)?.entity;
  }

  /** @param {api.Subject} entity @returns {any} */
  newest(entity) {
    const live = this.#find(entity);
    return live && this.schema.decode(live.layout.name, this.#call({ newest: live.id }).bytes);
  }

  /** @param {api.Subject} entity */
  kind(entity) {
    return this.#find(entity)?.layout.name;
  }

  /** @param {api.Subject} entity */
  owner(entity) {
    return this.#find(entity) && this.#call({ owner: idOf(entity) }).value;
  }

  /** @param {api.Subject} entity */
  position(entity) {
    return this.#find(entity) && this.#call({ position: idOf(entity) }).value;
  }

  /** @param {string} name */
  changeRoom(name) {
    if (typeof name !== "string") throw new TypeError(`a room's name must be text, not ${name}`);
    return this.#does({ changeRoom: name });
  }

  rooms() {
    return this.#handle === undefined ? [] : this.#call("rooms").value;
  }

  /** @type {api.Client["setSmoothing"]} */
  setSmoothing(kind, mode, delay = mode === "interpolated" ? 0.1 : 0) {
    this.#call({ setSmoothing: [kind, mode, finite(delay, "the delay")] });
  }

  /** @param {api.Subject} [x] @param {number} [y] @param {number} z */
  setView(x, y, z = 0) {
    if (y !== undefined) this.#call({ viewPoint: [x, y, z].map((axis) => finite(axis, "a view's point")) });
    else this.#call({ viewEntity: x === undefined ? null : idOf(x) });
  }

  /** @param {api.Link} [link] */
  setLink(link) {
    this.#call({ setLink: link ?? null });
  }

  status() {
    return this.#fact("status");
  }

  reason() {
    return this.#fact("reason");
  }

  id() {
    return this.#fact("id");
  }

  room() {
    return this.#fact("room");
  }

  leader() {
    return this.#fact("leader");
  }

  serverTime() {
    return this.#fact("serverTime");
  }

  viewRadius() {
    return this.#fact("viewRadius");
  }

  stats() {
    return this.#fact("stats");
  }

  leave() {
    if (this.#handle === undefined) return;
    this.#roster.flush();
    this.#call("leave");
  }

  close() {
    if (this.#handle === undefined) return;
    this.#part();
    this.#lastFacts = { status: "disconnected", reason: this.reason(), serverTime: this.serverTime(), stats: this.stats() };
    ask({ free: this.#handle });
    this.#handle = undefined;
    this.#handlers.stop();
    this.#simulator.stop();
    this.#roster.clear();
    this.#vigil.end();
    this.#wire.quit();
  }

  /** @param {object | string} call @param {Uint8Array} [bytes] */
  #call(call, bytes) {
    if (this.#handle === undefined) throw new Refusal("the client is closed", "gone");
    return ask({ client: [this.#handle, call] }, bytes);
  }

  /** Undefined for what the game could not have foreseen. A call before the join is its mistake. */
  #attempt(/** @type {object} */ call, /** @type {Uint8Array | undefined} */ bytes) {
    try {
      return this.#call(call, bytes);
    } catch (error) {
      if (!(error instanceof Refusal) || error.why === "invalid" || this.status() === "connecting") throw error;
    }
  }

  /** Makes a call that must follow what has been written, and says whether it was done. */
  #does(/** @type {object} */ call, /** @type {Uint8Array | undefined} */ bytes = undefined) {
    this.#roster.flush();
    const answer = this.#attempt(call, bytes);
    return answer !== undefined && answer.value !== false;
  }

  /** @param {api.Subject} entity @param {string} verb */
  #changes(entity, verb) {
    const isDone = this.#does({ [verb]: idOf(entity) });
    if (isDone) this.#roster.fetch([idOf(entity)]);
    return isDone;
  }

  /** @param {api.Subject} entity */
  #find(entity) {
    return this.#handle === undefined ? undefined : this.#roster.find(entity);
  }

  /** @param {string} name */
  #fact(name) {
    return (this.#lastFacts ?? this.#call("facts").value)[name] ?? undefined;
  }

  /** @param {number[]} ids @returns {Generator<[number, any]>} */
  *#visit(ids) {
    for (const id of ids) {
      const entity = this.get(id);
      if (entity) yield [id, entity];
    }
  }

  #update() {
    this.#roster.flush();
    this.#call({ beginFrame: performance.now() / 1000 });
    const failure = this.#simulator.run();
    if (this.#handle !== undefined) {
      this.#wire.run(this.#call({ endFrame: failure ?? null }));
      this.#roster.flush();
      this.#roster.refresh();
    }
    for (let event; this.#handle !== undefined && (event = this.#call("pollEvent")).value; ) this.#dispatch(event);
    this.#handlers.raise();
  }

  /** Says goodbye now, since there may be no further frame. */
  #part() {
    this.leave();
    this.#wire.run(this.#call({ part: performance.now() / 1000 }));
  }

  /** @param {import("./core.js").Answer} event */
  #dispatch({ value: [name, ...details], bytes }) {
    const [first, second] = (details = details.map((/** @type {unknown} */ detail) => detail ?? undefined));
    if (name === "game") return this.#handlers.emit(`game.${first}`, this.schema.decode(first, bytes), second, { kind: first, sender: second, time: details[2] });
    if (name === "simulationFailed") return this.#handlers.fail(new Error(first));
    if (name === "enter") details.push(this.get(first) ?? make(this.schema.layout(second)));
    if (name === "exit" || name === "despawn") details.push(this.#roster.depart(first, second, bytes, name === "exit"));
    // It may have been taken away again in the same frame.
    if (name === "transfer" && second === this.id()) Object.assign(this.#find(first) ?? {}, { wasMine: true });
    if (name === "disconnect") {
      this.#roster.clear();
      this.#vigil.end();
    }
    this.#handlers.emit(`panzer.${name}`, ...details);
  }
}
