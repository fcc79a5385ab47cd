// For Node and development servers: the module is inside a script, where no bundler can lose it.

export async function load(): Promise<BufferSource> {
  const text = atob((await import("wasm-base64")).default);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}
