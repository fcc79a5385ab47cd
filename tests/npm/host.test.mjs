// Where the package asks the host's `RegExp`, it gets the verdicts that the program gives.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compile } from "docschema";
import { launchChromium, openPage } from "../support/chromium.mjs";
import { commandsIn } from "../support/commands.mjs";
import { program } from "../support/server.mjs";
import { serveFolder } from "../support/static.mjs";

const characters = Array.from("aZ0_ -éßΩжאع٣語ひカ한€😀‍́Ⅷ𝒜 ");
const properties = ["L", "Lu", "Letter", "N", "Nd", "P", "M", "Zs", "Script=Han", "sc=Greek", "Cyrillic", "Alphabetic", "Extended_Pictographic"];
const patterns = readFileSync(join(import.meta.dirname, "../../core/tests/validate/patterns.txt"), "utf8").split("\n");
const cases = [
  ...properties.flatMap((name) => [`^\\p{${name}}$`, `^[^\\P{${name}}a]$`]).map((pattern) => [{ pattern }, characters]),
  [{ format: "regex" }, patterns],
];

function refusedByProgram(context, [schema, texts]) {
  const { folder } = commandsIn(context);
  writeFileSync(join(folder, "schema.json"), JSON.stringify({ items: schema }));
  const { stdout } = spawnSync(program, ["validate", "schema.json", "-", "--array", "one-document"], { cwd: folder, input: JSON.stringify(texts), encoding: "utf8" });
  return [...stdout.matchAll(/\/(\d+): Item/g)].map(([, index]) => texts[index]);
}

async function refusedByPackage([schema, texts], compileHere = globalThis.docschema.compile) {
  const { isValid } = await compileHere(schema);
  return texts.filter((text) => !isValid(text));
}

test("Unicode properties and the format regex, in Node and in Chromium", async (context) => {
  const pages = { "/index.html": `<script src="dist/esm/script.js"></script>` };
  const [site, browser] = await Promise.all([serveFolder(join(import.meta.dirname, "node_modules/docschema"), { pages }), launchChromium()]);
  context.after(() => Promise.all([site.stop(), browser.close()]));
  const { page } = await openPage(browser);
  await page.goto(site.url);
  for (const each of cases) {
    const expected = refusedByProgram(context, each);
    assert.ok(expected.length > 0 && expected.length < each[1].length, JSON.stringify(each[0]));
    assert.deepEqual(await refusedByPackage(each, compile), expected);
    assert.deepEqual(await page.evaluate(refusedByPackage, each), expected);
  }
});
