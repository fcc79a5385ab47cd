// The runtime is small enough to sit in its script, where there is nothing to await or to lose.

import text from "runtime-text";

// A small byte is one printable character. A larger one has `{` or `|` before it, which adds BASE
// once or twice. Base64 would compress a quarter worse, as it spells equal bytes in different ways.
const [FIRST, BASE] = [35, 88];

let compiled: WebAssembly.Module | undefined;

export function module(): WebAssembly.Module {
  if (compiled) return compiled;
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - FIRST;
    bytes[length++] = digit < BASE ? digit : (digit - BASE + 1) * BASE + text.charCodeAt(++at) - FIRST;
  }
  return (compiled = new WebAssembly.Module(bytes.subarray(0, length)));
}
