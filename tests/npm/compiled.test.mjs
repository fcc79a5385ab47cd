// `docschema compile`, from the program, from `npx` and from the bundlers' plugins.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { EventEmitter } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { compile } from "docschema";
import * as plugin from "docschema/plugin";
import { fromPlan } from "docschema/runtime";
import { build } from "esbuild";
import { commandsIn } from "../support/commands.mjs";
import { program, startServer } from "../support/server.mjs";

const require = createRequire(import.meta.url);
const signup = join(import.meta.dirname, "../../examples/compiled-form/signup.json");
const npx = join(import.meta.dirname, "node_modules/.bin/docschema");

/** A project that has the package installed. */
function project(context, files = {}) {
  const { folder, run } = commandsIn(context, import.meta.dirname);
  const write = (name, content) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const attempt = (command, ...words) => spawnSync(command, words, { cwd: folder, encoding: "utf8" });
  const load = async (name) => (await import(pathToFileURL(join(folder, name)))).default;
  return { folder, run, attempt, write, load, read: (name) => readFileSync(join(folder, name), "utf8") };
}

const person = {
  "person.yaml": "required: [name]\nproperties:\n  name: {type: string, title: '</script>'}\n  home: {$ref: parts/address.json}\n",
  "parts/address.json": { properties: { zip: { type: "string", pattern: "^\\d{5}$" } } },
};

test("the program and npx write the same modules, which give the issues that compile gives", async (context) => {
  const { attempt, read, load } = project(context, person);
  for (const [command, out] of [[program, "a"], [npx, "b"]]) {
    const { status, stderr } = attempt(command, "compile", signup, "person.yaml", "--out", out, "--form", "--locale", "de-CH");
    assert.deepEqual([status, stderr], [0, ""]);
  }
  for (const name of ["signup.js", "signup.d.ts", "person.js", "person.d.ts"]) assert.equal(read(`b/${name}`), read(`a/${name}`));
  assert.doesNotMatch(read("a/person.js"), /<\/script>/);

  const fields = new URLSearchParams("name=A&email=a@&username=9&seats=0&website=a b&payment.method=bank&born=2030-02-30");
  const expected = (await compile(readFileSync(signup, "utf8"), { locale: "de" })).validate(fields);
  assert.equal(expected.issues.length, 11);
  assert.deepEqual((await load("a/signup.js")).validate(fields), expected);
  const { issues } = (await load("a/person.js")).validate({ name: "Ada", home: { zip: "1" } });
  assert.deepEqual(issues.map(({ path }) => path), [["home", "zip"]]);
});

for (const [name, command] of Object.entries({ program, npx })) {
  test(`${name}: nothing is written unless all is well, and no other file is overwritten`, (context) => {
    const files = { "good.json": { type: "string", minLenght: 1 }, "bad.json": '{\n"minimum": "1"}', "more/good.json": {}, "own/good.js": "mine", "src/good.tsx": "mine" };
    const { attempt, folder, read } = project(context, files);
    const refusals = [
      [["good.json", "bad.json", "--out", "out"], /bad\.json: line 2, column 1 .*minimum must be a number/],
      [["good.json", "absent.json", "--out", "out"], /absent\.json/],
      [["good.json", "more/good.json", "--out", "out"], /another schema is also named good/],
      [["good.json", "--out", "own"], /good\.js was not written by docschema compile/],
      [["good.json", "--out", "src"], /could not tell good\.js from src.good\.tsx/],
      [["more", "--out", "out"], /more.*(folder|directory)/],
    ];
    for (const [words, message] of refusals) {
      const { status, stderr } = attempt(command, "compile", ...words);
      assert.equal(status, 2);
      assert.match(stderr, message);
    }
    assert.deepEqual([existsSync(join(folder, "out")), read("own/good.js")], [false, "mine"]);
    for (let run = 0; run < 2; run++) assert.match(attempt(command, "compile", "good.json", "--out", "out").stderr, /good\.json:1:.*minLenght/);
  });
}

test("a bucket's schema compiles by name, and does not see the bucket's own fields", async (context) => {
  const { run, load } = project(context, { "note.json": { required: ["text"], properties: { text: {} }, additionalProperties: false } });
  run("publish", "note", "note.json", "--bucket", "b");
  run("compile", "note@1.0.0", "--bucket", "b", "--out", "out");
  const { isValid } = await load("out/note.js");
  assert.deepEqual([{ text: 1, _id: "a" }, { text: 1, other: 1 }].map(isValid), [true, false]);
});

test("a valid value has the schema's type", (context) => {
  const usage = `import signup from "./out/signup.js";
    const result = signup.refine((value) => value.again === value.password, { path: "again", message: "No" }).validate({});
    export const seats: number | undefined = result.valid ? result.value.seats : 0;
    // @ts-expect-error the schema has no such field
    export const other = result.valid && result.value.sets;
    import flags from "./out/flags.js";
    const read = flags.validate({});
    export const flag: boolean = read.valid && read.value.x;
    import upload from "./out/upload.js";
    const sent = upload.validate(new FormData());
    export const bytes = sent.valid && typeof sent.value.photo !== "string" && sent.value.photo.size;
    export const fields: NonNullable<(typeof upload)["~standard"]["types"]>["input"] = { photo: new File([], "a.png") };
    export const ready: { issues?: unknown } = signup["~standard"].validate({});`;
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", types: [] };
  const upload = { required: ["photo"], properties: { photo: { type: "string", format: "binary" } } };
  const { attempt, run } = project(context, { "upload.json": upload, "flags.json": { required: ["x"], additionalProperties: { type: "boolean" } }, "usage.ts": usage, "tsconfig.json": { compilerOptions } });
  run("compile", signup, "flags.json", "upload.json", "--out", "out", "--form");
  const { status, stdout } = attempt(process.execPath, join(import.meta.dirname, "../../node_modules/typescript/bin/tsc"));
  assert.deepEqual([status, stdout], [0, ""]);
});

test("a page with a compiled module or a bucket downloads no compiler", async (context) => {
  const { run, folder } = project(context);
  run("compile", signup, "--out", "out");
  const bundle = async (contents) => (await build({ stdin: { contents, resolveDir: folder }, bundle: true, format: "esm", write: false })).outputFiles[0].text;
  assert.match(await bundle(`export { compile } from "docschema"`), /compiler\.wasm/);
  for (const contents of [`export { default } from "./out/signup.js"`, `export { openBucket } from "docschema"`]) {
    assert.doesNotMatch(await bundle(contents), /compiler\.wasm/);
  }
});

test("the server gives one version's plan, and a plan of another release is refused", async (context) => {
  const server = await startServer();
  context.after(server.stop);
  const plan = await (await fetch(`${server.url}/api/buckets/demo/schemas/hr-person/1.0.0/plan?locale=fr`)).json();
  assert.match(fromPlan(plan).validate({}).issues[0].message, /obligatoire/);
  assert.throws(() => fromPlan({ ...plan, format: 0 }), { name: "SchemaError", message: /format 0.*compile the schema again/ });
  assert.throws(() => fromPlan({ ...plan, constants: "[" }).isValid({}), { name: "SchemaError", message: /damaged/ });
  assert.throws(() => fromPlan(plan).isValidJson('{\n  "é": tru}'), { name: "InputError", line: 2, column: 8 });
});

async function until(isDone) {
  for (let tries = 0; !isDone(); tries++) {
    assert.ok(tries < 1200, "the change was never compiled");
    await sleep(50);
  }
}

test("vite shows a page that opens later that a schema was deleted", async (context) => {
  const { folder } = project(context, { "note.json": {} });
  const [schema, sent, [watcher, ws]] = [join(folder, "note.json"), [], [new EventEmitter(), new EventEmitter()]];
  const server = { watcher: Object.assign(watcher, { add() {} }), ws: Object.assign(ws, { send: (it) => sent.push(it) }), config: { logger: { error() {} } } };
  await plugin.vite({ schemas: [schema], out: join(folder, "out") }).configureServer(server);
  ws.emit("connection");
  rmSync(schema);
  watcher.emit("unlink", schema);
  await until(() => sent.length > 0);
  ws.emit("connection");
  assert.deepEqual(sent.map(({ err }) => /no such file/.test(err.message)), [true, true]);
});

const watchers = {
  async vite(folder, options, errors) {
    const { createLogger, createServer } = await import("vite");
    const customLogger = { ...createLogger("silent"), error: (message) => errors.push(message) };
    const server = await createServer({ root: folder, configFile: false, customLogger, plugins: [plugin.vite(options)], server: { middlewareMode: true, ws: false } });
    return () => server.close();
  },
  async rollup(folder, options, errors) {
    const settings = { input: join(folder, "main.js"), external: [/^docschema/], output: { dir: join(folder, "built") } };
    const watcher = (await import("rollup")).watch({ ...settings, plugins: [plugin.rollup(options)] });
    watcher.on("event", ({ error }) => error && errors.push(error.message));
    return () => watcher.close();
  },
  async webpack(folder, options, errors) {
    const config = { mode: "development", entry: join(folder, "main.js"), output: { path: join(folder, "built") } };
    const compiler = require("webpack")({ ...config, plugins: [require("docschema/plugin").webpack(options)] });
    const watching = compiler.watch({}, (_, stats) => errors.push(...stats.compilation.errors.map(({ message }) => message)));
    return () => new Promise((done) => watching.close(done));
  },
};

for (const [name, watch] of Object.entries(watchers)) {
  test(`${name} compiles again when a file that the schema refers to changes, and outlives a mistake`, async (context) => {
    const { folder, write, read } = project(context, { ...person, "main.js": `export { default } from "./out/person.js";` });
    const errors = [];
    const stop = await watch(folder, { schemas: [join(folder, "person.yaml")], out: join(folder, "out") }, errors);
    // A watcher may miss a change in the moment that it starts, so the change is made until it is seen.
    let turn = 0;
    const changeUntil = (content, isSeen, file = "parts/address.json") => until(() => isSeen() || (turn++ % 30 === 0 && write(file, content)));
    try {
      await until(() => existsSync(join(folder, "out/person.d.ts")));
      await changeUntil("{", () => errors.length > 0);
      assert.match(errors[0], /address\.json/);
      await changeUntil({ properties: { town: { type: "string" } } }, () => /town/.test(read("out/person.d.ts")));
      await changeUntil({ $ref: "later.json" }, () => errors.some((message) => /later\.json/.test(message)));
      await changeUntil({ properties: { lane: {} } }, () => /lane/.test(read("out/person.d.ts")), "parts/later.json");
    } finally {
      await stop();
    }
  });
}
