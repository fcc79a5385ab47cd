// Prints the npm package's speed, size and memory beside its peers and targets.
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

/** Work, peer and the least ratio aimed at. */
const ROWS = [
  ["text", "ajv", 3],
  ["text", "ata", 3],
  ["bytes", "ajv", 3],
  ["bytes", "ata", 3],
  ["first", "ajv", 20],
  ["first", "ata", 4],
  ["object", "cfworker", 4],
  ["object", "ajv"],
  ["object", "ata"],
];
const WORK = { text: "JSON text", bytes: "JSON bytes", first: "first verdict", object: "live object" };

const samples = readdirSync(data).map((name) => ({
  name,
  schemaText: readFileSync(join(data, name, "schema.json"), "utf8"),
  lines: readFileSync(join(data, name, "documents.jsonl"), "utf8").split("\n").filter(Boolean),
}));

const round = (number) => Number(number.toPrecision(3));
const mean = (values) => Math.exp(values.reduce((sum, each) => sum + Math.log(each), 0) / values.length);
const judged = (target, met) => `${target} ${met ? "met" : "MISSED"}`;

async function speed(host, run) {
  const results = [];
  for (const sample of samples) results.push(await run(sample));
  const total = (field) => results.reduce((sum, result) => sum + result[field], 0);
  console.log(`\n${host}: times as fast as the peer, geometric mean over ${samples.length} schemas`);
  console.log(`(on the ${total("agreed")} of ${total("documents")} documents where all verdicts agree)`);
  const rows = ROWS.map(([work, peer, target]) => {
    const ratios = (ours) => results.map(({ times }) => times[`${work} ${peer}`] / times[`${work} ${ours}`]);
    const ratio = mean(ratios("fast"));
    const row = { ratio: round(ratio), target: target ? judged(target, ratio >= target) : "" };
    row["worst schema"] = round(Math.min(...ratios("fast")));
    if (`${work} small` in results[0].times) row["small build"] = round(mean(ratios("small")));
    return [`${WORK[work]} / ${peer}`, row];
  });
  console.table(Object.fromEntries(rows));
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

const kilobytes = (bytes) => round(bytes.length / 1000);

const download = async (contents) => {
  const files = await bundled({ stdin: { contents, resolveDir: here } });
  return Buffer.concat(files.filter(({ path }) => /stdin|chunk/.test(path)).map((file) => file.contents));
};

async function sizes() {
  const rows = {};
  const add = (name, bytes, unit, target) => {
    const row = { raw: kilobytes(bytes), gzip: kilobytes(gzipSync(bytes, { level: 9 })) };
    row.brotli = kilobytes(brotliCompressSync(bytes));
    rows[name] = { ...row, target: target ? judged(`${target} ${unit}`, row[unit] <= target) : "" };
  };
  add("docschema: WebAssembly", readFileSync(join(dist, "validator.wasm")), "brotli", 500);
  add("docschema: JavaScript", await download(`export * from "docschema"`), "gzip", 10);
  add("docschema/fast: WebAssembly", readFileSync(join(dist, "fast.wasm")));
  add("docschema/tools: WebAssembly", readFileSync(join(dist, "tools.wasm")));
  add("Ajv with formats", await download(`export * from "ajv"; export { default } from "ajv-formats"`));
  add("ata, before its generator", await download(`export { Validator } from "ata-validator"`));
  add("cfworker", await download(`export * from "@cfworker/json-schema"`));
  console.log("\nDownload, in KB");
  console.table(rows);
}

function coldStart() {
  const scripts = {
    docschema: `(await (await import("docschema")).compile(schema)).isValid({})`,
    ajv: `new (await import("ajv")).default({ strict: false }).compile(schema)({})`,
    ata: `new (await import("ata-validator")).Validator(schema).isValidObject({})`,
  };
  const times = Object.entries(scripts).map(([name, script]) => {
    const timed = `const schema = { required: ["a"] }, start = performance.now();
      ${script}; console.log(performance.now() - start)`;
    const run = () => execFileSync(process.execPath, ["--input-type=module", "-e", timed], { cwd: here });
    return `${name} ${round(Math.min(...[1, 2, 3].map(() => Number(run()))))}`;
  });
  console.log(`\nFrom import to first verdict in a new Node process, in ms: ${times.join(", ")}`);
}

console.log("Engine memory in MB, after a tenth of the loop and at its end");
for (const [loop, [early, late]] of Object.entries(await memoryUnderLoad(compile, 1_000_000, 10_000))) {
  console.log(`  ${loop}: ${round(early)}, ${round(late)} (${judged("flat", late <= early * 1.1)})`);
}
await speed(`Node ${process.version}`, (sample) => measure({ fast: compile }, sample));
await inChromium();
coldStart();
await sizes();
