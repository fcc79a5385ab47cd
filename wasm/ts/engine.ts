// The WebAssembly instance: starting it, passing it documents, and restarting it after a trap.

import start, * as wasm from "#glue";
import { load } from "#load";
import { DocschemaError, EngineError, InputError, SchemaError } from "./errors.js";
import type { Json } from "./types.js";

const USUAL_INPUT_BYTES = 1 << 16;
const MAX_INPUT_BYTES = 1 << 28;

const encoder = new TextEncoder();
let started: Promise<unknown> | undefined;
let trapped = false;
let capacity = USUAL_INPUT_BYTES;
/** A view of the engine's input buffer. It turns empty when the engine's memory grows. */
let input = new Uint8Array();

/** Counts restarts. Nothing that an earlier instance made may be used. */
export let generation = 0;

export function ready(): Promise<unknown> {
  started ??= load()
    .then((module) => start({ module_or_path: module }))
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
  capacity = USUAL_INPUT_BYTES;
  input = new Uint8Array();
  wasm.__wbg_reset_state();
  trapped = false;
}

/** Copies `json` into the input buffer and gives its length in bytes. */
export function send(json: Json): number {
  if (typeof json !== "string") {
    const bytes = bytesOf(json);
    reserve(bytes.length);
    input.set(bytes);
    return bytes.length;
  }
  reserve(json.length);
  const { read, written } = encoder.encodeInto(json, input);
  return read === json.length ? written : send(encoder.encode(json));
}

export function bytesOf(json: Json): Uint8Array {
  if (json instanceof Uint8Array) return json;
  if (typeof json === "string") return encoder.encode(json);
  // Test runners and frames have classes of their own, which `instanceof` does not recognise.
  if (ArrayBuffer.isView(json)) return new Uint8Array(json.buffer, json.byteOffset, json.byteLength);
  if (json?.byteLength >= 0) return new Uint8Array(json);
  throw new InputError(`expected JSON as text or bytes, not ${json === null ? null : typeof json}`);
}

function reserve(bytes: number): void {
  if (bytes < input.length) return;
  if (bytes > MAX_INPUT_BYTES) throw new InputError("a document may have at most 256 MiB");
  while (capacity < bytes) capacity *= 2;
  const address = wasm.reserveInput(capacity);
  input = new Uint8Array(wasm.linearMemory().buffer, address, capacity);
}
