// Passing text into a WebAssembly module, through one buffer so that it allocates nothing.

import { InputError } from "./errors.js";
import type { Json } from "./types.js";

const USUAL_BYTES = 1 << 16;
const MAX_BYTES = 1 << 28;

const encoder = /* @__PURE__ */ new TextEncoder();

/** @internal */
export function bytesOf(json: Json): Uint8Array {
  if (json instanceof Uint8Array) return json;
  if (typeof json === "string") return encoder.encode(json);
  // Test runners and frames have classes of their own, which `instanceof` does not recognise.
  if (ArrayBuffer.isView(json)) return new Uint8Array(json.buffer, json.byteOffset, json.byteLength);
  if (json?.byteLength >= 0) return new Uint8Array(json);
  throw new InputError(`expected JSON as text or bytes, not ${json === null ? null : typeof json}`);
}

/** @internal Copies `json` into the buffer from `start` on, and gives where it ends. */
export type Send = (json: Json, start?: number) => number;

/** @internal `reserve` resizes the module's buffer, keeping what it holds, and gives a view of it. */
export function sender(reserve: (capacity: number) => Uint8Array): Send {
  let capacity = USUAL_BYTES;
  /** It turns empty when the module's memory grows. */
  let buffer: Uint8Array = new Uint8Array();
  const makeRoom = (bytes: number) => {
    if (bytes > MAX_BYTES) throw new InputError("a document may have at most 256 MiB");
    while (capacity < bytes) capacity *= 2;
    buffer = reserve(capacity);
  };
  return (json, start = 0) => {
    if (typeof json === "string" && start === 0) {
      if (json.length >= buffer.length) makeRoom(json.length);
      const { read, written } = encoder.encodeInto(json, buffer);
      if (read === json.length) return written;
    }
    const bytes = bytesOf(json);
    const end = start + bytes.length;
    if (end >= buffer.length) makeRoom(end);
    buffer.set(bytes, start);
    return end;
  };
}
