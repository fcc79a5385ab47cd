// Real database clients, and `docschema` beside them on a server that lasts as long as one test file.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { program } from "./server.mjs";

/** Loads a package that tests/npm installs. */
export const client = createRequire(new URL("../npm/package.json", import.meta.url));

/** `start` is from databases.mjs, and `locate` gives the store's URL. `docschema` runs a command that must end with `status`. */
export async function beside(start, locate) {
  const folder = mkdtempSync(join(tmpdir(), "docschema-client-"));
  const database = await start(join(folder, "data"));
  after(() => {
    database.stop();
    rmSync(folder, { recursive: true, maxRetries: 5 });
  });
  const store = locate(database);
  function docschema(line, { status = 0, input } = {}) {
    const env = { ...process.env, DOCSCHEMA_STORE: store };
    const ran = spawnSync(program, line.split(" "), { cwd: folder, env, input: JSON.stringify(input), encoding: "utf8" });
    assert.equal(ran.status, status, `${line}: ${ran.stdout}${ran.stderr}`);
    return line.includes("--json") ? JSON.parse(ran.stdout) : ran.stdout;
  }
  return { ...database, store, docschema };
}
