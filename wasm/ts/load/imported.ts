// For edge runtimes, which compile WebAssembly when it is deployed and never from bytes.

import module from "wasm-module";

export const load = async () => module;
