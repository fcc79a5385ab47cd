// How each kind of fenced block is run or checked. `place` is the folder and environment of its page.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";

export const root = join(import.meta.dirname, "../..");

/** Fenced blocks. After the language, `file=NAME` saves one for later blocks and `from=PATH` marks an excerpt. */
export function blocksOf(page) {
  return [...page.matchAll(/^```(\w*)(?: (file|from)=(\S+))?\n(.*?)^```$/gms)].map((found) => ({
    language: found[1],
    [found[2]]: found[3],
    text: found[4],
    line: page.slice(0, found.index).split("\n").length,
  }));
}

function run(place, command, words, highestStatus = 0) {
  const { status, stdout, stderr } = spawnSync(command, words, { ...place, encoding: "utf8", timeout: 120_000 });
  assert.ok(status !== null && status <= highestStatus, `status ${status} from ${words.at(-1)}\n${stdout}${stderr}`);
  return stdout;
}

/**
 * Status 1 is a finding, which only examples that show one may end with. Without `--norc`, bash may take
 * Node's pipes for a remote login, and then ignores BASH_ENV.
 */
export const shell = (text, place, highestStatus) => run(place, "bash", ["--norc", "-c", text], highestStatus);

/** Each `$ ` command must print what follows it, where `...` stands for anything. */
function transcript(text, place) {
  for (const [, command, shown] of text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
    const pieces = shown.split(/\.\.\.\n?/).map((piece) => piece.replace(/[^\w\s]/g, "\\$&"));
    assert.match(shell(`exec 2>&1; ${command}`, place, 1), new RegExp(`^${pieces.join("[^]*")}$`));
  }
}

/** A statement followed by a comment line that holds an object or list must give that value. */
function script(text, place) {
  const checked = text.replace(/^(.+);\n\/\/ ([{[].*)$/gm, "assert.deepEqual($1, $2);");
  const { code } = transformSync(checked, { loader: "ts", format: "esm" });
  writeFileSync(join(place.cwd, "example.mjs"), code);
  run(place, process.execPath, ["--import", "./given.mjs", "example.mjs"]);
}

/** The lines must stand in this order in an example that the browser tests drive. */
export function excerpt(text, path) {
  const source = readFileSync(join(root, path), "utf8");
  let at = 0;
  for (const line of text.split("\n").map((whole) => whole.trim()).filter((kept) => !kept.startsWith("// …"))) {
    at = source.indexOf(line, at);
    assert.notEqual(at, -1, `${path} lacks: ${line}`);
  }
}

/** Runs the container's script once for each index. */
function indexedJob(text, place) {
  const [, count] = /completions: (\d+)/.exec(text);
  const [, lines] = /- \|\n((?: {14}.*\n)+)/.exec(text);
  for (let index = 0; index < count; index++) shell(`set +e; JOB_COMPLETION_INDEX=${index}\n${lines}`, place);
}

export const LANGUAGES = {
  sh: shell,
  console: transcript,
  js: script,
  ts: script,
  html: (_, place) => run(place, process.execPath, ["--import", "./given.mjs", join(import.meta.dirname, "page.mjs")]),
  json: (text) => text.trim().split(/\n(?=\{)/).forEach((value) => JSON.parse(value)),
  cron: (text, place) => shell(text.split(/\s+/).slice(5).join(" "), place, 1),
  yaml: indexedJob,
};
