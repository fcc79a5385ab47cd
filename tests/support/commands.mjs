// Runs `docschema` commands in a folder that lasts as long as one test.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { program } from "./server.mjs";

export const VEGA = join(import.meta.dirname, "../../node_modules/vega-datasets/data");

/** `run` and `pipe` give the output, and throw unless the command succeeds. */
export function commandsIn(context, parent = tmpdir()) {
  const folder = mkdtempSync(join(parent, "docschema-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const pipe = (input, ...words) =>
    execFileSync(program, words, { cwd: folder, input, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
  return { folder, pipe, run: (...words) => pipe("", ...words) };
}
