// Calls into the Rust core. crates/web/src/values.rs describes the format of their arguments and results.

import { packed } from "./wasm.js";

/** @typedef {{memory: WebAssembly.Memory, input: (capacity: number) => number, call: (length: number) => number, panic_message: () => number}} Exports */
/** @typedef {(name: string, ...given: unknown[]) => any[]} Call */

const [UNDEFINED, FALSE, TRUE, NUMBER, TEXT, BYTES, ENTRIES] = [0, 1, 2, 3, 4, 5, 6];
const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];

/** @type {Promise<void> | undefined} */
let loading;
/** @type {Exports | undefined} */
let core;

/** As an argument, it starts a table of texts: keys and their values, and then `undefined`. */
export const TABLE = Symbol("a table of texts");

/** What the core has refused. Its `why` is "gone", "notOwner", "notJoined", "tooNew" or "invalid". */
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
    const exports = /** @type {Exports} */ (/** @type {unknown} */ ((await WebAssembly.instantiate(bytes)).instance.exports));
    // Node 20 crashes once its optimizer has inlined a call of these, which it cannot do through a proxy.
    core = { ...exports, input: new Proxy(exports.input, {}), call: new Proxy(exports.call, {}) };
  })());
}

/** Makes a call, and returns its results. @type {Call} */
export function call(...given) {
  if (!core) throw new Error("Panzer has not loaded: await a schema first");
  const capacity = given.reduce((/** @type {number} */ sum, value) => sum + mostBytes(value), 0);
  const results = exchange(core, given, capacity);
  const [warnings, error, why] = results.splice(-3);
  for (const warning of warnings?.split("\0").slice(0, -1) ?? []) console.warn(`panzer: ${warning}`);
  if (error) throw new Refusal(error, why);
  return results;
}

/** @type {(core: Exports, given: unknown[], capacity: number) => any[]} */
function exchange(core, given, capacity) {
  try {
    const start = core.input(capacity) >>> 0;
    const answer = core.call(write(given, core.memory.buffer, start)) >>> 0;
    return read(core.memory.buffer, answer);
  } catch (error) {
    if (!(error instanceof WebAssembly.RuntimeError)) throw error;
    const start = core.panic_message() >>> 0;
    const bytes = new Uint8Array(core.memory.buffer, start);
    throw new Error(`a bug in Panzer: ${decoder.decode(bytes.subarray(0, bytes.indexOf(0))) || error.message}`, { cause: error });
  }
}

/** Results that alternate between a name and a value, as pairs. @type {(results: any[]) => [string, any][]} */
export const pairs = (results) => Array.from({ length: results.length / 2 }, (_, index) => [results[2 * index], results[2 * index + 1]]);

/** The end of an error about a name that is not one of `names`. @type {(name: string, names: Iterable<string>) => string} */
export function hint(name, [...names]) {
  const [closest] = call("closest", name, names.join(" "));
  return closest ? `: did you mean \`${closest}\`?` : `; it has ${names.slice(0, 30).join(", ")}`;
}

/** @type {(value: unknown) => number} */
const mostBytes = (value) => 9 + (typeof value === "string" ? 3 * value.length : value instanceof Uint8Array ? value.length : 0);

/** Returns the length. A value of any other type goes as NaN, which no call takes. @type {(values: unknown[], buffer: ArrayBuffer, start: number) => number} */
function write(values, buffer, start) {
  const [bytes, view] = [new Uint8Array(buffer), new DataView(buffer)];
  let at = start;
  for (const value of values) {
    if (typeof value === "string" || value instanceof Uint8Array) {
      const isText = typeof value === "string";
      if (!isText) bytes.set(value, at + 5);
      const length = isText ? encoder.encodeInto(value, bytes.subarray(at + 5)).written : value.length;
      bytes[at] = isText ? TEXT : BYTES;
      view.setUint32(at + 1, length, true);
      at += 5 + length;
    } else if (value === undefined || value === null) {
      bytes[at++] = UNDEFINED;
    } else if (value === TABLE) {
      bytes[at++] = ENTRIES;
    } else if (typeof value === "boolean") {
      bytes[at++] = value ? TRUE : FALSE;
    } else {
      bytes[at] = NUMBER;
      view.setFloat64(at + 1, typeof value === "number" ? value : NaN, true);
      at += 9;
    }
  }
  return at - start;
}

/** @type {(buffer: ArrayBuffer, start: number) => any[]} */
function read(buffer, start) {
  const [bytes, view] = [new Uint8Array(buffer), new DataView(buffer)];
  const values = [];
  for (let at = start + 4, end = start + view.getUint32(start, true); at < end; ) {
    const tag = bytes[at++];
    if (tag === NUMBER) {
      values.push(view.getFloat64(at, true));
      at += 8;
    } else if (tag === TEXT || tag === BYTES) {
      const contents = bytes.subarray(at + 4, (at += 4 + view.getUint32(at, true)));
      values.push(tag === TEXT ? decoder.decode(contents) : contents.slice());
    } else {
      values.push(tag === UNDEFINED ? undefined : tag === TRUE);
    }
  }
  return values;
}
