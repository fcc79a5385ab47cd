// A folder outside the checkout, on a machine that seems to have no Rust.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";

export const root = join(import.meta.dirname, "../..");
const dist = process.env.DOCSCHEMA_DIST ?? join(root, "target/dist");
const TOOLS = "bash cat cp curl git grep gzip mktemp node npm npx sed sh sha256sum shasum tar tr".split(" ");

/** The path of the one file from `cargo xtask dist` that `pattern` matches. */
export function built(pattern) {
  const names = readdirSync(dist).filter((name) => pattern.test(name));
  assert.equal(names.length, 1, `${pattern} in ${dist}`);
  return join(dist, names[0]);
}

export const archive = built(/\.tar\.gz$/);

/** `bin` is the whole `PATH`. `run` gives the status and the output, and `ok` the output of a success. */
export function machine(context) {
  const home = mkdtempSync(join(tmpdir(), "docschema-install-"));
  context.after(() => rmSync(home, { recursive: true }));
  const [bin, folder] = ["bin", "a project"].map((name) => join(home, name));
  for (const path of [bin, folder]) mkdirSync(path);
  for (const tool of TOOLS) {
    const paths = [dirname(process.execPath), ...process.env.PATH.split(delimiter)].map((path) => join(path, tool));
    if (paths.some(existsSync)) symlinkSync(paths.find(existsSync), join(bin, tool));
  }
  const env = { HOME: home, PATH: bin, npm_config_offline: "true", npm_config_update_notifier: "false" };
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");

  const start = ([command, ...words], options = {}) =>
    spawn(command, words, { cwd: folder, stdio: ["ignore", "pipe", "pipe"], ...options, env: { ...env, ...options.env } });
  async function run(words, options) {
    const child = start(words, options);
    const [out, error, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { status, out, all: out + error };
  }
  async function ok(words, options) {
    const { status, out, all } = await run(words, options);
    assert.equal(status, 0, `${words.join(" ")}\n${all}`);
    return out;
  }
  const write = (name, value) => writeFileSync(join(folder, name), typeof value === "string" ? value : JSON.stringify(value));
  return { home, bin, folder, start, run, ok, write };
}

export const person = (age) => ({ type: "object", properties: { name: { type: "string" }, age } });
export const PEOPLE = '{"name": "a", "age": 30}\n{"name": "b", "age": 12}\n';
