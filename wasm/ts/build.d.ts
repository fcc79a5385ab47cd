// Names that xtask/src/npm/bundles.rs fills in for each bundle.

declare const WASM_FILE: string;

declare module "wasm-base64" {
  const text: string;
  export default text;
}

declare module "wasm-module" {
  const module: WebAssembly.Module;
  export default module;
}

declare module "locales/*" {
  const json: string;
  export default json;
}

/** Node's own, which decodes the embedded module many times quicker than `atob`. */
declare const Buffer: { from(text: string, encoding: "base64"): Uint8Array<ArrayBuffer> } | undefined;
