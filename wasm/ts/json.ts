// JSON text to and from JavaScript values, without the losses of the built-in functions.

import { InputError } from "./errors.js";

/** Only a value that contains itself is expected to get here: the engine's own limit is lower. */
const MAX_DEPTH = 1000;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
/** The word, unless it ends a string, as in `{"type":"null"}`. */
const NULL = /null(?!")/;

let decimalsRounded = 0;

/** A number that a JavaScript `number` would round. It is written back with all its digits. */
export class Decimal {
  readonly digits: string;

  constructor(digits: string) {
    if (!NUMBER.test(digits)) throw new InputError(`"${digits}" is not a JSON number`);
    this.digits = digits;
  }

  valueOf(): number {
    return Number(this.digits);
  }

  toString(): string {
    return this.digits;
  }

  toJSON(): number {
    decimalsRounded++;
    return this.valueOf();
  }
}

/** Gives the text for a value that JSON has no words for. */
export type Substitute = (value: unknown, path: readonly string[]) => string;

/** Like `JSON.stringify`, but keeps every digit, and throws where that would write a false `null`. */
export function stringify(value: unknown): string {
  return encode(value, refuse);
}

/** @internal */
export function refuse(found: unknown, path: readonly string[]): never {
  const what = found instanceof Blob ? "a file" : String(found);
  throw new InputError(`at /${path.join("/")}: ${what} cannot be written as JSON`);
}

/** @internal */
export function encode(value: unknown, substitute: Substitute): string {
  // The built-in is quickest. Whatever it gets wrong either throws or leaves one of these traces.
  const rounded = decimalsRounded;
  try {
    const text = JSON.stringify(value);
    if (text && rounded === decimalsRounded && !(text.includes("null") && NULL.test(text) && hidesNull(value))) return text;
  } catch {
    // A BigInt, a cycle or no value at all: the careful way handles it or names it.
  }
  return encodeCarefully(value, substitute);
}

function hidesNull(value: unknown): boolean {
  if (typeof value === "number") return !Number.isFinite(value);
  if (typeof value !== "object" || value === null) return isAbsent(value);
  if ("toJSON" in value) return true;
  if (Array.isArray(value)) return value.findIndex(hidesNull) >= 0;
  return Object.values(value).some(hidesNull);
}

function isAbsent(value: unknown): boolean {
  return value === undefined || typeof value === "function" || typeof value === "symbol";
}

/** @internal Also hands files to `substitute`, where the built-in would write `{}`. */
export function encodeCarefully(value: unknown, substitute: Substitute): string {
  const path: string[] = [];
  const member = (name: string, item: unknown) => {
    if (path.push(name) > MAX_DEPTH) {
      const place = path.slice(0, 5).join("/");
      throw new InputError(`at /${place}/...: the value contains itself or is nested too deeply`);
    }
    const text = write(plain(item));
    path.pop();
    return text;
  };
  const write = (item: unknown): string => {
    if (typeof item === "bigint" || item instanceof Decimal) return String(item);
    if (typeof item === "number" ? !Number.isFinite(item) : isAbsent(item) || item instanceof Blob) {
      return substitute(item, path);
    }
    if (typeof item !== "object" || item === null) return JSON.stringify(item);
    if (Array.isArray(item)) return `[${Array.from(item, (each, at) => member(`${at}`, each)).join()}]`;
    const present = Object.entries(item).filter(([, each]) => !isAbsent(each));
    return `{${present.map(([name, each]) => `${JSON.stringify(name)}:${member(name, each)}`).join()}}`;
  };
  return write(plain(value));
}

function plain(value: unknown): unknown {
  if (typeof value !== "object" || value === null || value instanceof Decimal) return value;
  // Form libraries pass on a file input's list, where a `FormData` has the files one by one.
  const files = value as FileList & { [Symbol.toStringTag]?: string };
  if (files[Symbol.toStringTag] === "FileList") return files.length > 1 ? Array.from(files) : (files[0] ?? "");
  if (value instanceof Date) return value.toJSON() ?? NaN;
  if ("toJSON" in value && typeof value.toJSON === "function") return value.toJSON();
  return [Number, String, Boolean].some((box) => value instanceof box) ? value.valueOf() : value;
}

/** @internal Reads valid JSON. A number that would be rounded becomes a BigInt or a `Decimal`. */
export function parse<T>(text: string): T {
  if (!/\d[\d.]{15}|\de[+-]?\d{3}/i.test(text)) return JSON.parse(text);
  const exact = new Map<unknown, unknown>();
  const marker = `${Math.random()}#`;
  // Escapes and quotes are matched one at a time, as a pattern for a whole string recurses.
  let quoted = false;
  const marked = text.replace(/\\.|"|-?\d[\d.e+-]*/gi, (token) => {
    if (token === '"') quoted = !quoted;
    if (quoted || token === '"') return token;
    const whole = /^-?\d+$/.test(token);
    const number = Number(token);
    if (whole ? Number.isSafeInteger(number) : figures(`${number}`) === figures(token)) return token;
    const name = marker + exact.size;
    exact.set(name, whole ? BigInt(token) : new Decimal(token));
    return `"${name}"`;
  });
  return JSON.parse(marked, (_, value) => exact.get(value) ?? value);
}

/** A number's significant figures. */
function figures(number: string): string {
  return /[1-9](\d*[1-9])?/.exec(number.replace(/e.*|\./gi, ""))?.[0] ?? "";
}
