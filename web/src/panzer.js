// Panzer's client for browsers. panzer.d.ts explains each name.

import { Client } from "./client.js";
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
  if (!(schema instanceof Schema)) throw new TypeError(`expected what \`await schema(header)\` gives, not ${schema}`);
  return new Client(invite, schema, settings);
}

/** @type {(words: string, mostBytes?: number) => string} */
export function text(words, mostBytes = Infinity) {
  if (typeof words !== "string") throw new TypeError(`expected text, not ${words}`);
  const whole = words.replaceAll("\0", "");
  return whole.slice(0, new TextEncoder().encodeInto(whole, new Uint8Array(Math.min(mostBytes, 3 * whole.length))).read);
}
