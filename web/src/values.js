// A struct's values as objects and arrays that refuse what the struct cannot hold.
//
// Each part is a proxy for a plain object or array, which is the truth between two updates. So an element can be moved
// within its array, and `sort`, `splice` and the like mean what they always do.

import { hint } from "./core.js";
import { Branch } from "./layout.js";
import { Leaf, describe } from "./leaf.js";

/** @import { Layout } from "./layout.js" */
/** @typedef {Record<string, any>} Part */
/**
 * Who has a say in writes.
 * @typedef {object} Keeper
 * @property {() => boolean} keepsWrite Whether to keep one. It may throw instead.
 * @property {(path: string) => void} noteWrite
 */

/** @type {Keeper} */
const NOBODY = { keepsWrite: () => true, noteWrite() {} };

/** @type {WeakMap<object, Guard>} */
const guards = new WeakMap();
/** @type {(part: Part) => Guard} */
const guardOf = (part) => /** @type {Guard} */ (guards.get(part));

/** What the language and its tools look for on any object. @type {(key: string) => boolean} */
const isProbe = (key) => key in Object.prototype || /^(then|toJSON|_.*|\$.*)$/.test(key);

/** @implements {ProxyHandler<Part>} */
class Guard {
  /** Whether an element may now stand in two places. */
  isShuffled = false;
  /** The array of which it is an element. @type {Guard | undefined} */
  home;
  /** A list's length, when the game last read that from its field. @type {number | undefined} */
  lengthAsRead;
  /** Whether the game has appended at that index, as C does before it adds one to the length. */
  isAppendedAsInC = false;

  /** @param {Branch} branch @param {Keeper} keeper */
  constructor(branch, keeper) {
    this.branch = branch;
    this.keeper = keeper;
    /** @type {Part} */
    this.values = branch.isArray ? [] : {};
    this.part = new Proxy(this.values, this);
    guards.set(this.part, this);
  }

  /** @param {Part} values @param {string | symbol} key @param {unknown} receiver */
  get(values, key, receiver) {
    if (this.branch.isArray && (key === "push" || key === "unshift" || key === "splice")) return this.#wholly(values[key]);
    if (this.branch.isArray || typeof key === "symbol") return Reflect.get(values, key, receiver);
    const child = this.branch.children.get(key);
    if (!child && !isProbe(key)) throw this.#unknown(key);
    if (!(child instanceof Leaf && child.counts.length > 0)) return values[key];
    const length = Math.min(...child.counts.map((list) => values[list].length));
    for (const list of child.counts) guardOf(values[list]).lengthAsRead = length;
    return length;
  }

  /** @param {Part} values @param {string | symbol} key @param {any} value */
  set(values, key, value) {
    if (!this.keeper.keepsWrite()) return true;
    this.isAppendedAsInC = key === String(values.length) && values.length === this.lengthAsRead;
    if (this.branch.isArray && key === "length") this.#setLength(value);
    else if (this.branch.isArray && guards.get(value)?.home === this) this.#move(String(key), value);
    else this.put(String(key), value);
    this.keeper.noteWrite((this.branch.children.get(String(key)) ?? this.branch).path);
    return true;
  }

  /** A list's methods delete what they are about to cut off. @param {Part} _ @param {string | symbol} key */
  deleteProperty(_, key) {
    if (this.branch.counter) return true;
    throw new TypeError(`\`${this.branch.path}\` cannot lose its \`${String(key)}\``);
  }

  /** Copies a value in. @param {string} key @param {unknown} value */
  put(key, value) {
    const child = this.#child(key);
    const checked = child instanceof Leaf ? child.check(value) : this.#adopt(filled(child, this.keeper, value));
    if (child instanceof Leaf) for (const list of child.counts) guardOf(this.values[list]).#follow(checked);
    this.#place(key, checked);
  }

  /** Gives it all its fields, or so many elements. New ones have their defaults. @param {number} count */
  complete(count = this.branch.counter ? Number(this.branch.counter.default) : this.branch.children.size) {
    const keys = this.branch.isArray ? [] : [...this.branch.children.keys()];
    for (let index = this.values.length; this.branch.isArray && index < count; index++) keys.push(String(index));
    for (const key of keys) {
      const child = this.#child(key);
      this.values[key] = child instanceof Leaf ? child.default : this.#adopt(new Guard(child, this.keeper).complete());
    }
    if (this.branch.isArray) this.values.length = count;
    return this;
  }

  /** A method of an array, which changes nothing if it throws midway. @param {Function} method */
  #wholly(method) {
    return (/** @type {unknown[]} */ ...given) => {
      const before = this.values.slice();
      try {
        return method.apply(this.part, given);
      } catch (error) {
        Object.assign(this.values, before, { length: before.length });
        throw error;
      }
    };
  }

  /** @param {Guard} guard */
  #adopt(guard) {
    guard.home = this;
    return guard.part;
  }

  /** @param {string} key @param {Part} element */
  #move(key, element) {
    this.#child(key);
    this.isShuffled = true;
    this.#place(key, element);
  }

  /** @param {string} key @param {unknown} value */
  #place(key, value) {
    if (this.branch.isArray && Number(key) > this.values.length) this.complete(Number(key));
    this.values[key] = value;
  }

  /** Follows its length field. After `list[n] = x`, that has grown already, so `n += 1` adds nothing. @param {any} length */
  #follow(length) {
    if (!this.isAppendedAsInC || length !== this.values.length + 1) this.#setLength(length);
    this.isAppendedAsInC = false;
  }

  /** @param {any} length */
  #setLength(length) {
    const { path, counter, children } = this.branch;
    if (!Number.isInteger(length) || length > children.size || length < (counter ? 0 : children.size)) {
      throw new RangeError(`\`${path}\` holds ${counter ? "0 to " : ""}${children.size} elements, not ${length}`);
    }
    this.complete(length);
  }

  /** @param {string} key */
  #child(key) {
    const child = this.branch.children.get(key);
    if (!child) throw this.#unknown(key);
    return child;
  }

  /** @param {string} key */
  #unknown(key) {
    const { path, isArray, counter, children } = this.branch;
    if (counter && Number(key) > 0) return new RangeError(`the list \`${path}\` would be too long: it holds ${children.size}`);
    if (isArray) return new RangeError(`\`${path}\` has elements 0 to ${children.size - 1}, and none called ${key}`);
    return new TypeError(`\`${path}\` has no field \`${key}\`${hint(key, children.keys())}`);
  }
}

/** @type {(branch: Branch, keeper: Keeper, given: any) => Guard} */
function filled(branch, keeper, given) {
  const isArray = Array.isArray(given) || ArrayBuffer.isView(given);
  if (typeof given !== "object" || given === null || isArray !== branch.isArray) {
    throw new TypeError(`\`${branch.path}\` takes ${branch.isArray ? "an array" : "an object"}, not ${describe(given)}`);
  }
  const guard = new Guard(branch, keeper).complete(branch.counter && 0);
  // A list that is given says how long it is, so its length comes first and gives way.
  const isList = (/** @type {string} */ key) => Number(Boolean(/** @type {Branch} */ (branch.children.get(key))?.counter));
  const keys = Object.keys(given).filter((key) => isArray || given[key] !== undefined);
  for (const key of keys.sort((a, b) => isList(a) - isList(b))) guard.put(key, given[key]);
  return guard;
}

/** A struct's values, of which those that are not `given` have their defaults. */
export function make(/** @type {Layout} */ layout, /** @type {unknown} */ given = {}, keeper = NOBODY) {
  return filled(layout.root, keeper, given).part;
}

/** Brings values up to date with a struct's bytes, in place. @type {(layout: Layout, values: Part, bytes: Uint8Array) => Part} */
export function load(layout, values, bytes) {
  loadBranch(layout.root, guardOf(values), viewOf(bytes));
  return values;
}

/** A struct's bytes: those that are given, with values written over them. */
export function store(/** @type {Layout} */ layout, /** @type {Part} */ values, under = layout.defaults) {
  const bytes = under.slice();
  storeBranch(layout.root, values, viewOf(bytes));
  return bytes;
}

/** @type {<T>(part: T) => T} */
export function copy(part) {
  if (Array.isArray(part)) return /** @type {any} */ (part.map(copy));
  if (typeof part !== "object" || part === null) return part;
  return /** @type {any} */ (Object.fromEntries(Object.entries(part).map(([key, value]) => [key, copy(value)])));
}

/** @type {(bytes: Uint8Array) => DataView} */
const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** @type {(branch: Branch, guard: Guard, view: DataView) => void} */
function loadBranch(branch, guard, view) {
  const { values } = guard;
  guard.lengthAsRead = undefined;
  guard.isAppendedAsInC = false;
  if (guard.isShuffled) {
    const distinct = [...new Set(/** @type {Part[]} */ (values))];
    Object.assign(values, distinct, { length: distinct.length });
    guard.isShuffled = false;
  }
  if (branch.isArray) guard.complete(Math.min(Number(branch.counter?.read(view) ?? Infinity), branch.children.size));
  for (const [key, child] of branch.children) {
    if (!(key in values)) break;
    if (child instanceof Branch) loadBranch(child, guardOf(values[key]), view);
    else values[key] = child.read(view);
  }
}

/** @type {(branch: Branch, part: Part, view: DataView) => void} */
function storeBranch(branch, part, view) {
  branch.counter?.write(view, part.length);
  for (const [key, child] of branch.children) {
    if (!(key in part)) break;
    if (child instanceof Branch) {
      storeBranch(child, part[key], view);
    } else if (!child.isCounter) {
      child.write(view, part[key]);
    } else if (child.counts.some((list) => part[list].length !== part[key])) {
      throw new RangeError(`the lists ${child.counts.join(" and ")} share \`${child.path}\`, so they must be of one length`);
    }
  }
}
