// For Node and development servers: the module is inside a script, where no bundler can lose it.

export async function load(): Promise<BufferSource> {
  const base64 = (await import("wasm-base64")).default;
  if (typeof Buffer !== "undefined") return Buffer.from(base64, "base64");
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}
