// For edge runtimes, which compile WebAssembly when it is deployed and never from bytes.

import compiled from "wasm-module";

export const module = () => compiled;
