// One player's connection to a server. panzer.d.ts explains each call.

import { BackgroundUpdater } from "./background.js";
import { Refusal, call, pairs } from "./core.js";
import { BUILT_IN } from "./events.js";
import { Handlers } from "./handlers.js";
import { EntityCache, idOf } from "./entity-cache.js";
import { infoArguments, readRooms, settingsArguments } from "./rooms.js";
import { Simulator } from "./simulator.js";
import { Transport } from "./transport.js";
import { make } from "./values.js";

/** @import * as api from "./panzer.js" */
/** @import { EventName } from "./event-names.js" */
/** @import { CoreEvent } from "./events.js" */
/** @import { Schema } from "./schema.js" */

const hasLeft = () => new Error("left the server", { cause: "left" });

/** @implements {api.Client} */
export class Client {
  /** The core's name for it, until it is closed. @type {number | undefined} */
  #handle;
  /** What is left to read once it is. @type {any} */
  #lastFacts;
  #isDelivered = Promise.resolve(false);
  /** What settles each open request. @type {Map<number, {resolve(reply: any): void, reject(error: Error): void}>} */
  #requests = new Map();
  #handlers;
  #cache;
  #simulator;
  #background;
  #transport;

  /** @param {string} invite @param {Schema} schema @param {api.Settings} settings */
  constructor(invite, schema, settings) {
    if (typeof settings !== "object") throw new TypeError("the settings must be an object, such as { room: \"lobby\" }");
    const callOwn = this.#call.bind(this);
    this.schema = schema;
    this.#handlers = new Handlers(schema.events);
    this.#cache = new EntityCache(schema, callOwn, (error) => this.#handlers.fail(error));
    this.#simulator = new Simulator(schema, callOwn, this.#handlers, this.#cache);
    this.#transport = new Transport(invite, callOwn, () => this.#background.wake());
    this.#background = new BackgroundUpdater({
      pause: () => this.#cache.pause(),
      resume: () => this.#cache.resume(),
      update: () => this.#update(),
      close: () => {
        this.#call("noteExit");
        this.#closeNow();
      },
    });
    [this.#handle] = call("connect", schema.handle, invite, ...settingsArguments(settings));
  }

  update() {
    if (this.#simulator.isRunning) throw new Error("a simulating function cannot call `update`");
    if (this.#handle === undefined) return;
    this.#background.noteUpdate();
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
    const [id] = this.#attempt("spawn", kind, this.schema.encode(kind, values)) ?? [];
    return id ? this.get(id) : make(this.schema.layout(kind), values);
  }

  /** @param {string} kind @param {object} [values] */
  send(kind, values) {
    return this.#does("send", kind, this.schema.encode(kind, values));
  }

  /** @param {string} kind @param {object} [values] @returns {Promise<any>} */
  request(kind, values) {
    this.#cache.flush();
    const [id] = this.#attempt("request", kind, this.schema.encode(kind, values)) ?? [];
    return new Promise((resolve, reject) => (id ? this.#requests.set(id, { resolve, reject }) : reject(hasLeft())));
  }

  /** @param {api.Subject} entity @param {any} values */
  teleport(entity, values = {}) {
    const live = this.#find(entity);
    if (!live?.mayChange()) return false;
    Object.assign(live.entity, values);
    this.#cache.commit(live, "teleport");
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

  /** @param {string | readonly string[]} kind @param {import("./simulator.js").Step} step */
  simulate(kind, step) {
    this.#simulator.add(kind, step);
  }

  /** @param {number} secondsAgo */
  asOf(secondsAgo) {
    this.#call("asOf", secondsAgo);
  }

  /** @param {string} [kind] @returns {IterableIterator<[number, any]>} */
  entities(kind) {
    return this.#visit(this.#handle === undefined ? [] : this.#call("entities", kind));
  }

  /** @param {string} [kind] @returns {IterableIterator<[number, any]>} */
  owned(kind) {
    return this.#visit(this.#handle === undefined ? [] : this.#call("owned", kind));
  }

  /** @param {api.Id} id @returns {any} */
  get(id) {
    return this.#find(id)?.entity;
  }

  /** @param {api.Subject} entity @returns {any} */
  newest(entity) {
    const live = this.#find(entity);
    return live && this.schema.decode(live.layout.name, this.#call("newest", live.id)[0]);
  }

  /** @param {api.Subject} entity */
  kind(entity) {
    return this.#find(entity)?.layout.name;
  }

  /** @param {api.Subject} entity */
  owner(entity) {
    return this.#find(entity) && this.#call("owner", idOf(entity))[0];
  }

  /** @param {api.Subject} entity */
  position(entity) {
    const position = this.#find(entity) && this.#call("position", idOf(entity));
    return position?.length ? /** @type {[number, number, number]} */ (position) : undefined;
  }

  /** @param {string} name @param {string} [password] */
  changeRoom(name, password) {
    if (typeof name !== "string") throw new TypeError(`a room's name must be text, not ${name}`);
    return this.#does("changeRoom", name, password);
  }

  /** @param {api.Info} info */
  quickJoin(info = {}) {
    return this.#does("quickJoin", ...infoArguments(info));
  }

  ticket() {
    return this.#fact("ticket");
  }

  rooms() {
    return this.#handle === undefined ? [] : readRooms(this.#call("rooms"));
  }

  /** @type {api.Client["setSmoothing"]} */
  setSmoothing(kind, mode, delay = mode === "interpolated" ? 0.1 : 0) {
    this.#call("setSmoothing", kind, mode, delay);
  }

  /** @param {api.Subject} [x] @param {number} [y] @param {number} z */
  setView(x, y, z = 0) {
    if (y !== undefined) this.#call("viewPoint", x, y, z);
    else if (x !== undefined) this.#call("viewEntity", idOf(x));
    else this.#call("viewOwn");
  }

  /** @param {api.Link} [link] */
  setLink(link) {
    this.#call("setLink", link);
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
    return this.#lastFacts?.stats ?? Object.fromEntries(pairs(this.#call("stats")));
  }

  leave() {
    if (this.#handle === undefined) return;
    this.#cache.flush();
    this.#call("leave");
  }

  close() {
    if (this.#handle === undefined) return this.#isDelivered;
    const delivery = this.#closeNow();
    this.#lastFacts = { status: "disconnected", reason: this.reason(), serverTime: this.serverTime(), stats: this.stats() };
    call("free", this.#handle);
    this.#handle = undefined;
    for (const { reject } of this.#requests.values()) reject(hasLeft());
    this.#handlers.stop();
    this.#simulator.stop();
    this.#cache.clear();
    this.#background.end();
    const isHeard = this.#transport.quit();
    this.#isDelivered = delivery === "sent" ? isHeard : Promise.resolve(delivery === "confirmed");
    return this.#isDelivered;
  }

  /** @param {string} name @param {unknown[]} given */
  #call(name, ...given) {
    if (this.#handle === undefined) throw new Refusal("the client is closed", "gone");
    return call(name, this.#handle, ...given);
  }

  /**
   * Undefined for a failure that the game could not have foreseen. A call before the join is its mistake.
   * @param {string} name @param {unknown[]} given
   */
  #attempt(name, ...given) {
    try {
      return this.#call(name, ...given);
    } catch (error) {
      if (!(error instanceof Refusal) || error.why === "invalid" || this.status() === "connecting") throw error;
    }
  }

  /** Makes a call that must follow what has been written, and says whether it was done. @param {string} name @param {unknown[]} given */
  #does(name, ...given) {
    this.#cache.flush();
    const results = this.#attempt(name, ...given);
    return results !== undefined && results[0] !== false;
  }

  /** @param {api.Subject} entity @param {string} verb */
  #changes(entity, verb) {
    const isDone = this.#does(verb, idOf(entity));
    if (isDone) this.#cache.fetch(idOf(entity));
    return isDone;
  }

  /** @param {api.Subject} entity */
  #find(entity) {
    return this.#handle === undefined ? undefined : this.#cache.find(entity);
  }

  /** @param {string} name */
  #fact(name) {
    return this.#lastFacts ? this.#lastFacts[name] : this.#call(name)[0];
  }

  /** @param {number[]} ids @returns {Generator<[number, any]>} */
  *#visit(ids) {
    for (const id of ids) {
      const entity = this.get(id);
      if (entity) yield [id, entity];
    }
  }

  #update() {
    this.#cache.flush();
    this.#call("beginUpdate", performance.now() / 1000);
    this.#simulator.run();
    if (this.#handle !== undefined) {
      this.#transport.runCommands();
      this.#cache.flush();
      this.#cache.refresh();
    }
    for (let results; this.#handle !== undefined && (results = this.#call("pollEvent")).length > 0; ) {
      const [type, entity, client, request, time, bytes, ...texts] = results;
      this.#dispatch(type, /** @type {CoreEvent} */ ({ entity, client, request, time, bytes, ...Object.fromEntries(pairs(texts)) }));
    }
    this.#handlers.raise();
  }

  /** Says goodbye now, since there may be no further frame. Returns how far its writes and events have got. */
  #closeNow() {
    this.#cache.flush();
    const [delivery] = this.#call("closeNow", performance.now() / 1000);
    this.#transport.runCommands();
    return delivery;
  }

  /** @param {CoreEvent} event */
  #settle({ request, kind, bytes, reason, cause }) {
    const promise = this.#requests.get(request);
    this.#requests.delete(request);
    if (kind) promise?.resolve(this.schema.decode(kind, bytes));
    else promise?.reject(new Error(reason, { cause }));
  }

  /** @param {EventName} type @param {CoreEvent} event */
  #dispatch(type, event) {
    const { entity, client, time, kind, bytes } = event;
    if (type === "GAME") return this.#handlers.emit(`game.${kind}`, this.schema.decode(kind, bytes), client, { kind, sender: client, time });
    if (type === "REPLIED") return this.#settle(event);
    if (type === "SIMULATION_FAILED") return this.#handlers.fail(new Error(event.reason));
    const [name, ...keys] = BUILT_IN[type];
    /** @type {unknown[]} */
    const details = keys.map((key) => event[key]);
    if (type === "ENTERED") details.push(this.get(entity) ?? make(this.schema.layout(kind)));
    if (type === "EXITED" || type === "DESPAWNED") details.push(this.#cache.depart(entity, kind, bytes, type === "EXITED"));
    // It may have been taken away again in the same frame.
    if (type === "TRANSFERRED" && client === this.id()) Object.assign(this.#find(entity) ?? {}, { wasMine: true });
    if (type === "DISCONNECTED") {
      this.#cache.clear();
      this.#background.end();
    }
    this.#handlers.emit(`panzer.${name}`, ...details);
  }
}
