// Times `infer` beside Python's genson and genson-rs, start-up included. Memory needs GNU time.
import { strictEqual } from "node:assert";
import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { countFor, flights, folder, movies, program, real, records, run, runWithMemory, writeFiles } from "./support.mjs";

const BYTES = 50e6;
const ROUNDS = 5;
const GENSON = `
import json, sys, genson
builder = genson.SchemaBuilder()
for line in open(sys.argv[1], encoding="utf-8"):
    builder.add_object(json.loads(line))
print(builder.to_json())`;

const linesOf = (documents) => ({ schema: {}, lines: documents.map((document) => JSON.stringify(document)) });
const quakes = records("earthquakes.json").features;
const sets = { movies: movies(), flights: flights(), earthquakes: linesOf(quakes) };
if (existsSync("../shared/data/documents")) {
  for (const name of ["babelrc", "cmake-presets", "helm-chart-lock"]) sets[name] = real(name);
}

const times = {};
for (const [name, set] of Object.entries(sets)) {
  const documents = countFor(BYTES, set);
  writeFiles("data", set, documents);
  const best = { ours: Infinity, rust: Infinity };
  for (let round = 0; round < ROUNDS; round++) {
    const { seconds, out } = run(program, "infer", "data.jsonl");
    writeFileSync(join(folder, "data.json"), out);
    best.ours = Math.min(best.ours, seconds);
    best.rust = Math.min(best.rust, run(resolve(process.env.GENSON_RS), "-d", "newline", "data.jsonl").seconds);
  }
  strictEqual(JSON.parse(run(program, "validate", "data.json", "data.jsonl", "--json").out).valid, documents);
  const python = run(resolve(process.env.PYTHON), "-c", GENSON, "data.jsonl");
  strictEqual(JSON.parse(python.out).type, "object");
  const ratio = (seconds) => `${seconds.toFixed(2)} s, ${(seconds / best.ours).toFixed(1)}x`;
  times[name] = { documents, infer: `${best.ours.toFixed(2)} s`, "genson-rs": ratio(best.rust), genson: ratio(python.seconds) };
}
console.table(times);

// Every document brings a new key and new values.
const EVER_NEW = `{ printf "{\\"id\\":\\"d%d\\",\\"stock\\":{\\"sku-%d\\":%d}}\\n", $1, $1, $1 }`;
const memory = {};
for (const count of [1e6, 1e7]) {
  run("sh", "-c", `seq ${count} | awk '${EVER_NEW}' > new.jsonl`);
  const { seconds, megabytes } = runWithMemory(program, "infer", "new.jsonl");
  memory[`${count / 1e6} million`] = { seconds: seconds.toFixed(2), megabytes };
}
console.table(memory);
