// Runs the examples of each page in order, in a folder that `given/PAGE.sh` prepares. Scripts also see `given/PAGE.mjs`.
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { after, test } from "node:test";
import { VEGA } from "../support/commands.mjs";
import { startCouchdb, startMongodb } from "../support/databases.mjs";
import { freePort } from "../support/ports.mjs";
import { program } from "../support/server.mjs";
import { blocksOf, excerpt, LANGUAGES, root, shell } from "./blocks.mjs";

const inDocs = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
const pages = ["README.md", "wasm/README.md", ...inDocs.map((name) => `docs/${name}`)];

const scratch = mkdtempSync(join(tmpdir(), "docschema-docs-"));
const [couchdb, mongodb] = await Promise.all([startCouchdb(join(scratch, "couchdb")), startMongodb(join(scratch, "mongodb"))]);
after(() => {
  for (const database of [couchdb, mongodb]) database.stop();
  rmSync(scratch, { recursive: true, maxRetries: 5 });
});

/** Points an example at the test's own servers and folder. */
const relocated = (text, address) =>
  text
    .replace(/(127\.0\.0\.1|localhost|0\.0\.0\.0):8080/g, address)
    .replaceAll("https://schemas.example.com", `http://${address}`)
    .replaceAll("mongodb://localhost", `mongodb://${mongodb.host}`)
    .replaceAll("db.example.com", couchdb.host)
    .replace(/(?<=[ "])\/(var\/lib\/audit|reports)\b/g, ".");

/** Diagrams and output have no language to run; builds and installs are what runs this test. Cargo runs the Rust. */
const isExample = ({ language, text }) => !["", "text", "rust"].includes(language) && !/^\s*(cargo|npm|pip|uvx) /m.test(text);

const readIfThere = (path) => (existsSync(path) ? readFileSync(path, "utf8") : "");

for (const page of pages) {
  const blocks = blocksOf(readFileSync(join(root, page), "utf8")).filter(isExample);
  if (blocks.length === 0) continue;
  test(`the examples in ${page} work`, async (context) => {
    const [cwd, address] = [mkdtempSync(join(scratch, "page-")), `127.0.0.1:${await freePort()}`];
    const env = { ...process.env, BASH_ENV: join(import.meta.dirname, "shell.sh"), DOCSCHEMA: program, ADDRESS: address, VEGA };
    const place = { cwd, env };
    const given = (extension) => relocated(readIfThere(join(import.meta.dirname, "given", basename(page, "md") + extension)), address);
    context.after(() => readIfThere(join(cwd, "servers")).match(/\d+/g)?.forEach((id) => process.kill(Number(id))));

    symlinkSync(join(root, "tests/npm/node_modules"), join(cwd, "node_modules"));
    writeFileSync(join(cwd, "given.mjs"), `globalThis.assert = (await import("node:assert/strict")).default;\n${given("mjs")}`);
    for (const { file, text } of blocks) if (file) writeFileSync(join(cwd, file), relocated(text, address));
    // What the set-up exports holds for the examples too.
    const exported = shell(`{\n${given("sh")}\n:; } >&2; env`, place).matchAll(/^(DOCSCHEMA_\w+)=(.*)$/gm);
    for (const [, name, value] of exported) env[name] = value;

    // A YAML file is only input for the examples after it.
    for (const { language, from, text, line } of blocks.filter((block) => !(block.file && block.language === "yaml"))) {
      await context.test(`line ${line}`, () => void (from ? excerpt(text, from) : LANGUAGES[language](relocated(text, address), place)));
    }
  });
}

const anchor = (heading) => heading.toLowerCase().replace(/[^\w -]/g, "").trim().replaceAll(" ", "-");

test("every link leads to a file, and to a heading in it", () => {
  const broken = pages.flatMap((page) =>
    [...readFileSync(join(root, page), "utf8").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, path, fragment]) => {
        const target = join(root, dirname(page), path || basename(page));
        return !existsSync(target) || (fragment && !readFileSync(target, "utf8").match(/^#+ .*/gm).map(anchor).includes(fragment));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});
