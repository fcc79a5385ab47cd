// Prints the size of batches beside JSON and MessagePack, and how fast Chromium decodes them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { encode } from "@msgpack/msgpack";
import { launchChromium } from "../../tests/support/chromium.mjs";
import { serveFolder } from "../../tests/support/static.mjs";
import { triangles } from "../../tests/support/triangles.mjs";

const built = "target/bench/batches";
const sets = { "triangles-50k": JSON.stringify(triangles(50_000)) };
for (const size of ["2k", "5k", "10k", "20k", "200k"]) {
  sets[`flights-${size}`] = readFileSync(`node_modules/vega-datasets/data/flights-${size}.json`, "utf8");
}
const pages = {
  "/index.html": `<script type="module" src="/page.js"></script>`,
  "/page.js": readFileSync(join(import.meta.dirname, "page.mjs")),
  ...Object.fromEntries(Object.entries(sets).map(([name, text]) => [`/${name}`, text])),
};

const tables = { sizes: {}, all: {}, numbers: {}, objects: {} };
const [server, browser] = [await serveFolder(built, { pages }), await launchChromium()];
try {
  const page = await browser.newPage();
  await page.goto(server.url);
  for (const [name, text] of Object.entries(sets)) {
    const { sizes, times } = await page.evaluate((url) => globalThis.measure(url), `/${name}`);
    const { plain, ...others } = { ...sizes, MessagePack: encode(JSON.parse(text)).length };
    tables.sizes[name] = { plain, ...mapValues(others, (size) => `${((100 * size) / plain).toFixed(1)}%`) };
    for (const [work, best] of Object.entries(times)) {
      tables[work][name] = mapValues(best, (ms) => `${ms.toFixed(2)} ms, ${(best.plain / ms).toFixed(1)}x`);
    }
  }
  console.log(`Chromium ${browser.version()}`);
} finally {
  await browser.close();
  server.stop();
}

function mapValues(object, map) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value)]));
}

for (const [table, title] of Object.entries({
  sizes: "Size. Target: bytes at most 35% of plain, and below MessagePack",
  all: "Every field to columns. Targets: bytes 10x, positional 2x",
  numbers: "The numeric fields to columns. Targets: bytes 10x, positional 2x",
  objects: "To objects. loop is JSON.parse of the positional batch and a hand-written loop",
})) {
  console.log(title);
  console.table(tables[table]);
}
const module = readFileSync(join(built, "compact.wasm"));
console.log(`compact.wasm: ${module.length} bytes, ${brotliCompressSync(module).length} with brotli`);
