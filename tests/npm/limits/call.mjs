// Runs one case in WebAssembly, on the files of the current folder, and prints a line for each build.
import { readdirSync, readFileSync } from "node:fs";
import { DocschemaError, EngineError, stringify } from "docschema";
import { builds } from "../builds.mjs";
import { cases } from "./cases.mjs";

const { call } = cases[process.argv[2]];
const files = Object.fromEntries(readdirSync(".").map((name) => [name, readFileSync(name)]));

function refusal(error) {
  if (error instanceof DocschemaError && !(error instanceof EngineError)) return error.message;
  throw error;
}

// Only `compile` has several builds.
for (const [, compile] of builds.slice(0, call.length === 2 ? undefined : 1)) {
  console.log(await call(files, compile).then(stringify, refusal));
}
