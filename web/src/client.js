// One player's connection to a server. panzer.d.ts explains each call.

import { BackgroundUpdater } from "./background.js";
import { Refusal, call, pairs } from "./core.js";
import { Endpoint } from "./endpoint.js";
import { idOf } from "./entity-cache.js";
import { Replay } from "./replay.js";
import { infoArguments, readRooms, settingsArguments } from "./rooms.js";
import { Transport } from "./transport.js";
import { make } from "./values.js";
import { Viewer } from "./viewer.js";

/** @import * as api from "./panzer.js" */
/** @import { EventName } from "./event-names.js" */
/** @import { CoreEvent } from "./events.js" */
/** @import { Schema } from "./schema.js" */

const hasLeft = () => new Error("left the server", { cause: "left" });

/** @implements {api.Client} */
export class Client extends Viewer {
  #endpoint;
  /** Its link's figures when it was closed. @type {any} */
  #lastStats;
  /** @type {Refusal | undefined} */
  #lastRefusal;
  #isDelivered = Promise.resolve(false);
  /** What settles each open request. @type {Map<number, {resolve(reply: any): void, reject(error: Error): void}>} */
  #requests = new Map();
  #background;
  #transport;

  /** @param {string} invite @param {Schema} schema @param {api.Settings} settings */
  constructor(invite, schema, settings) {
    if (typeof settings !== "object") throw new TypeError("the settings must be an object, such as { room: \"lobby\" }");
    const transport = new Transport(invite, (name, ...given) => endpoint.call(name, ...given), () => this.#background.wake());
    /** @type {Endpoint} */
    const endpoint = new Endpoint("client", schema, call("connect", schema.handle, invite, ...settingsArguments(settings))[0]);
    super(endpoint);
    this.#endpoint = endpoint;
    this.#transport = transport;
    this.#background = new BackgroundUpdater({
      pause: () => endpoint.cache.pause(),
      resume: () => endpoint.cache.resume(),
      update: () => this.#update(),
      freeze: () => this.#transport.noteFrozen(),
      close: () => {
        endpoint.call("noteExit");
        this.#closeNow();
      },
    });
  }

  update() {
    if (!this.#endpoint.mayUpdate()) return;
    this.#background.noteUpdate();
    this.#update();
  }

  /** @param {string} kind @param {object} [values] @returns {any} */
  spawn(kind, values) {
    const [id] = this.#attempt("spawn", kind, this.schema.encode(kind, values)) ?? [];
    if (!id && this.#lastRefusal?.why === "tooNew") throw this.#lastRefusal;
    return id ? this.get(id) : make(this.schema.layout(kind), values);
  }

  /** @param {string} kind @param {object} [values] */
  send(kind, values) {
    return this.#does("send", kind, this.schema.encode(kind, values));
  }

  /** @param {string} kind @param {object} [values] @returns {Promise<any>} */
  request(kind, values) {
    this.#endpoint.cache.flush();
    const [id] = this.#attempt("request", kind, this.schema.encode(kind, values)) ?? [];
    if (id) return new Promise((resolve, reject) => this.#requests.set(id, { resolve, reject }));
    const isTooNew = this.#lastRefusal?.why === "tooNew";
    return Promise.reject(isTooNew ? new Error(this.#lastRefusal?.message, { cause: "schema" }) : hasLeft());
  }

  /** @param {api.Subject} entity @param {any} values */
  teleport(entity, values = {}) {
    const live = this.#endpoint.find(entity);
    if (!live?.mayChange()) return false;
    Object.assign(live.entity, values);
    this.#endpoint.cache.commit(live, "teleport");
    return true;
  }

  /** @param {api.Subject} entity */
  despawn(entity) {
    return Boolean(this.#endpoint.find(entity)?.mayChange()) && this.#changes(entity, "despawn");
  }

  /** @param {api.Subject} entity */
  take(entity) {
    const live = this.#endpoint.find(entity);
    const isTaken = this.#changes(entity, "take");
    // A game need not look whether it won before it writes.
    if (live) live.wasMine = true;
    return isTaken;
  }

  /** @param {api.Subject} entity */
  release(entity) {
    return Boolean(this.#endpoint.find(entity)?.mayChange()) && this.#changes(entity, "release");
  }

  /** @param {number} secondsAgo */
  asOf(secondsAgo) {
    this.#endpoint.call("asOf", secondsAgo);
  }

  /** @param {string} [kind] @returns {IterableIterator<[number, any]>} */
  owned(kind) {
    return this.#endpoint.list("owned", kind);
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
    return this.#endpoint.fact("ticket");
  }

  rooms() {
    return this.#endpoint.isClosed ? [] : readRooms(this.#endpoint.call("rooms"));
  }

  /** @param {api.Subject} [x] @param {number} [y] @param {number} z */
  setView(x, y, z = 0) {
    if (y !== undefined) this.#endpoint.call("viewPoint", x, y, z);
    else if (x !== undefined) this.#endpoint.call("viewEntity", idOf(x));
    else this.#endpoint.call("viewOwn");
  }

  /** @param {api.Link} [link] */
  setLink(link) {
    this.#endpoint.call("setLink", link);
  }

  status() {
    return this.#endpoint.fact("status");
  }

  reason() {
    return this.#endpoint.fact("reason");
  }

  id() {
    return this.#endpoint.fact("id");
  }

  schemaVersion() {
    return this.#endpoint.fact("schemaVersion");
  }

  replay() {
    return new Replay(this.schema, this.#endpoint.call("replay")[0]);
  }

  viewRadius() {
    return this.#endpoint.fact("viewRadius");
  }

  stats() {
    return this.#lastStats ?? Object.fromEntries(pairs(this.#endpoint.call("stats")));
  }

  leave() {
    if (this.#endpoint.isClosed) return;
    this.#endpoint.cache.flush();
    this.#endpoint.call("leave");
  }

  close() {
    if (this.#endpoint.isClosed) return this.#isDelivered;
    const delivery = this.#closeNow();
    this.#lastStats = this.stats();
    this.#endpoint.close({ status: "disconnected", reason: this.reason(), serverTime: this.serverTime() });
    for (const { reject } of this.#requests.values()) reject(hasLeft());
    this.#background.end();
    const isHeard = this.#transport.quit();
    this.#isDelivered = delivery === "sent" ? isHeard : Promise.resolve(delivery === "confirmed");
    return this.#isDelivered;
  }

  /**
   * Undefined for a failure that the game could not have foreseen. A call before the join is its mistake.
   * @param {string} name @param {unknown[]} given
   */
  #attempt(name, ...given) {
    try {
      return this.#endpoint.call(name, ...given);
    } catch (error) {
      if (!(error instanceof Refusal) || error.why === "invalid" || this.status() === "connecting") throw error;
      this.#lastRefusal = error;
    }
  }

  /** Makes a call that must follow what has been written, and says whether it was done. @param {string} name @param {unknown[]} given */
  #does(name, ...given) {
    this.#endpoint.cache.flush();
    const results = this.#attempt(name, ...given);
    return results !== undefined && results[0] !== false;
  }

  /** @param {api.Subject} entity @param {string} verb */
  #changes(entity, verb) {
    const isDone = this.#does(verb, idOf(entity));
    if (isDone) this.#endpoint.cache.fetch(idOf(entity));
    return isDone;
  }

  #update() {
    this.#endpoint.update(() => this.#transport.runCommands(), (type, event) => this.#dispatch(type, event));
  }

  /** @param {EventName} type @param {CoreEvent} event */
  #dispatch(type, event) {
    if (type === "DISCONNECTED") this.#background.end();
    if (type === "REPLIED") this.#settle(event);
    else this.#endpoint.dispatch(type, event);
  }

  /** Says goodbye now, since there may be no further frame. Returns how far its writes and events have got. */
  #closeNow() {
    this.#endpoint.cache.flush();
    const [delivery] = this.#endpoint.call("closeNow", performance.now() / 1000);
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
}
