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

declare module "runtime-text" {
  const text: string;
  export default text;
}
