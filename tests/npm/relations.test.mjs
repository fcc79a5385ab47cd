// The document mapper and its generated types, through the packed package and the real server.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openBucket } from "docschema";
import { commandsIn, VEGA } from "../support/commands.mjs";
import { startServer } from "../support/server.mjs";

const TSC = join(import.meta.dirname, "../../node_modules/typescript/bin/tsc");
const REAL_SCHEMAS = join(import.meta.dirname, "../../../shared/data/documents");

const text = { type: "string" };
const key = (name) => ({ ...text, "x-references": name });
const record = (properties, required = []) => ({ type: "object", properties, required });
const LIBRARY = {
  publisher: record({ name: text, imprints: { type: "array", items: record({ name: text }) } }, ["name"]),
  author: record({ name: text, born: { type: ["integer", "null"] } }, ["name"]),
  book: record({ title: text, publisher: key("publisher"), authors: { type: "array", items: key("author") } }, ["title"]),
};

function publish({ pipe }, schemas) {
  for (const [name, schema] of Object.entries(schemas)) pipe(JSON.stringify(schema), "publish", name, "-");
}

async function serve(context, { folder }) {
  const server = await startServer({ demo: false, store: join(folder, "docschema.db") });
  context.after(server.stop);
  const requests = [];
  const counted = (url, init) => (requests.push(url), fetch(url, init));
  return { bucket: await openBucket(server.url, "default", { fetch: counted }), requests };
}

async function all(groups) {
  const list = [];
  for await (const group of groups) list.push(group);
  return list;
}

const book = (n) => ({ schema: "book", key: `b${1000 + n}`, document: { title: `T${n % 2}`, publisher: "p", authors: ["a", "z"] } });
const author = (name) => ({ schema: "author", key: name, document: { name } });

test("documents are saved together, and found with what they refer to in one request", async (context) => {
  const commands = commandsIn(context);
  publish(commands, LIBRARY);
  const { bucket, requests } = await serve(context, commands);
  const books = Array.from({ length: 1200 }, (_, n) => book(n));
  await bucket.saveAll([...books, author("a"), author("z"), { schema: "publisher", key: "p", document: { name: "P" } }]);
  await bucket.delete("z", { force: true });

  requests.length = 0;
  const found = await bucket.find("book", { where: { title: "T1" }, include: ["publisher", "authors"] });
  assert.deepEqual([found.length, requests.length], [600, 1]);
  const { publisher, authors } = found[0].included;
  assert.deepEqual([publisher.document.name, authors[0].key, authors[1]], ["P", "a", null]);
  assert.equal((await bucket.find("book")).length, 1200);
  assert.equal((await bucket.find("book", { limit: 1001 })).length, 1001);
  assert.equal((await bucket.find("book", { keys: books.map((it) => it.key).toReversed() })).at(-1).key, "b1000");
  assert.equal(await bucket.findOne("book", "a"), undefined);
  await assert.rejects(bucket.find("book", { include: ["title"] }), { status: 422 });

  const saved = await bucket.save("publisher", { ...publisher, document: { name: "Q" } });
  assert.equal(saved.document.docSchemaVersion, "1.0.0");
  await assert.rejects(bucket.save("publisher", publisher), { status: 412 });
  await assert.rejects(bucket.save("book", found[0]), ({ issues }) => issues[0].keyword === "x-references");
  await assert.rejects(bucket.saveAll([author("y"), { ...author("x"), document: {} }]), { status: 422, message: /"x"/ });
  await assert.rejects(bucket.saveAll([author("y"), author("a")]), ({ outcomes }) => outcomes[0].revision && outcomes[1].error && true);
});

test("airports and their flights are adopted, checked and joined", async (context) => {
  const commands = commandsIn(context);
  const flights = JSON.parse(readFileSync(join(VEGA, "flights-2k.json"), "utf8"));
  publish(commands, { airport: record({ iata: text, latitude: { type: "number" } }) });
  commands.run("import", join(VEGA, "airports.csv"), "--key", "iata", "--schema", "airport");
  commands.pipe(JSON.stringify(flights), "import", "-");
  commands.run("adopt", "--stamp", "--name", "flight");
  const { origin, destination, date } = JSON.parse(commands.run("show", "flight")).properties;
  assert.deepEqual([origin, destination, date], [key("airport"), key("airport"), text]);
  const { references, dangling, duplicates } = JSON.parse(commands.run("audit", "--json"));
  assert.deepEqual([references, dangling, duplicates], [2 * flights.length, 0, 0]);

  commands.run("join", "--install");
  const { bucket } = await serve(context, commands);
  const groups = await all(bucket.join("airport", "flight", { via: "origin" }));
  const leaving = (airport) => flights.filter((flight) => flight.origin === airport).map((flight) => flight.destination);
  assert.equal(groups.length, readFileSync(join(VEGA, "airports.csv"), "utf8").trim().split("\n").length - 1);
  for (const group of groups) assert.deepEqual(group.children.map((it) => it.document.destination), leaving(group.key));
  const [chicago] = await all(bucket.join("airport", "flight", { via: "origin", key: "ORD", far: true }));
  assert.deepEqual(chicago.children.map(({ far }) => far.destination[0].document.iata), leaving("ORD"));
});

const ODD = {
  description: "*/ export const injected = 1; /*\u2028",
  $defs: { node: record({ children: { type: "array", items: { $ref: "#/$defs/node" } } }) },
  properties: {
    'a"b\\\n': { enum: ['"', -1.5, null, { x: [1] }] },
    new: false,
    tree: { $ref: "#/$defs/node" },
    pair: { type: "array", prefixItems: [text, { type: ["number", "null"] }], items: false, minItems: 1 },
    stock: { type: "object", additionalProperties: { type: "integer" } },
    pay: { oneOf: [record({ by: { const: "card" }, last4: text }, ["by"]), record({ by: { const: "cash" } }, ["by"])] },
    writer: { $ref: "author" },
  },
};

const USAGE = `
import { openBucket } from "docschema";
import type { BucketDocument, Schemas, Schemas2 } from "./types.js";
import type { Buckets } from "./all.js";

const bucket = await openBucket<Schemas>("http://localhost", "default");
const [book] = await bucket.find("book", { where: { title: "T" }, include: ["publisher", "authors"] });
export const names: (string | undefined)[] = [book?.included.publisher?.document.name, book?.included.authors[0]?.document.name];
await bucket.saveAll([{ schema: "author", key: "a", document: { name: "A", born: null } }]);
for await (const { children } of bucket.join("publisher", "book")) children[0]?.document?.title.trim();
export const label = (it: BucketDocument) => (it.docSchema === "book" ? it.title : it.docSchema === "author" ? it.name : "");
export const odd: Schemas2 = { tree: { children: [{ children: [] }] }, pair: ["a"], stock: { a: 1 }, pay: { by: "card", last4: "1" }, writer: { name: "A" } };
(await (await openBucket("http://localhost", "untyped")).find("any", { include: ["any"] }))[0]?.document.any;
const shop = await openBucket<Buckets["sales"]>("http://localhost", "sales");
const [sale] = await shop.find("sales", { include: ["book"] });
export const sold: string | undefined = sale?.included.book?.document.title;
for await (const { document, children } of shop.join("default/book", "sales")) [document?.title.trim(), children[0]?.document?.book];
`;

const MISTAKES = [
  "sale?.included.book?.document.titel;",
  'shop.join("sales", "boks");',
  'shop.find("default/book");',
  "book?.document.titel;",
  'bucket.find("boook");',
  'bucket.find("book", { where: { titel: "T" } });',
  'bucket.find("book", { include: ["author"] });',
  '(await bucket.findOne("book", "b"))?.included.publisher;',
  'bucket.save("author", { key: "a", document: { name: "A", bron: 1 } });',
  'bucket.saveAll([{ schema: "author", key: "a", document: { title: "T" } }]);',
  'export const wrong: Schemas2 = { stock: { a: "1" } };',
];

test("generated types pass strict tsc, and each mistake fails it", (context) => {
  // Inside the folder that has the package installed.
  const commands = commandsIn(context, import.meta.dirname);
  publish(commands, { ...LIBRARY, schemas: ODD });
  for (const name of ["babelrc", "cmake-presets", "cql2", "vercel"]) {
    const file = join(REAL_SCHEMAS, name, "schema.json");
    if (process.env.CI || existsSync(file)) commands.run("publish", name, file);
  }
  commands.run("settings", "--kind", "writer=author", "--kind", "poet=author");
  writeFileSync(join(commands.folder, "types.ts"), commands.run("types"));
  commands.pipe(JSON.stringify(record({ book: key("default/book") })), "publish", "sales", "-", "--bucket", "sales");
  writeFileSync(join(commands.folder, "all.ts"), commands.run("types", "--all-buckets"));
  writeFileSync(join(commands.folder, "usage.ts"), [USAGE, ...MISTAKES].join("\n"));
  const compilerOptions = { strict: true, exactOptionalPropertyTypes: true, noEmit: true, module: "nodenext", target: "es2022", types: [] };
  writeFileSync(join(commands.folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  const { stdout } = spawnSync(process.execPath, [TSC, "--pretty", "false"], { cwd: commands.folder, encoding: "utf8" });
  const places = new Set(stdout.match(/^\S+\(\d+/gm));
  assert.deepEqual([...places], MISTAKES.map((_, index) => `usage.ts(${USAGE.split("\n").length + 1 + index}`), stdout);
});
