// What references cost an audit, and how a one-key join grows with the bucket. Needs GNU time.
import { strictEqual } from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startServer } from "../../tests/support/server.mjs";
import { folder, program, run, runWithMemory } from "./support.mjs";

const ROUNDS = 5;
const JOINS = 300;
const DANGLING_EVERY = 1000;

const text = { type: "string" };
const schemas = (key) => ({
  publisher: { name: text },
  author: { name: text },
  book: { title: text, year: { type: "integer" }, publisher: key("publisher"), authors: { type: "array", items: key("author") } },
  credit: { book: key("book"), author: key("author") },
});

const pick = (kind, seed, count) => `${kind}-${(seed * 7919) % count}`;
const all = (docType, count, fields) =>
  Array.from({ length: count }, (_, n) => JSON.stringify({ id: `${docType}-${n}`, docType, ...fields(n) }));

/** Of every 100 documents, 1 is a publisher, 19 are authors, 50 are books and 30 are credits. */
function library(size) {
  const [publishers, authors, books, credits] = [1, 19, 50, 30].map((share) => (size * share) / 100);
  const book = (n) => ({
    title: `The title of book ${n}`,
    year: 1900 + (n % 120),
    publisher: n % DANGLING_EVERY === 999 ? "publisher-gone" : pick("publisher", n, publishers),
    authors: [pick("author", n, authors), pick("author", n + 1, authors)],
  });
  return [
    all("publisher", publishers, (n) => ({ name: `Publisher ${n}` })),
    all("author", authors, (n) => ({ name: `Author ${n}` })),
    all("book", books, book),
    all("credit", credits, (n) => ({ book: pick("book", n, books), author: pick("author", n, authors) })),
  ].flat();
}

/** Two stores with the same documents, of which only one has references. */
function fill(size, stores) {
  writeFileSync(join(folder, "library.jsonl"), library(size).join("\n"));
  for (const [store, key] of Object.entries(stores)) {
    run(program, "import", "library.jsonl", "--key", "id", "--store", store);
    for (const [name, properties] of Object.entries(schemas(key))) {
      writeFileSync(join(folder, "schema.json"), JSON.stringify({ type: "object", properties: { id: text, ...properties } }));
      run(program, "publish", name, "schema.json", "--store", store);
      run(program, "settings", "--kind", `${name}=${name}`, "--store", store);
    }
  }
}

const reference = (name) => ({ ...text, "x-references": name });
fill(1e4, { "10000.db": reference });
fill(1e6, { "1000000.db": reference, "plain.db": () => text });

const audits = {};
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, store, dangling] of [["plain", "plain.db", 0], ["with references", "1000000.db", 500]]) {
    const { seconds, out, megabytes } = runWithMemory(program, "audit", "--json", "--store", store);
    const report = JSON.parse(out);
    strictEqual(`${report.valid} ${report.dangling} ${report.duplicates}`, `1000000 ${dangling} 0`);
    audits[name] = { references: report.references, seconds: Math.min(audits[name]?.seconds ?? Infinity, seconds), megabytes };
  }
}
for (const audit of Object.values(audits)) audit.ratio = (audit.seconds / audits.plain.seconds).toFixed(2);
console.table(audits);

const joins = {};
for (const size of [1e4, 1e6]) {
  const store = ["--store", join(folder, `${size}.db`)];
  const command = () => run(program, "join", "publisher", "book", "--key", "publisher-7", ...store);
  const best = () => Math.min(...Array.from({ length: ROUNDS }, () => command().seconds * 1000)).toFixed(1);
  const row = { "command, no index (ms)": best(), "installing (s)": run(program, "join", "--install", ...store).seconds.toFixed(1) };
  Object.assign(row, { "command (ms)": best(), children: JSON.parse(command().out).children.length });
  const server = await startServer({ store: store[1], demo: false });
  const times = [];
  for (let n = 0; n < JOINS; n++) {
    const start = performance.now();
    const answer = await fetch(`${server.url}/api/buckets/default/join?from=publisher&to=book&key=publisher-${(n * 31) % (size / 100)}`);
    strictEqual((await answer.json()).scanned, false);
    times.push(performance.now() - start);
  }
  await server.stop();
  joins[size] = { ...row, "REST, median (ms)": times.toSorted((a, b) => a - b)[JOINS / 2].toFixed(2) };
}
console.table(joins);
