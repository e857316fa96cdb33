// The way into the Rust core: a request in JSON with some bytes, and an answer likewise. crates/web has the other side.

import { packed } from "./wasm.js";

/** @typedef {{memory: WebAssembly.Memory, input: (length: number) => number, call: (jsonLength: number) => number}} Exports */
/** @typedef {{value: any, bytes: Uint8Array}} Answer */

const NOTHING = new Uint8Array();
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/** @type {Promise<void> | undefined} */
let loading;
/** @type {Exports | undefined} */
let core;

/** What the core has refused. Its `why` is "gone", "notOwner", "notJoined" or "invalid". */
export class Refusal extends Error {
  /** @param {string} message @param {string} why */
  constructor(message, why) {
    super(message);
    this.why = why;
  }
}

export function load() {
  return (loading ??= (async () => {
    const gzipped = new Blob([Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0))]);
    const bytes = await new Response(gzipped.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
    core = /** @type {Exports} */ (/** @type {unknown} */ ((await WebAssembly.instantiate(bytes)).instance.exports));
  })());
}

/** @type {(request: object | string, bytes?: Uint8Array) => Answer} */
export function ask(request, bytes = NOTHING) {
  if (!core) throw new Error("Panzer has not loaded: await a schema first");
  const json = encoder.encode(JSON.stringify(request));
  const start = core.input(json.length + bytes.length) >>> 0;
  const input = new Uint8Array(core.memory.buffer, start, json.length + bytes.length);
  input.set(json);
  input.set(bytes, json.length);

  const at = core.call(json.length) >>> 0;
  const lengths = new DataView(core.memory.buffer, at, 8);
  const [jsonLength, bytesLength] = [lengths.getUint32(0, true), lengths.getUint32(4, true)];
  const output = new Uint8Array(core.memory.buffer, at + 8, jsonLength + bytesLength);
  const { value, error, why, warnings } = JSON.parse(decoder.decode(output.subarray(0, jsonLength)));
  for (const warning of warnings) console.warn(`panzer: ${warning}`);
  if (error) throw new Refusal(error, why);
  return { value: value ?? undefined, bytes: output.slice(jsonLength) };
}

/** The end of an error about a name that is not one of `names`. @type {(name: string, names: Iterable<string>) => string} */
export function hint(name, [...names]) {
  const closest = ask({ closest: { word: name, names } }).value;
  return closest ? `: did you mean \`${closest}\`?` : `; it has ${names.slice(0, 30).join(", ")}`;
}

/** JSON would turn NaN into null. @type {(value: unknown, what: string) => number} */
export function finite(value, what) {
  if (!Number.isFinite(value)) throw new TypeError(`${what} must be a finite number, not ${value}`);
  return /** @type {number} */ (value);
}
