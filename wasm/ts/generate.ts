// What the build tools ask of the tools module.

import * as wasm from "#glue";
import { guarded, ready } from "./engine.js";

/** @internal */
export interface SchemaFile {
  name: string;
  uri: string;
  text: Uint8Array;
}

/** @internal `find` gives the file that a `$ref` in `holder` leads to. */
export async function generateModule(
  file: SchemaFile,
  find: (holder: string, address: string, uri: string) => SchemaFile | undefined,
  settings: { fragment: string; form: boolean; locale: string; formats: boolean; draft: string | undefined },
): Promise<{ name: string; script: string; declarations: string; warnings: string[] }> {
  await ready();
  return guarded(() => wasm.generateModule(file, { find }, settings));
}
