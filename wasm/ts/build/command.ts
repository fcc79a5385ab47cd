#!/usr/bin/env node
// `npx docschema`. With this package alone it can only compile. The package `docschema-cli` has a command of the same
// name, and a package manager links either one, so where both are installed this hands over to that.

import { createRequire } from "node:module";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { generate } from "./generate.js";

const USAGE = `Usage: docschema compile SCHEMA... --out FOLDER [--form] [--locale LANGUAGE] [--draft DRAFT] [--no-formats]

Writes NAME.js, a ready validator, and NAME.d.ts for each schema file.
The other commands, and compiling a bucket's schemas, need the docschema program:
install the package docschema-cli beside this one.`;

const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;

async function compile(): Promise<void> {
  const options = { out: text, form: flag, locale: text, draft: text, "no-formats": flag, help: { ...flag, short: "h" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [[command, ...schemas], { out, form, locale, draft }] = [positionals, values];
  if (values.help) console.log(USAGE);
  else if (command !== "compile" || schemas.length === 0 || out === undefined) throw new Error(USAGE);
  else {
    const reporter = { read() {}, warn: (message: string) => console.error(message) };
    const modules = await generate({ schemas, out, form, locale, draft, formats: !values["no-formats"] }, reporter);
    for (const path of modules) console.log(`Wrote ${path}`);
  }
}

function findLauncher(): string | undefined {
  try {
    return createRequire(import.meta.url).resolve("docschema-cli");
  } catch {
    return undefined;
  }
}

try {
  const launcher = findLauncher();
  await (launcher === undefined ? compile() : import(pathToFileURL(launcher).href));
} catch (error) {
  const { message } = error as Error;
  console.error(message === USAGE ? message : `error: ${message}`);
  process.exitCode = 2;
}
