// Time and peak memory at one and at ten million documents. Needs GNU time and 4 GB of disk.
import { strictEqual } from "node:assert";
import { flights, ofKind, program, run, runWithMemory, writeFiles } from "./support.mjs";

const table = {};
for (const count of [1e6, 1e7]) {
  const store = `--store ${count}.db`;
  writeFiles("data", ofKind("flight", flights()), count);
  const measure = (name, line, counted) => {
    const { seconds, out, megabytes } = runWithMemory("sh", "-c", `"$0" ${line}`, program);
    strictEqual(counted(JSON.parse(out)), count, name);
    (table[name] ??= {})[`${count / 1e6} million`] = `${seconds.toFixed(1)} s, ${megabytes} MB`;
  };
  run(program, "publish", "flight", "data.json", ...store.split(" "));
  measure("validate", "validate data.json data.jsonl --json", (it) => it.valid + it.invalid);
  measure("import", `import data.jsonl --json ${store}`, (it) => it.imported);
  run(program, "settings", "--kind", "flight=flight", ...store.split(" "));
  measure("audit", `audit --json ${store}`, (it) => it.valid + it.invalid);
  measure("impact", `impact flight data.json --json ${store}`, (it) => it.scanned);
  measure("export", `export ${store} | wc -l`, (lines) => lines);
}
console.table(table);
