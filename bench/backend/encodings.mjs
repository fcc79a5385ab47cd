// Compacts a bucket into each form, and times its audit beside that of the plain bucket.
import { deepStrictEqual } from "node:assert";
import { countFor, flights, movies, program, run, triangleSet, writeFiles } from "./support.mjs";

const BYTES = 30e6;
const ROUNDS = 21;
const FORMS = ["plain", "positional", "bytes", "short-names"];

const sets = { flight: flights(), movie: movies(), triangle: triangleSet() };

const saved = (before, after) => `${(100 - (100 * after) / before).toFixed(0)}%`;
const table = {};
for (const [name, set] of Object.entries(sets)) {
  const call = (form, ...words) => run(program, ...words, "--json", "--store", `${name}-${form}.db`);
  writeFiles("data", set, countFor(BYTES, set));
  for (const form of FORMS) {
    call(form, "publish", name, "data.json");
    call(form, "import", "data.jsonl", "--schema", name, "--on-error", "skip");
    const { before, after } = JSON.parse(call(form, "compact", name, "--as", form, "--dry-run").out);
    const { seconds, out } = call(form, "compact", name, "--as", form);
    table[`${name}, ${form}`] = {
      "saved raw": saved(before.raw, after.raw),
      "saved deflated": saved(before.compressed, after.compressed),
      "converted/s": Math.round(JSON.parse(out).documents.changed / seconds),
    };
  }
  const best = {};
  let agreed;
  for (let round = 0; round < ROUNDS; round++) {
    for (const form of FORMS) {
      const { seconds, out } = call(form, "audit");
      const { valid, invalid } = JSON.parse(out);
      deepStrictEqual({ valid, invalid }, (agreed ??= { valid, invalid }), `${name}, ${form}`);
      best[form] = Math.min(best[form] ?? Infinity, seconds);
    }
  }
  for (const form of FORMS) {
    const audit = `${best[form].toFixed(3)} s, ${(best.plain / best[form]).toFixed(2)}x`;
    Object.assign(table[`${name}, ${form}`], { documents: agreed.valid, audit });
  }
}
console.log("Target: each audit at least 1x the speed of the plain bucket's");
console.table(table);
