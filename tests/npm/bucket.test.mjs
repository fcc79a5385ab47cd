// `openBucket`, through the packed package and against the real server.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { BucketError, InputError, openBucket } from "docschema";
import { startServer } from "../support/server.mjs";

let server;
before(async () => (server = await startServer({ demo: false })));
after(() => server.stop());

const note = {
  type: "object",
  required: ["text"],
  properties: { text: { type: "string", title: "Text" }, rank: { type: "integer" } },
  additionalProperties: false,
};
const places = ({ issues }) => issues.map(({ path, keyword }) => `${path.join(".")}:${keyword}`);

async function send(method, path, body) {
  const request = { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${server.url}/api/buckets/${path}`, request);
  assert.ok(response.ok, await response.text());
}

/** A new bucket that holds `note` 1.0.0, and a function that publishes more. */
async function bucketNamed(name, options) {
  const publish = (schemaName, schema, base = null) =>
    send("POST", `${name}/schemas/${schemaName}`, { schema, base, major: base !== null });
  await send("PUT", name);
  await publish("note", note);
  return { bucket: await openBucket(`${server.url}/`, name, options), publish };
}

test("schemas are revalidated by ETag, and each document answers to its own version", async () => {
  const statuses = [];
  const watched = (url, init) => fetch(url, init).then((answer) => (statuses.push(answer.status), answer));
  const { bucket, publish } = await bucketNamed("versions", { fetch: watched });
  const first = bucket.stamp({ text: "a" }, "note");
  assert.deepEqual(first, { text: "a", docSchema: "note", docSchemaVersion: "1.0.0" });
  assert.equal(await bucket.refresh(), false);
  await publish("note", { ...note, required: ["text", "rank"] }, "1.0.0");
  assert.equal(await bucket.refresh(), true);
  assert.deepEqual(statuses, [200, 304, 200]);

  assert.deepEqual(bucket.releases, [{ name: "note", version: "2.0.0" }]);
  assert.deepEqual(bucket.stamp(first, "note"), first);
  assert.deepEqual(bucket.validate({ ...first, _rev: "1-a" }).issues, []);
  assert.deepEqual(bucket.validate(first).release, { name: "note", version: "1.0.0" });
  assert.deepEqual(places(bucket.validate(bucket.stamp({ text: "a" }, "note"))), ["rank:required"]);
  assert.deepEqual(places(bucket.validate({ ...first, docSchemaVersion: "7.0.0" })), ["docSchemaVersion:docSchemaVersion"]);
  assert.deepEqual(bucket.validate({ untagged: 1 }), { valid: true, value: { untagged: 1 }, issues: [] });
  assert.deepEqual(bucket.schema("note", { version: "1.0.0", form: true }).validate({ text: "a", rank: "2" }).value.rank, 2);
  assert.throws(() => bucket.schema("absent"), InputError);
});

test("during a rollout, a document that names no version answers to the one that it fits", async () => {
  const { bucket, publish } = await bucketNamed("rollout");
  await publish("part", { required: ["price"], properties: { price: { type: "number" }, size: {} } });
  await publish("part", { required: ["price"], properties: { price: { type: "integer" }, unit: {} } }, "1.0.0");
  await bucket.refresh();
  const told = (fields) => {
    const { valid, release } = bucket.validate({ docSchema: "part", ...fields });
    return [valid, release.version];
  };
  assert.deepEqual([{ price: 1.5 }, { price: 1, size: 1 }, { price: 1 }, { size: 1 }].map(told), [[true, "1.0.0"], [true, "1.0.0"], [true, "2.0.0"], [false, "1.0.0"]]);
  assert.deepEqual(told({ price: 1.5, docSchemaVersion: "v2" }), [false, "2.0.0"]);
});

test("a reference reaches another schema of the set, in the bucket's language", async () => {
  const { bucket, publish } = await bucketNamed("references", { locale: "de" });
  await publish("board", { properties: { notes: { items: { $ref: "note" } } } });
  await bucket.refresh();
  const { issues } = bucket.schema("board").validate({ notes: [{}] });
  assert.deepEqual(issues.map(({ path }) => path), [["notes", 0, "text"]]);
  assert.match(issues[0].message, /^Text ist /);
});

test("documents are written, read, listed and deleted, and never overwritten by accident", async () => {
  const { bucket } = await bucketNamed("documents");
  const key = "a/b ü?";
  const written = await bucket.put(key, { text: "a", rank: 9007199254740993n }, { schema: "note" });
  assert.deepEqual(await bucket.get(key), written);
  await assert.rejects(bucket.put(key, { text: "b" }), { name: "BucketError", status: 412, message: /is taken/ });
  const second = await bucket.put(key, { ...written.document, text: "b" }, { revision: written.revision });
  await assert.rejects(bucket.delete(key, { revision: written.revision }), { status: 412 });
  await bucket.delete(key, { revision: second.revision });
  assert.equal(await bucket.get(key), undefined);
  await assert.rejects(bucket.get(".."), InputError);

  const keys = Array.from({ length: 130 }, (_, n) => `note-${1000 + n}`);
  await Promise.all(keys.map((each) => bucket.put(each, { text: each }, { schema: "note" })));
  const listed = [];
  for await (const stored of bucket.list({ schema: "note" })) listed.push(stored.key);
  assert.deepEqual(listed, keys);
});

test("the server refuses a document with the issues found locally", async () => {
  const { bucket } = await bucketNamed("refusals");
  const document = bucket.stamp({ rank: "top", colour: "red" }, "note");
  const { issues } = bucket.validate(document);
  assert.equal(issues.length, 3);
  await assert.rejects(bucket.put("a", document), { status: 422, issues });
  await assert.rejects(openBucket(server.url, "absent"), (error) => error instanceof BucketError && error.status === 404);
});

test("reading a document of a newer version fetches that version", async () => {
  const { bucket, publish } = await bucketNamed("newer");
  await publish("note", { required: ["body"] }, "1.0.0");
  await (await openBucket(server.url, "newer")).put("a", { body: "a" }, { schema: "note" });
  const { valid, release } = bucket.validate((await bucket.get("a")).document);
  assert.deepEqual([valid, release.version], [true, "2.0.0"]);
});

test("a file is refused, not stored as an empty object", async () => {
  const { bucket } = await bucketNamed("files");
  const document = { scans: [new File(["1"], "scan.pdf")] };
  await assert.rejects(bucket.put("a", document), { name: "InputError", message: /\/scans\/0: a file/ });
  assert.equal(await bucket.get("a"), undefined);
});
