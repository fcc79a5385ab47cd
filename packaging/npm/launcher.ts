#!/usr/bin/env node
// Runs the program for this platform, and ends as it does.

import { spawn } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { isatty } from "node:tty";
import { fileURLToPath } from "node:url";

const SYSTEMS: Record<string, string> = { darwin: "macos", win32: "windows" };
const COULD_NOT_RUN = 2;

function fail(message: string): never {
  console.error(`error: ${message}`);
  process.exit(COULD_NOT_RUN);
}

const programs = fileURLToPath(new URL("programs", import.meta.url));
const platform = `${SYSTEMS[process.platform] ?? process.platform}-${process.arch}`;
const program = join(programs, platform, process.platform === "win32" ? "docschema.exe" : "docschema");
if (!existsSync(program)) {
  fail(`this copy of docschema-cli has no program for ${platform}, only for ${readdirSync(programs).join(", ")}`);
}

const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error: NodeJS.ErrnoException) => {
  // The file is there, so what is missing is the loader that it names.
  fail(`cannot run ${program}: ${error.code === "ENOENT" ? "it was built for another C library than this system's" : error.message}`);
});
child.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));

// A terminal sends Ctrl-C to the program too, and a second one would stop it without tidying up.
const isInTerminal = [0, 1, 2].some(isatty);
process.on("SIGINT", () => isInTerminal || child.kill("SIGINT"));
for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
