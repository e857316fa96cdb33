// Rooms and their information, as they pass to and from the core.

import { TABLE, pairs } from "./core.js";

/** @import { RoomInfo } from "./panzer.js" */

/** Its keys and their values as texts, but for those that are undefined. @type {(info: unknown) => string[]} */
export function infoArguments(info) {
  if (typeof info !== "object" || info === null) throw new TypeError(`a room's info must be an object of texts, not ${info}`);
  return Object.entries(info).flatMap(([key, value]) => {
    if (typeof value === "object" && value !== null) throw new TypeError(`the entry \`${key}\` of a room's info must be text`);
    return value === undefined || value === null || value === false ? [] : [key, String(value)];
  });
}

/** The name and the value of each. @type {(settings: object) => unknown[]} */
export function settingsArguments(settings) {
  return Object.entries(settings).flatMap(([name, value]) => {
    const isTable = name === "quickJoin" && typeof value === "object" && value !== null;
    return isTable ? [name, TABLE, ...infoArguments(value), undefined] : [name, value];
  });
}

/** @type {(results: any[]) => RoomInfo[]} */
export function readRooms(results) {
  const rooms = [];
  while (results.length > 0) {
    const [name, clients, maxClients, locked, hasPassword, entries] = results.splice(0, 6);
    rooms.push({ name, clients, maxClients, locked, hasPassword, info: Object.fromEntries(pairs(results.splice(0, 2 * entries))) });
  }
  return rooms;
}
