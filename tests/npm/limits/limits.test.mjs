// Each limit holds natively and in WebAssembly, in a process with little memory and time.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { commandsIn } from "../../support/commands.mjs";
import { program } from "../../support/server.mjs";
import { cases } from "./cases.mjs";

// Seconds of processor time, which other work on the machine does not use up, and KiB of memory.
const CAPS = `ulimit -t 60 && ulimit -d ${2 * 2 ** 20}`;

function capped(context, files = () => ({}), script, ...words) {
  const { folder } = commandsIn(context);
  for (const [name, content] of Object.entries(files())) {
    const isText = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(folder, name), isText ? content : JSON.stringify(content));
  }
  return spawnSync("sh", ["-c", `${CAPS} && ${script}`, ...words], { cwd: folder, encoding: "utf8", maxBuffer: 2 ** 26 });
}

for (const [name, { files, command, call, expected }] of Object.entries(cases)) {
  if (command) {
    test(`${name}, natively`, (context) => {
      const script = command.replaceAll(/^|&& /g, '$&"$0" ');
      const { status, signal, stdout, stderr } = capped(context, files, script, program);
      assert.ok([0, 1, 2, 3].includes(status), `${signal ?? status} ${stderr}`);
      assert.match(stdout + stderr, expected);
    });
  }
  if (call) {
    test(`${name}, in WebAssembly`, (context) => {
      const script = join(import.meta.dirname, "call.mjs");
      const { status, signal, stdout, stderr } = capped(context, files, '"$0" "$@"', process.execPath, script, name);
      assert.equal(status, 0, `${signal ?? status} ${stderr}`);
      for (const line of stdout.trimEnd().split("\n")) assert.match(line, expected);
    });
  }
}
