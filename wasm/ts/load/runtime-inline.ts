// The runtime is small enough to sit in its script, where there is nothing to await or to lose.

import text from "runtime-text";

/** One character for each byte, shifted so that the commonest are printable. Base64 would compress a quarter worse. */
const SHIFT = 35;

let compiled: WebAssembly.Module | undefined;

export function module(): WebAssembly.Module {
  if (compiled) return compiled;
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at) - SHIFT;
  return (compiled = new WebAssembly.Module(bytes));
}
