// One number or text in a struct's bytes: how to read it, check it and write it.

/**
 * @typedef {object} LeafFacts
 * @property {string} path
 * @property {"text" | "bool" | "float" | "signed" | "unsigned"} type
 * @property {number} offset
 * @property {number} size The bytes that it touches.
 * @property {number} shift
 * @property {number} width In bits.
 * @property {number} most The largest magnitude that can travel.
 * @property {string} moves How it keeps its entity moving: "rate", "input" or "-".
 * @property {boolean} isPress Whether it is an input of which every write counts.
 */
/** @typedef {number | bigint | boolean | string} Scalar */

const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];

/** @type {(value: unknown) => string} */
export function describe(value) {
  if (typeof value === "string") return `the text ${JSON.stringify(value.slice(0, 40))}`;
  if (typeof value === "bigint") return `the bigint ${value}`;
  return Array.isArray(value) ? "an array" : value instanceof Object ? `a value of type ${typeof value}` : String(value);
}

/** Reads a `leaf` line of a schema's description. @type {(words: string[]) => LeafFacts} */
export function factsOf([, path, name, ...rest]) {
  const [offset, size, shift, width, most] = rest.map(Number);
  const type = name === "text" || name === "bool" ? name : name[0] === "f" ? "float" : name[0] === "i" ? "signed" : "unsigned";
  return { path, type, offset, size, shift, width: width || 8 * size, most, moves: rest[5], isPress: rest[6] === "press" };
}

/** A 64-bit integer is a number where that is exact. @type {(whole: bigint) => number | bigint} */
const narrow = (whole) => (Number.isSafeInteger(Number(whole)) ? Number(whole) : whole);

export class Leaf {
  /** The names of the lists beside it of which it is the length. @type {string[]} */
  counts = [];
  /** Whether it is the length of any list, which then writes it. */
  isCounter = false;

  /** @param {LeafFacts} facts @param {DataView} defaults */
  constructor(facts, defaults) {
    this.facts = facts;
    this.path = facts.path;
    this.default = this.read(defaults);
    /** What it holds while its entity is left to stand. */
    this.rest = facts.moves === "rate" ? 0 : this.default;
  }

  /** @param {DataView} view @returns {Scalar} */
  read(view) {
    const { type, offset, size, shift, width } = this.facts;
    if (type === "float") return size === 4 ? view.getFloat32(offset, true) : view.getFloat64(offset, true);
    if (type === "text") {
      const bytes = this.#bytes(view);
      return decoder.decode(bytes.subarray(0, bytes.includes(0) ? bytes.indexOf(0) : size));
    }
    const whole = (type === "signed" ? BigInt.asIntN : BigInt.asUintN)(width, this.#word(view) >> BigInt(shift));
    return type === "bool" ? whole !== 0n : narrow(whole);
  }

  /** Takes a value that has been checked. @param {DataView} view @param {Scalar} value */
  write(view, value) {
    const { type, offset, size, shift, width } = this.facts;
    if (type === "float") return size === 4 ? view.setFloat32(offset, Number(value), true) : view.setFloat64(offset, Number(value), true);
    // A text from elsewhere may hold more than JavaScript sees of it.
    if (value === this.read(view)) return;
    if (type === "text") return void encoder.encodeInto(String(value), this.#bytes(view).fill(0));
    const mask = ((1n << BigInt(width)) - 1n) << BigInt(shift);
    const word = (this.#word(view) & ~mask) | ((BigInt(value) << BigInt(shift)) & mask);
    for (let index = 0; index < size; index++) view.setUint8(offset + index, Number((word >> BigInt(8 * index)) & 255n));
  }

  /** The value as the field would hold it. It throws if the field cannot. @param {unknown} value @returns {Scalar} */
  check(value) {
    const { type, size, width, most } = this.facts;
    if (type === "text") return this.#checkText(value);
    if (type === "bool") {
      if (typeof value !== "boolean" && value !== 0 && value !== 1) throw this.#refusal("true or false", value);
      return Boolean(value);
    }
    if (type === "float") {
      if (typeof value !== "number" || !Number.isFinite(value)) throw this.#refusal("a finite number", value);
      if (Math.abs(value) > most) throw this.#refusal(`numbers within ±${most.toExponential(1)}`, value);
      return size === 4 ? Math.fround(value) : value;
    }
    const least = type === "signed" ? -(1n << BigInt(width - 1)) : 0n;
    const greatest = least + (1n << BigInt(width)) - 1n;
    const whole = typeof value === "bigint" || Number.isInteger(value) ? BigInt(/** @type {number} */ (value)) : undefined;
    if (whole === undefined || whole < least || whole > greatest) throw this.#refusal(`whole numbers from ${least} to ${greatest}`, value);
    if (Math.abs(Number(whole)) > most) throw this.#refusal(`numbers within ±${most.toExponential(1)}`, value);
    return narrow(whole);
  }

  /** @param {unknown} value */
  #checkText(value) {
    if (typeof value !== "string") throw this.#refusal("text", value);
    if (value.includes("\0")) throw new RangeError(`\`${this.path}\` holds C text, which cannot have a NUL inside it`);
    const { length } = encoder.encode(value);
    if (length <= this.facts.size) return value;
    throw new RangeError(`a text of ${length} bytes does not fit \`${this.path}\`, which holds ${this.facts.size}: cut it with text()`);
  }

  /** @param {string} holds @param {unknown} value */
  #refusal(holds, value) {
    const Kind = typeof value === "number" || typeof value === "bigint" ? RangeError : TypeError;
    return new Kind(`\`${this.path}\` holds ${holds}, not ${describe(value)}`);
  }

  /** @param {DataView} view */
  #bytes(view) {
    return new Uint8Array(view.buffer, view.byteOffset + this.facts.offset, this.facts.size);
  }

  /** @param {DataView} view */
  #word(view) {
    let word = 0n;
    for (let index = this.facts.size - 1; index >= 0; index--) word = (word << 8n) | BigInt(view.getUint8(this.facts.offset + index));
    return word;
  }
}
