// `docschema/tools`, through the packed package.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { compile, SchemaError } from "docschema";
import { check, lint } from "docschema/tools";
import { program } from "../support/server.mjs";

const open = { type: "object", properties: { sku: { type: "string" } } };
const wider = { type: "object", properties: { ...open.properties, bin: { type: "integer" } } };

test("a new optional field is minor, and major when judged strictly", async () => {
  const { old_in_new: answer, bump } = await check(open, wider);
  assert.deepEqual([answer.verdict, answer.declared, bump], ["no", "yes", "minor"]);
  assert.ok("bin" in answer.witness);
  assert.equal((await check(open, wider, { strict: true })).bump, "major");
  assert.equal((await check(open, wider, { strict: true, policy: "none" })).bump, "minor");
});

test("a witness keeps its digits", async () => {
  const report = await check('{"enum":[1,9007199254740993]}', '{"enum":[1]}');
  assert.equal(report.old_in_new.witness, 9007199254740993n);
});

test("an invalid schema is named by side and line, with the main entry's error class", async () => {
  await assert.rejects(check(open, '{\n"type": 5}'), { side: "new", line: 2, pointer: "/type" });
  await assert.rejects(check("{", open), { side: "old", line: 1 });
  await assert.rejects(lint({ type: 5 }), SchemaError);
});

test("lint finds a misspelt keyword", async () => {
  assert.deepEqual(await lint(open), []);
  const findings = await lint({ type: "string", minLenght: 1 });
  assert.deepEqual(findings.map(({ place }) => place.pointer), ["/minLenght"]);
});

test("reports and issues are those of the command line", async (context) => {
  const cwd = mkdtempSync(join(tmpdir(), "docschema-"));
  context.after(() => rmSync(cwd, { recursive: true }));
  const closed = { ...wider, required: ["bin"], additionalProperties: false, maxProperties: 2 };
  const files = { old: open, new: closed, document: { sku: 1, colour: "red" } };
  const text = (name) => JSON.stringify(files[name], null, 2);
  for (const name of Object.keys(files)) writeFileSync(join(cwd, `${name}.json`), text(name));
  const run = (...words) => JSON.parse(spawnSync(program, [...words, "--json"], { cwd }).stdout);

  assert.deepEqual(await check(text("old"), text("new")), run("check", "old.json", "new.json"));
  const { issues } = (await compile(closed)).validate(files.document);
  assert.equal(issues.length, 3);
  assert.deepEqual(issues, run("validate", "new.json", "document.json").failures[0].issues);
});
