// Panzer's client for browsers. panzer.d.ts explains each name.

import { Client } from "./client.js";
import { call } from "./core.js";
import { Replay } from "./replay.js";
import { Schema } from "./schema.js";

export { idOf as id } from "./entity-cache.js";
export { sweep } from "./sweep.js";
export { copy } from "./values.js";
export { version } from "./wasm.js";

/** @type {(header: string | Uint8Array, name?: string) => Promise<Schema>} */
export async function schema(header, name = "schema.h") {
  const bytes = typeof header === "string" ? new TextEncoder().encode(header) : header;
  if (!(bytes instanceof Uint8Array)) throw new TypeError(`a schema needs the text of a C header, not ${header}`);
  return Schema.read("schema", name, bytes);
}

export const tanks = () => Schema.read("tanks");

/** @type {(invite: string, schema: Schema, settings?: import("./panzer.js").Settings) => Client} */
export function connect(invite, schema, settings = {}) {
  if (typeof invite !== "string" || !invite.trim()) throw new TypeError("there is no invite: a browser joins by the one that the server logs");
  return new Client(invite, checked(schema), settings);
}

/** @type {(recording: Uint8Array | ArrayBuffer, schema: Schema) => Replay} */
export function replay(recording, schema) {
  const bytes = recording instanceof ArrayBuffer ? new Uint8Array(recording) : recording;
  if (!(bytes instanceof Uint8Array)) throw new TypeError(`a replay needs the bytes of a recording, not ${typeof recording}`);
  return new Replay(schema, call("openReplay", checked(schema).handle, bytes)[0]);
}

/** @type {(schema: unknown) => Schema} */
function checked(schema) {
  if (!(schema instanceof Schema)) throw new TypeError(`expected what \`await schema(header)\` gives, not ${schema}`);
  return schema;
}

/** @type {(words: string, mostBytes?: number) => string} */
export function text(words, mostBytes = Infinity) {
  if (typeof words !== "string") throw new TypeError(`expected text, not ${words}`);
  const whole = words.replaceAll("\0", "");
  return whole.slice(0, new TextEncoder().encodeInto(whole, new Uint8Array(Math.min(mostBytes, 3 * whole.length))).read);
}
