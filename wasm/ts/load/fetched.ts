// For browsers: the module is a file that bundlers copy, compiled while it downloads.

export async function load(): Promise<Response | BufferSource | WebAssembly.Module> {
  const response = await fetch(new URL(WASM_FILE, import.meta.url));
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return response;
}
