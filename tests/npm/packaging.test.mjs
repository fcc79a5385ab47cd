// The packed package in each kind of project, with no configuration for it.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { build } from "esbuild";
import { launchChromium, openPage } from "../support/chromium.mjs";
import { serveFolder } from "../support/static.mjs";
import { probe } from "./consumers/probe.mjs";

const require = createRequire(import.meta.url);
const here = (path) => join(import.meta.dirname, path);
const tarball = here("../../target/npm/docschema.tgz");
const scratch = mkdtempSync(join(tmpdir(), "docschema-"));
const env = { ...process.env, NEXT_TELEMETRY_DISABLED: "1", NODE_TEST_CONTEXT: undefined };
const expected = await probe();

let browser;
before(async () => (browser = await launchChromium()));
after(() => browser.close().then(() => rmSync(scratch, { recursive: true })));

async function node(parameters, cwd = here(".")) {
  const done = promisify(execFile)(process.execPath, parameters, { cwd, env });
  return (await done.catch((error) => assert.fail(error.stdout + error.stderr))).stdout.trim();
}

async function assertPageWorks(url, text = expected) {
  const { page, errors } = await openPage(browser);
  await page.goto(url);
  const shown = await page.locator("output:not(:empty)").textContent().catch(String);
  assert.deepEqual(errors.filter((error) => !/404/.test(error) || shown !== text), []);
  assert.equal(shown, text);
  await page.close();
}

async function assertSiteWorks(context, folder, pages, text) {
  const site = await serveFolder(folder, { pages });
  context.after(site.stop);
  await assertPageWorks(site.url, text);
  return site.requests;
}

/** Starts the program that `command(port)` describes and waits until it answers. */
async function serve(context, command, cwd) {
  const finder = createServer().listen(0, "127.0.0.1");
  await once(finder, "listening");
  const { port } = finder.address();
  await once(finder.close(), "close");
  const [program, ...parameters] = command(port);
  const server = spawn(program, parameters, { cwd, env, stdio: ["ignore", "ignore", "inherit"] });
  context.after(() => server.kill());
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(url).catch(() => false))) {
    assert.equal(server.exitCode, null, `${program} stopped`);
    await sleep(100);
  }
  return url;
}

const fetched = async (url) => (await fetch(url)).text();

test("Node, as a module", () => {
  const { message, ...rest } = JSON.parse(expected);
  assert.deepEqual(rest, { value: { age: 7 }, bump: "patch", typed: true });
  assert.match(message, /Zahl/);
});

test("Node, as CommonJS, alone and bundled into one file", async () => {
  const entryPoints = [here("consumers/probe.mjs")];
  const common = { entryPoints, format: "cjs", platform: "node", supported: { "dynamic-import": false } };
  const outfile = join(scratch, "bundled.cjs");
  await build({ ...common, outfile, bundle: true });
  const [{ text }] = (await build({ ...common, write: false })).outputFiles;
  for (const script of [text, `module.exports = require(${JSON.stringify(outfile)})`]) {
    assert.equal(await node(["-e", `${script}; module.exports.probe().then(console.log)`]), expected);
  }
});

for (const name of ["vite", "vite7"]) {
  const config = { root: here("consumers/page"), cacheDir: here(`node_modules/.${name}`), logLevel: "error" };

  test(`${name}, in development`, async (context) => {
    const server = await (await import(name)).createServer({ ...config, server: { host: "127.0.0.1" } });
    context.after(() => server.close());
    await assertPageWorks((await server.listen()).resolvedUrls.local[0]);
  });

  test(`${name}, built`, async (context) => {
    const outDir = join(scratch, name);
    process.env.NODE_ENV = "production";
    context.after(() => delete process.env.NODE_ENV);
    await (await import(name)).build({ ...config, build: { outDir } });
    const requests = await assertSiteWorks(context, outDir);
    assert.equal(requests.filter((path) => path.endsWith(".wasm")).length, 2);
  });
}

test("webpack 5", async (context) => {
  const path = join(scratch, "webpack");
  const config = { mode: "production", entry: here("consumers/page/main.js"), performance: false };
  const stats = await promisify(require("webpack"))({ ...config, output: { path, publicPath: "/" } });
  assert.deepEqual([...stats.compilation.errors, ...stats.compilation.warnings], []);
  cpSync(here("consumers/page/index.html"), join(path, "index.html"));
  assert.match((await assertSiteWorks(context, path)).join(), /\.wasm/);
});

test("Next.js, in the browser and in both server runtimes", async (context) => {
  const [next, project] = [require.resolve("next/dist/bin/next"), here("consumers/next")];
  await node([next, "build"], project);
  const start = (port) => [process.execPath, next, "start", "-H", "127.0.0.1", "-p", port];
  const url = await serve(context, start, project);
  await assertPageWorks(url);
  assert.equal(await fetched(`${url}/node`), expected);
  assert.equal(await fetched(`${url}/edge`), expected);
});

test("workerd, bundled as Wrangler does", async (context) => {
  const outdir = join(scratch, "workerd");
  await build({
    entryPoints: [here("consumers/worker.mjs")],
    conditions: ["workerd", "worker", "browser"],
    loader: { ".wasm": "copy" },
    bundle: true,
    format: "esm",
    outdir,
  });
  const modules = readdirSync(outdir)
    .filter((file) => file.endsWith(".wasm"))
    .map((file) => `(name = "${file}", wasm = embed "${file}")`);
  const config = `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [(name = "main", worker = (compatibilityDate = "2025-01-01",
        modules = [(name = "worker.js", esModule = embed "worker.js"), ${modules}]))],
      sockets = [(name = "http", http = (), service = "main")]);`;
  writeFileSync(join(outdir, "config.capnp"), config);
  const workerd = require("workerd").default;
  const start = (port) => [workerd, "serve", "config.capnp", `--socket-addr=http=127.0.0.1:${port}`];
  assert.equal(await fetched(await serve(context, start, outdir)), expected);
});

test("a script tag, classic or module, with no bundler", async (context) => {
  const use = `.then(({ validate }) =>
    document.querySelector("output").append(validate({ age: "x" }).issues[0].message))`;
  const call = `compile({ properties: { age: { type: "integer" } } }, { locale: "de" })${use}`;
  const classic = `<script src="${require("docschema/package.json").unpkg}"></script><script src="main.js"></script>`;
  const variants = [
    [classic, `docschema.${call}`, "compiler.wasm"],
    [`<script type="module" src="main.js"></script>`, `import { compile } from "./dist/esm/fast.browser.js"; ${call}`, "compiler.wasm"],
  ];
  for (const [tags, script, module] of variants) {
    const pages = { "/index.html": `<output></output>${tags}`, "/main.js": script };
    const { message } = JSON.parse(expected);
    const requests = await assertSiteWorks(context, here("node_modules/docschema"), pages, message);
    assert.deepEqual(requests.filter((path) => path.endsWith(".wasm")).map((path) => basename(path)), [module]);
  }
});

test("a failed download is a typed error, and the next call tries again", async (context) => {
  const { compile } = await import(new URL("validator.browser.js", import.meta.resolve("docschema")));
  const answers = [
    new Response("", { status: 503 }),
    new Response(readFileSync(here("node_modules/docschema/dist/compiler.wasm")), {
      headers: { "Content-Type": "application/wasm" },
    }),
  ];
  context.mock.method(globalThis, "fetch", async () => answers.shift());
  await assert.rejects(compile({}), { name: "EngineError", message: /503/ });
  assert.equal((await compile(false)).isValid(1), false);
});

test("the declarations are exact", () =>
  node([here("../../node_modules/typescript/bin/tsc"), "--project", here("consumers/types")]));

test("publint and are-the-types-wrong find nothing", async () => {
  const { publint } = await import("publint");
  const pack = { tarball: new Uint8Array(readFileSync(tarball)).buffer };
  assert.deepEqual((await publint({ pack, level: "warning" })).messages, []);
  await node([here("node_modules/@arethetypeswrong/cli/dist/index.js"), tarball]);
});
