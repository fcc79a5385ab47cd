// Each of the program's packages, installed as its users would and put to work.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { announcedUrl } from "../support/server.mjs";
import { archive, built, machine, PEOPLE, person, root } from "./support.mjs";

const [programPackage, validatorPackage] = [built(/^docschema-cli-.*\.tgz$/), built(/^docschema\.tgz$/)];
const { version } = JSON.parse(readFileSync(join(root, "package.json")));
const NPM_INSTALL = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"];
const NPX = ["npx", "--no", "--", "docschema"];

/** Publishes a schema, stores documents, and is shown what a change would break. */
async function assertFindsBreak({ ok, run, write }, program) {
  const bucket = ["--store", "people.db", "--bucket", "people"];
  write("person.json", person({ type: "integer" }));
  write("adult.json", person({ type: "integer", minimum: 18 }));
  write("people.jsonl", PEOPLE);
  assert.equal(await ok([...program, "--version"]), `docschema ${version}\n`);
  await ok([...program, "publish", "person", "person.json", ...bucket]);
  await ok([...program, "import", "people.jsonl", "--schema", "person", ...bucket]);
  const checked = await run([...program, "check", "person.json", "adult.json", "--json"]);
  assert.equal(checked.status, 1, checked.all);
  assert.ok(JSON.parse(checked.out).old_in_new.witness.age < 18);
  const impact = await run([...program, "impact", "person", "adult.json", ...bucket, "--json"]);
  assert.equal(JSON.parse(impact.out).affected, 1);
}

/** The server must have the editor, and must stop when `program` is told to. */
async function assertServes({ start }, program) {
  const server = start([...program, "serve", "--demo", "--listen", "127.0.0.1:0"]);
  const exited = once(server, "exit");
  const url = await announcedUrl(server);
  const page = await fetch(url).then((answer) => answer.text()).finally(() => server.kill());
  assert.match(page, /<!doctype html>/i);
  assert.deepEqual(await exited, [0, null]);
  await assert.rejects(fetch(url));
}

test("the archive", async (context) => {
  const it = machine(context);
  await it.ok(["tar", "-xzf", archive, "-C", it.bin]);
  await assertFindsBreak(it, ["docschema"]);
  await assertServes(it, ["docschema"]);
});

test("the wheel", async (context) => {
  const it = machine(context);
  const [python, environment] = [process.env.PYTHON, join(it.home, "python")];
  const pip = [python, "-m", "pip", "--python", environment];
  await it.ok([python, "-m", "venv", "--without-pip", environment]);
  await it.ok([...pip, "install", "--no-index", built(/\.whl$/)]);
  await assertFindsBreak(it, [join(environment, "bin/docschema")]);
  await it.ok([...pip, "uninstall", "--yes", "docschema"]);
  assert.ok(!readdirSync(join(environment, "bin")).includes("docschema"));
});

test("the npm package of the program", async (context) => {
  const it = machine(context);
  const command = [join(it.folder, "node_modules/.bin/docschema")];
  it.write("package.json", {});
  await it.ok([...NPM_INSTALL, programPackage]);
  await assertFindsBreak(it, NPX);
  await assertServes(it, command);

  const programs = join(it.folder, "node_modules/docschema-cli/programs");
  renameSync(join(programs, readdirSync(programs)[0]), join(programs, "elsewhere-x64"));
  const { status, all } = await it.run([...command, "--version"]);
  assert.equal(status, 2);
  assert.match(all, /has no program for \w+-\w+, only for elsewhere-x64/);
});

test("the validator does not bring the program, and hands over to it once it is there", async (context) => {
  const it = machine(context);
  it.write("package.json", {});
  it.write("person.json", person({ type: "integer" }));
  await it.ok([...NPM_INSTALL, validatorPackage]);
  assert.deepEqual(readdirSync(join(it.folder, "node_modules")).filter((name) => !name.startsWith(".")), ["docschema"]);
  await it.ok([...NPX, "compile", "person.json", "--out", "generated"]);
  const refused = await it.run([...NPX, "audit"]);
  assert.equal(refused.status, 2);
  assert.match(refused.all, /install the package docschema-cli/);

  await it.ok([...NPM_INSTALL, programPackage]);
  assert.equal(await it.ok([...NPX, "--version"]), `docschema ${version}\n`);
  // Another package manager may link the other command.
  await assertFindsBreak(it, ["node", "node_modules/docschema/dist/esm/command.js"]);
});
