// The main paths through the editor once more, on the other stores and in the other browser.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

/** The start of each test's name, by file. */
const PATHS = {
  buckets: ["a bucket of untagged documents is surveyed and adopted"],
  migrating: ["untagged documents are migrated"],
  publishing: ["a breaking change is published with a migration", "a version published meanwhile is merged"],
  saving: ["a document that changed meanwhile is merged"],
};

/** One process runs them all, so that the browser and the database start once. */
function runWith(variables) {
  const names = Object.values(PATHS).flat();
  const script = Object.keys(PATHS).map((file) => `import "./${file}.test.mjs";`);
  const only = names.map((name) => `--test-name-pattern=^${name}`);
  const words = [...only, "--test-reporter=tap", "--input-type=module", "--eval", script.join("")];
  const { NODE_TEST_CONTEXT: _, ...env } = { ...process.env, ...variables };
  const { status, stdout, stderr } = spawnSync(process.execPath, words, { cwd: import.meta.dirname, env, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, new RegExp(`^# pass ${names.length}$`, "m"));
}

test("the main paths work on MongoDB", () => runWith({ TEST_STORE: "mongodb" }));

const inFirefox = process.env.FIREFOX ? { TEST_BROWSER: "firefox" } : {};
test(`the main paths work on CouchDB, in ${inFirefox.TEST_BROWSER ?? "chromium, as Firefox is not installed"}`, () =>
  runWith({ TEST_STORE: "couchdb", ...inFirefox }));
