// Prints the npm package's speed, size and memory beside its peers.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { compile } from "docschema";
import { build } from "esbuild";
import { launchChromium } from "../../tests/support/chromium.mjs";
import { memoryUnderLoad } from "../../tests/support/memory.mjs";
import { serveFolder } from "../../tests/support/static.mjs";
import { measure } from "./measure.mjs";

const here = import.meta.dirname;
const dist = join(here, "node_modules/docschema/dist");
const data = process.env.DOCUMENTS ?? join(here, "../../../shared/data/documents");

/** Work and peer. */
const ROWS = [
  ...["text", "bytes", "first", "object"].flatMap((work) => [[work, "ajv"], [work, "ata"]]),
  ["object", "cfworker"],
];
const WORK = { text: "JSON text", bytes: "JSON bytes", first: "first verdict", object: "live object" };

const samples = readdirSync(data).map((name) => ({
  name,
  schemaText: readFileSync(join(data, name, "schema.json"), "utf8"),
  lines: readFileSync(join(data, name, "documents.jsonl"), "utf8").split("\n").filter(Boolean),
}));

const round = (number) => Number(number.toPrecision(3));
const mean = (values) => Math.exp(values.reduce((sum, each) => sum + Math.log(each), 0) / values.length);

async function speed(host, run) {
  const results = [];
  for (const sample of samples) results.push(await run(sample));
  const total = (field) => results.reduce((sum, result) => sum + result[field], 0);
  console.log(`\n${host}: times as fast as the peer, geometric mean over ${samples.length} schemas`);
  console.log(`(on the ${total("agreed")} of ${total("documents")} documents where all verdicts agree)`);
  const rows = ROWS.map(([work, peer]) => {
    const ratios = (ours) => results.map(({ times }) => times[`${work} ${peer}`] / times[`${work} ${ours}`]);
    const row = { ratio: round(mean(ratios("fast"))) };
    row["worst schema"] = round(Math.min(...ratios("fast")));
    if (`${work} small` in results[0].times) row["small build"] = round(mean(ratios("small")));
    return [`${WORK[work]} / ${peer}`, row];
  });
  console.table(Object.fromEntries(rows));
  const ceiling = mean(results.map(({ times }) => times["object ajv"] / times["object stringify"]));
  console.log(`JSON.stringify alone is ${round(ceiling)} times as fast as Ajv on live objects`);
  if (!process.env.DETAIL) return;
  for (const [at, { times }] of results.entries()) {
    const cells = Object.entries(times).map(([name, time]) => `${name} ${round(time / 1000)}`);
    console.log(`${samples[at].name} (µs): ${cells.toSorted().join(", ")}`);
  }
}

async function bundled(options) {
  const settings = { bundle: true, minify: true, format: "esm", write: false, splitting: true };
  const { outputFiles } = await build({ ...settings, outdir: "/esm", ...options });
  return outputFiles;
}

async function inChromium() {
  // ata generates code from its own source, which minifying breaks.
  const files = await bundled({ entryPoints: [join(here, "page.mjs")], minify: false });
  const pages = Object.fromEntries(files.map(({ path, text }) => [path, text]));
  pages["/index.html"] = `<script type="module" src="/esm/page.js"></script>`;
  // The peers need eval.
  const server = await serveFolder(dist, { pages, policy: "" });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(server.url);
    const run = (sample) => page.evaluate((given) => globalThis.measure(given), sample);
    await speed(`Chromium ${browser.version()}`, run);
  } finally {
    await browser.close();
    server.stop();
  }
}

const signup = join(here, "../../examples/compiled-form/signup.json");
const generated = join(here, "generated");

/** Each file is compressed by itself, as a server would send it. */
function weigh(...files) {
  const total = (compress) => round(files.reduce((sum, file) => sum + compress(file).length, 0) / 1000);
  return { raw: total(Buffer.from), gzip: total((file) => gzipSync(file, { level: 9 })), brotli: total(brotliCompressSync) };
}

const script = async (contents) => (await bundled({ stdin: { contents, resolveDir: here }, splitting: false }))[0].contents;
const module = (name) => readFileSync(join(dist, `${name}.wasm`));

async function sizes() {
  const withSchema = `export { default as schema } from ${JSON.stringify(signup)};`;
  // What `GET /plans` sends for a bucket of that one schema.
  const plan = /fromPlan\((\{.*\}), /.exec(readFileSync(join(generated, "signup.js"), "utf8"))[1];
  console.log("\nWhat a page downloads to validate the sign-up form of the examples, in KB");
  console.table({
    "docschema compile": weigh(await script(`export { default } from "${generated}/signup.js"`)),
    openBucket: weigh(await script(`export { openBucket } from "docschema"`), plan),
    "compile in the page": weigh(await script(`${withSchema} export { compile } from "docschema"`), module("compiler")),
    "Ajv with formats": weigh(await script(`${withSchema} export * from "ajv"; export { default } from "ajv-formats"`)),
    ata: weigh(await script(`${withSchema} export { Validator } from "ata-validator"`)),
    cfworker: weigh(await script(`${withSchema} export * from "@cfworker/json-schema"`)),
    "(the runtime's module)": weigh(module("runtime.small")),
    "(the tools' module)": weigh(module("tools")),
  });
}

function coldStart() {
  const scripts = {
    "compiled module": `(await import("${generated}/signup.js")).default.validate({})`,
    compile: `(await (await import("docschema")).compile(schema)).validate({})`,
    ajv: `(await import("ajv-formats")).default(new (await import("ajv")).default({ strict: false })).compile(schema)({})`,
    ata: `new (await import("ata-validator")).Validator(schema).validate({})`,
  };
  const times = Object.entries(scripts).map(([name, code]) => {
    const timed = `const schema = ${readFileSync(signup, "utf8")}, start = performance.now();
      ${code}; console.log(performance.now() - start)`;
    const run = () => execFileSync(process.execPath, ["--input-type=module", "-e", timed], { cwd: here });
    return `${name} ${round(Math.min(...Array.from({ length: 7 }, () => Number(run()))))}`;
  });
  console.log(`\nFrom import to first verdict in a new Node process, in ms: ${times.join(", ")}`);
}

execFileSync(process.execPath, [join(dist, "esm/command.js"), "compile", signup, "--out", generated, "--form"]);
console.log("Engine memory in MB, after a tenth of the loop and at its end");
for (const [loop, [early, late]] of Object.entries(await memoryUnderLoad(compile, 1_000_000, 10_000))) {
  console.log(`  ${loop}: ${round(early)}, ${round(late)}`);
}
await speed(`Node ${process.version}`, (sample) => measure({ fast: compile }, sample));
await inChromium();
coldStart();
await sizes();
