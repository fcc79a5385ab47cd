// `plan` and `check --against` for 500 schemas of 30 fields, of which one has changed. The bucket has no documents to scan.
import { deepStrictEqual, strictEqual } from "node:assert";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folder, program, run } from "./support.mjs";

const [SCHEMAS, FIELDS, RUNS] = [500, 30, 7];
const RULES = [{ type: "string", maxLength: 80 }, { type: "integer", minimum: 0 }, { type: "string", pattern: "^[A-Z]{3}$" }, { enum: ["new", "paid"] }];
const write = (name, value) => writeFileSync(join(folder, name), JSON.stringify(value, null, 2));

/** Each refers to a shared file, and every fifth to the first schema. */
function schema(index, more = {}) {
  const fields = Array.from({ length: FIELDS }, (_, field) => [`field${field}`, RULES[(index + field) % RULES.length]]);
  const owner = index % 5 === 1 ? { owner: { $ref: "s0" } } : {};
  const properties = { ...Object.fromEntries(fields), price: { $ref: "../../money.json" }, ...owner, ...more };
  return { title: `s${index} | 1.0.0`, type: "object", properties, required: ["field0"] };
}

run(program, "init");
mkdirSync(join(folder, "schemas/default"), { recursive: true });
write("money.json", { type: "object", properties: { cents: { type: "integer" }, currency: RULES[2] } });
for (let index = 0; index < SCHEMAS; index++) write(`schemas/default/s${index}.json`, schema(index));
const first = run(program, "apply", "--yes", "--create");
strictEqual(first.status, 0);
const author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"];
for (const words of [["init"], ["add", "*.json", "*.toml"], [...author, "commit", "-m", "Start"]]) run("git", ...words);
write("schemas/default/s250.json", schema(250, { note: { type: "string" } }));

const table = { "apply, all new": { milliseconds: Math.round(first.seconds * 1000) } };
for (const line of ["plan", "check --against HEAD"]) {
  const runs = Array.from({ length: RUNS }, () => run(program, ...line.split(" "), "--json"));
  const { schemas, unchanged } = JSON.parse(runs[0].out).buckets.default;
  deepStrictEqual([schemas.map((it) => it.version), unchanged], [["1.1.0"], SCHEMAS - 1]);
  const median = runs.map((it) => it.seconds).toSorted((one, other) => one - other)[RUNS >> 1];
  table[`${line}, one change`] = { milliseconds: Math.round(median * 1000) };
}
console.table(table);
