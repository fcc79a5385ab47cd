// The instance of a module with bindings: starting it, passing it documents, and restarting it after a trap.

import start, * as wasm from "#glue";
import { load } from "#load";
import { type Send, sender } from "./bytes.js";
import { DocschemaError, EngineError, InputError, SchemaError } from "./errors.js";
import type { Json } from "./types.js";

/** In Node, the asynchronous start would spend 40 ms on loading `Response`. */
const isFromNode = (module: unknown) => typeof Buffer !== "undefined" && module instanceof Buffer;

let started: Promise<unknown> | undefined;
let trapped = false;
let input: Send | undefined;

/** Counts restarts. Nothing that an earlier instance made may be used. */
export let generation = 0;

export function ready(): Promise<unknown> {
  started ??= load()
    .then((module) => (isFromNode(module) ? wasm.initSync({ module: module as BufferSource }) : start({ module_or_path: module })))
    .catch((cause) => {
      started = undefined;
      throw new EngineError(`cannot load the WebAssembly module: ${cause?.message}`, { cause });
    });
  return started;
}

/** Runs calls into the engine. They must not run the caller's code, whose errors are not ours. */
export function guarded<T>(call: () => T): T {
  try {
    revive();
    return call();
  } catch (thrown) {
    throw explained(thrown);
  }
}

/** The error to throw for what came out of the engine. */
export function explained(thrown: unknown): DocschemaError {
  if (thrown instanceof DocschemaError) return thrown;
  const { kind, message, ...place } = thrown as { kind?: string; message: string };
  if (kind) return Object.assign(new (kind === "schema" ? SchemaError : InputError)(message), place);
  // A trap leaves the stack and the heap as they were at that moment, so none of it can be kept.
  generation++;
  trapped = true;
  try {
    revive();
  } catch {
    // There is no stack left for it, so the next call does it.
  }
  const reason = "the engine ran out of stack or memory, or met a fault, and was restarted";
  return new EngineError(`${reason}: ${thrown}`, { cause: thrown });
}

/** Restarts the engine if it has trapped. */
export function revive(): void {
  if (!trapped) return;
  input = undefined;
  wasm.__wbg_reset_state();
  trapped = false;
}

/** Copies `json` into the input buffer and gives its length in bytes. */
export const send = (json: Json): number => (input ??= sender(reserve))(json);

function reserve(capacity: number): Uint8Array {
  const address = wasm.reserveInput(capacity);
  return new Uint8Array(wasm.linearMemory().buffer, address, capacity);
}
