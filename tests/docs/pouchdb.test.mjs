// What docs/adopting.md promises an application that replicates with PouchDB, on a real CouchDB. The tests run in order.
import assert from "node:assert/strict";
import { test } from "node:test";
import { beside, client } from "../support/clients.mjs";
import { startCouchdb } from "../support/databases.mjs";

const PouchDB = client("pouchdb-core");
for (const plugin of ["adapter-memory", "adapter-http", "replication"]) PouchDB.plugin(client(`pouchdb-${plugin}`));

const { host, login, docschema } = await beside(startCouchdb, (server) => `couchdb://${server.login}@${server.host}`);
const run = (line, options) => docschema(`${line} --bucket todos`, options);
const server = new PouchDB(`http://${login}@${host}/todos`);
const phone = new PouchDB("phone", { adapter: "memory" });

const all = async (database) => (await database.allDocs({ include_docs: true })).rows.map(({ doc }) => doc);
const todos = async (database) => (await all(database)).filter(({ type }) => type === "todo");
const edit = async (key, change) => phone.put({ ...(await phone.get(key)), ...change });
async function sync() {
  const { push, pull } = await phone.sync(server);
  return push.doc_write_failures + pull.doc_write_failures;
}

const attachments = { "note.txt": { content_type: "text/plain", data: Buffer.from("attached") } };
await phone.bulkDocs([
  { _id: "list-home", type: "list", name: "Home" },
  ...Array.from({ length: 20 }, (_, n) => ({ _id: `todo-${n}`, type: "todo", list: "list-home", text: `Task ${n}`, done: false })),
]);
await edit("todo-9", { _attachments: attachments });
await sync();

test("adopting gives no document a new revision, so an offline edit meets no conflict", async () => {
  const before = await todos(server);
  await edit("todo-0", { done: true });
  assert.deepEqual(run("adopt --json").kinds.map(({ name }) => name), ["list", "todo"]);
  assert.deepEqual(await todos(server), before);

  assert.equal(await sync(), 0);
  const { done, _conflicts } = await server.get("todo-0", { conflicts: true });
  assert.deepEqual({ done, _conflicts }, { done: true, _conflicts: undefined });
  assert.equal(run("audit --json").valid, 21);
});

test("edits made offline during a migration survive it, and the next run migrates them", async () => {
  run("enforce --install");
  const { properties: { text, ...others }, required } = run("show todo --json");
  const next = { type: "object", properties: { ...others, title: text }, required: required.map((it) => (it === "text" ? "title" : it)) };
  run("publish todo - --major", { input: next });
  const steps = [{ op: "rename", path: "/text", to: "title" }];
  run("migrations add -", { input: { schema: "todo", from: "1.0.0", to: "2.0.0", steps } });

  await phone.put({ _id: "todo-new", type: "todo", list: "list-home", text: "Made offline", done: false });
  await edit("todo-1", { text: "Edited offline" });
  run("migrate todo --apply");
  assert.equal(await sync(), 0);

  // Both sides changed todo-1, so CouchDB keeps both revisions, and the audit says so.
  const leaves = await server.get("todo-1", { open_revs: "all" });
  assert.deepEqual(leaves.map(({ ok }) => ok.text ?? ok.title).toSorted(), ["Edited offline", "Task 1"]);
  assert.equal(run("audit --json").conflicted, 1);
  await phone.remove(leaves.find(({ ok }) => ok.title).ok);
  await sync();

  run("migrate todo --apply");
  await sync();
  const titles = new Map((await todos(phone)).map(({ _id, title }) => [_id, title]));
  assert.deepEqual([titles.get("todo-new"), titles.get("todo-1"), titles.get("todo-2")], ["Made offline", "Edited offline", "Task 2"]);
  assert.equal(String(await phone.getAttachment("todo-9", "note.txt")), "attached");
});

test("the undo copies do not replicate, and undoing keeps a later edit", async () => {
  const tablet = new PouchDB("tablet", { adapter: "memory" });
  await tablet.replicate.from(server);
  const holders = (await all(tablet)).filter((document) => JSON.stringify(document).includes('"Task 2"'));
  assert.deepEqual(holders.map(({ _id }) => _id), ["todo-2"]);
  assert.deepEqual((await all(tablet)).filter(({ _id }) => _id.includes("original")), []);

  await edit("todo-2", { done: true });
  await sync();
  run("migrate todo --undo --apply");
  await sync();
  const { text, title, done } = await phone.get("todo-2");
  assert.deepEqual({ text, title, done }, { text: "Task 2", title: undefined, done: true });
});

test("the server refuses an invalid document, and takes the rest of the same replication", async () => {
  await edit("todo-3", { done: "yes" });
  await edit("todo-4", { done: true });
  assert.equal(await sync(), 1);
  assert.deepEqual([(await server.get("todo-3")).done, (await server.get("todo-4")).done], [false, true]);
  run("audit");
});
