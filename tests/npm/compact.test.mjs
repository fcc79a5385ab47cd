// `docschema/compact` and `docschema/migrate`, through the packed package.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { decode, encode } from "@msgpack/msgpack";
import {
  checkLayout,
  decodeBatch,
  encodeBatch,
  InputError,
  openForms,
  readColumns,
  stringify,
} from "docschema/compact";
import { compileMigrations } from "docschema/migrate";
import { deriveLayouts, proposeMigration } from "docschema/tools";
import { startServer } from "../support/server.mjs";
import { triangles } from "../support/triangles.mjs";

const point = { type: "object", properties: { x: { type: "number" }, id: { type: "integer" } } };
const flights = (size) =>
  readFileSync(new URL(`../../node_modules/vega-datasets/data/flights-${size}.json`, import.meta.url));

test("every form gives a document back, with its digits", async () => {
  const forms = await openForms({ layouts: await deriveLayouts("point", point), names: ["x"] });
  const stored = forms.encode({ x: 1.5, id: 7, by: "ops" }, "positional", "point/v1");
  assert.deepEqual(stored, { datatype: "point/v1", data: [1.5, 7], by: "ops" });
  const document = { id: 2n ** 70n, datatype: "point/v1", data: [null], 0: "zero" };
  for (const form of ["plain", "positional", "bytes", "short-names"]) {
    assert.deepEqual(forms.decode(forms.encode(document, form, "point/v1")), document);
  }
  assert.throws(() => forms.decode({ datatype: "point/v1", data: [1] }), /2 fields, but .* values for 1/);
  assert.throws(() => forms.encode({}, "bytes"), InputError);
  assert.equal((await checkLayout({ fields: ["a", "b"] }, { fields: ["b", "a"] })).misread.length, 2);
});

test("a reader with a stale table refreshes", async () => {
  const tables = [["a"], ["a", "b"]];
  const forms = await openForms(async () => ({ names: tables.shift() }));
  assert.throws(() => forms.decode({ "~": 1, 1: true }), InputError);
  assert.deepEqual(await forms.read({ "~": 1, 1: true }), { b: true });
});

test("a byte batch is at most 35% of the JSON and smaller than MessagePack", async () => {
  for (const json of [flights("2k"), flights("20k"), JSON.stringify(triangles(1000))]) {
    const [batch, packed] = [await encodeBatch(json, "bytes"), encode(JSON.parse(json))];
    assert.ok(batch.length <= 0.35 * json.length && batch.length < packed.length, `${batch.length}`);
    assert.deepEqual((await decodeBatch(batch)).documents, decode(packed));
  }
  await assert.rejects(readColumns(new Uint8Array([0xa1, 0x61])), InputError);
});

test("a batch gives back odd names, every digit, and objects that share nothing", async () => {
  const text = `[{"__proto__":{"a":1},"name":"é😀","n":0.1234567890123456789012,"tags":[],"toString":1},
    {"__proto__":null,"name":"","n":123456789012345678901234567890,"tags":[]},
    {"name":"plain","n":null,"tags":[],"note":"two\\nlines"}]`;
  for (const form of ["bytes", "positional"]) {
    const { documents } = await decodeBatch(await encodeBatch(text, form));
    assert.deepEqual(JSON.parse(stringify(documents)), JSON.parse(text));
    assert.deepEqual(documents.map(({ n }) => `${n}`), ["0.1234567890123456789012", "123456789012345678901234567890", "null"]);
    assert.ok(documents.every((each) => Object.getPrototypeOf(each) === Object.prototype));
    assert.notEqual(documents[0].tags, documents[1].tags);
    assert.deepEqual((await decodeBatch(await encodeBatch([], form))).documents, []);
  }
});

test("a compacted bucket's batches become columns, and its stored documents ordinary ones", async (t) => {
  const server = await startServer({ demo: false });
  t.after(server.stop);
  const bucket = `${server.url}/api/buckets/points`;
  const send = async (method, path, body) => {
    const response = await fetch(bucket + path, { method, body: body && JSON.stringify(body) });
    assert.ok(response.ok, await response.clone().text());
    return response;
  };
  await send("PUT", "");
  await send("POST", "/schemas/point", { schema: point, base: null });
  await send("POST", "/compact", { name: "point", form: "bytes" });
  const tags = { docSchema: "point", docSchemaVersion: "1.0.0" };
  const points = { a: { x: 0.5, kind: "near" }, b: { kind: "far" }, c: { x: 2 } };
  for (const [key, each] of Object.entries(points)) await send("PUT", `/docs/${key}`, { ...each, ...tags });

  for (const form of ["bytes", "positional"]) {
    assert.deepEqual(await readColumns(await send("GET", `/batch?form=${form}&keys=true`), ["x", "kind"]), {
      count: 3,
      keys: ["a", "b", "c"],
      next: null,
      columns: {
        x: Float64Array.of(0.5, NaN, 2),
        kind: { labels: ["near", "far"], codes: Int32Array.of(0, 1, -1) },
      },
    });
  }
  const forms = await openForms(async () => (await send("GET", "/forms")).json());
  const stored = await (await send("GET", "/docs/a?raw=true")).json();
  assert.equal(typeof stored.data, "string");
  assert.deepEqual(await forms.read(stored), { ...points.a, ...tags });
});

test("migrations apply on read", async () => {
  const renamed = { type: "object", properties: { x_mm: { type: "number" }, id: { type: "integer" } } };
  const { steps } = await proposeMigration(point, renamed);
  const hypotenuse = { op: "compute", path: "/c", expression: "hypot(a, b) / 10" };
  const { upgrade } = await compileMigrations([
    { schema: "point", from: "1.0.0", to: "2.0.0", steps },
    { layout: "triangle", from: "v1", to: "v2", steps: [hypotenuse] },
  ]);
  const upgraded = upgrade({ id: 2n ** 70n, docSchema: "point", docSchemaVersion: "1.0.0" });
  assert.deepEqual(upgraded, { id: 2n ** 70n, docSchema: "point", docSchemaVersion: "2.0.0" });
  assert.equal(upgrade(upgraded), upgraded);
  assert.ok(!("x" in upgrade({ x: 1 }, { schema: "point", from: "1.0.0" })));
  assert.equal(upgrade({ a: 30, b: 40 }, { layout: "triangle/v1" }).c, 5);
  assert.throws(() => upgrade({ a: 30 }, { layout: "triangle/v1" }), /step 1 .*no field "b"/);
  const broken = { layout: "a", from: "v1", to: "v2", steps: [{ ...hypotenuse, expression: "1 +" }] };
  await assert.rejects(compileMigrations([broken]), /cannot be read/);
});
