// What each of the core's events means to a game: the name of its handlers, and their arguments.

/** @import { EventName } from "./event-names.js" */

/**
 * An event as the core gives it. Each has only some of these.
 * @typedef {object} CoreEvent
 * @property {number} entity
 * @property {number | undefined} client
 * @property {number} request
 * @property {number} time
 * @property {Uint8Array} bytes
 * @property {string} kind
 * @property {string} room
 * @property {string} reason
 * @property {string} cause
 * @property {string} why
 */

/**
 * The built-in events. The others, GAME, REPLIED and SIMULATION_FAILED, have no handlers of their own.
 * The client adds the live entity to the arguments of `enter`, `exit` and `despawn`.
 * @type {Record<Exclude<EventName, "GAME" | "REPLIED" | "SIMULATION_FAILED">, [name: string, ...details: (keyof CoreEvent)[]]>}
 */
export const BUILT_IN = {
  JOINED: ["join"],
  REJOINED: ["rejoin"],
  ENTERED: ["enter", "entity", "kind"],
  EXITED: ["exit", "entity", "kind"],
  DESPAWNED: ["despawn", "entity", "kind"],
  TRANSFERRED: ["transfer", "entity", "client"],
  CORRECTED: ["correct", "entity", "why"],
  REFUSED: ["refused", "entity"],
  LEADER: ["leader", "client"],
  ROOM_CHANGED: ["room", "room"],
  ROOM_REFUSED: ["roomRefused", "room", "reason", "cause"],
  RECONNECTING: ["reconnecting"],
  RECONNECTED: ["reconnect"],
  DISCONNECTED: ["disconnect", "reason", "cause"],
};
