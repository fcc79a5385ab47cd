// The instance of wasm/runtime, and the plans that are loaded into it.

import { module } from "#runtime-module";
import { type Send, sender } from "../bytes.js";
import { DocschemaError, EngineError, SchemaError } from "../errors.js";
import type { Json, Plan } from "../types.js";

/** The bits of a call's mode, and what it returns, as in wasm/runtime/src/lib.rs. */
export const [LIVE, FORM, ENTRIES, KEEP_EMPTY_STRINGS] = [1, 2, 4, 8];
export const [VALID, MALFORMED, TOO_DEEP, CONFLICT, LONG_NAME] = [1, 2, 3, 4, 5];
const FORMAT = 1;
const DAY = 86_400_000;

interface Exports {
  memory: WebAssembly.Memory;
  reserve(capacity: number): number;
  load(wordsEnd: number, constantsEnd: number, end: number): number;
  unloadAll(): void;
  accepts(plan: number, length: number, mode: number): number;
  explain(plan: number, length: number, mode: number, end: number): number;
}

export interface Program {
  accepts(json: Json, mode: number): number;
  /** Gives the outcome, followed by what the module answered. */
  explain(json: Json, mode: number, messages: string, timeZone?: string): [number, ...string[]];
}

const decoder = /* @__PURE__ */ new TextDecoder();
let wasm: Exports | undefined;
let send: Send;
let answers: string[] = [];
let zone: string | undefined;
/** Counts the times that all plans were unloaded. */
let generation = 0;
// Finalizers do not run inside a busy loop, so when plans fill their budget all are unloaded, and
// each is loaded again when it is next used. The budget grows with what had to be loaded again.
let [budget, used, reloaded] = [1 << 20, 0, 0];

function start(): Exports {
  const text = (address: number, length: number) =>
    decoder.decode(new Uint8Array(exports.memory.buffer, address >>> 0, length));
  const host = {
    answer: (address: number, length: number) => answers.push(text(address, length)),
    isRegex: (address: number, length: number) => isRegex(text(address, length)),
    zoneOffset: (address: number, length: number) => zoneOffset(text(address, length)),
  };
  const exports = new WebAssembly.Instance(module(), { host }).exports as unknown as Exports;
  send = sender((capacity) => {
    const address = exports.reserve(capacity) >>> 0;
    return new Uint8Array(exports.memory.buffer, address, capacity);
  });
  return exports;
}

/** As with the `u` flag, except that any punctuation may be escaped. */
function isRegex(pattern: string): boolean {
  try {
    return !!RegExp(pattern.replace(/\\[^]/gu, (escape) => (/[\p{L}\p{N}]/u.test(escape) ? escape : `\\u{${escape.codePointAt(1)!.toString(16)}}`)), "u");
  } catch {
    return false;
  }
}

function offsetAt(instant: number): number {
  const name = new Date(instant).toLocaleString("en", { timeZone: zone, timeZoneName: "longOffset" });
  const [, sign, hours = 0, minutes = 0] = /GMT(.)(\d+):(\d+)/.exec(name) ?? [];
  return (sign === "+" ? 1 : -1) * (60 * +hours + +minutes);
}

/** Minutes east of UTC at a local date and time, or at a time of today. */
function zoneOffset(local: string): number {
  const asUtc = Date.parse(`${local}Z`);
  if (Number.isNaN(asUtc)) return offsetAt(Date.now());
  // As `new Date` does, a time that a change of the clocks repeats or skips gets the earlier offset.
  const around = [offsetAt(asUtc - DAY), offsetAt(asUtc + DAY)];
  return around.find((offset) => offsetAt(asUtc - 60_000 * offset) === offset) ?? around[0]!;
}

/** The error to throw for what came out of the module. */
function explained(thrown: unknown): unknown {
  if (thrown instanceof DocschemaError) return thrown;
  // A trap leaves the stack and the heap as they were at that moment, so none of it can be kept.
  wasm = undefined;
  used = 0;
  generation++;
  return new EngineError(`the engine could not start, or ran out of stack or memory: ${thrown}`, { cause: thrown });
}

/** `messages` is the text of a catalogue to lay over the plan's own. */
export function programOf(plan: Plan, messages: string): Program {
  if (plan?.format !== FORMAT) {
    throw new SchemaError(`the plan has format ${plan?.format}, and this release of docschema runs format ${FORMAT}: compile the schema again`);
  }
  let [number, loadedIn] = [0, -1];
  const load = () => {
    wasm ??= start();
    const size = 4 * plan.words.length + plan.constants.length + 4000;
    if ((used += size) > budget) {
      budget = Math.max(budget, 2 * reloaded);
      wasm.unloadAll();
      [used, reloaded] = [size, 0];
      generation++;
    }
    if (loadedIn >= 0) reloaded += size;
    const wordsEnd = send(Uint32Array.from(plan.words).buffer);
    const constantsEnd = send(plan.constants, wordsEnd);
    number = wasm.load(wordsEnd, constantsEnd, send(`[${plan.messages},${messages || "{}"}]`, constantsEnd));
    if (number < 0) throw new SchemaError("the plan is damaged, or its values are nested too deeply");
    loadedIn = generation;
  };
  return {
    accepts(json, mode) {
      try {
        if (loadedIn !== generation) load();
        return wasm!.accepts(number, send(json), mode);
      } catch (thrown) {
        throw explained(thrown);
      }
    },
    explain(json, mode, overrides, timeZone) {
      try {
        if (loadedIn !== generation) load();
        [answers, zone] = [[], timeZone];
        const length = send(json);
        return [wasm!.explain(number, length, mode, send(overrides, length)), ...answers];
      } catch (thrown) {
        throw explained(thrown);
      }
    },
  };
}
