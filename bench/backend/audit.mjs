// Times `validate` and `audit` beside a Node script with Ajv, start-up included.
import { deepStrictEqual } from "node:assert";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { countFor, flights, movies, ofKind, program, real, run, triangleSet, writeFiles } from "./support.mjs";

const BYTES = 100e6;
const ROUNDS = 2;
// The last forbids the added kind field, so all its documents fail and the audit explains each.
const REAL = ["babelrc", "clang-format", "cmake-presets"];

const sets = { movies: movies(), flights: flights(), triangles: triangleSet() };
if (existsSync("../shared/data/documents")) for (const name of REAL) sets[name] = real(name);

const table = {};
for (const [name, set] of Object.entries(sets)) {
  const count = countFor(BYTES, set);
  const store = ["--store", `${name}.db`];
  writeFiles("data", ofKind(name, set), count);
  run(program, "publish", name, "data.json", ...store);
  // Written before the schema applies, as invalid documents could not be imported under it.
  run(program, "import", "data.jsonl", ...store);
  run(program, "settings", "--kind", `${name}=${name}`, ...store);
  const contenders = {
    ajv: [process.execPath, resolve("bench/backend/ajv.mjs"), "data.json", "data.jsonl"],
    validate: [program, "validate", "data.json", "data.jsonl", "--json"],
    audit: [program, "audit", "--json", ...store],
  };
  const best = {};
  let agreed;
  for (let round = 0; round < ROUNDS; round++) {
    for (const [who, command] of Object.entries(contenders)) {
      const { seconds, out } = run(...command);
      const { valid, invalid } = JSON.parse(out);
      deepStrictEqual({ valid, invalid }, (agreed ??= { valid, invalid }), `${who} on ${name}`);
      best[who] = Math.min(best[who] ?? Infinity, seconds);
    }
  }
  const figure = (who) => `${best[who].toFixed(2)} s, ${(best.ajv / best[who]).toFixed(1)}x`;
  table[name] = { ...agreed, ajv: `${best.ajv.toFixed(2)} s`, validate: figure("validate"), audit: figure("audit") };
}
console.table(table);
