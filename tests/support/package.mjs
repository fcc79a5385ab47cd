// Serves the examples, built with the packed npm package that `cargo xtask test` installs there.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { serveFolder } from "./static.mjs";

const root = join(import.meta.dirname, "../..");
const built = join(root, "target/npm/examples");

/** Each example is at its folder's name, and the bucket form also at `/?server=URL`. */
export function serveExample() {
  const vite = ["node_modules/vite/bin/vite.js", "build", "--logLevel", "error"];
  execFileSync(process.execPath, vite, { cwd: join(root, "examples"), stdio: "inherit" });
  const pages = { "/index.html": readFileSync(join(built, "bucket-form/index.html")) };
  return serveFolder(built, { pages });
}
