// The `docschema/tools` entry: a second module, which compares and infers schemas.

import * as wasm from "#glue";
import { guarded, ready } from "./engine.js";
import { parse } from "./json.js";
import type { Lint, Policy, Report } from "#reports";
import { checked } from "./options.js";
import { SCHEMA_OPTIONS, settingsOf, sourceOf } from "./source.js";
import type { SchemaOptions, SchemaSource } from "./types.js";

export { DocschemaError, EngineError, InputError, SchemaError } from "./errors.js";
/** @internal */
export { generateModule } from "./generate.js";
export * from "./infer.js";
export { deriveLayouts, proposeMigration } from "./evolve.js";
export { Decimal, stringify } from "./json.js";
export type * from "#reports";

export interface ToolOptions extends SchemaOptions {
  /** Whether a bucket's own fields never trip `additionalProperties`. Default: true, as in the CLI. */
  stored?: boolean | undefined;
}

export interface CheckOptions extends ToolOptions {
  /** The directions that `bump` guards. Default: both. */
  policy?: Policy | undefined;
  /** Judge by the strict verdicts instead of the declared ones. */
  strict?: boolean | undefined;
}

/** The report on two sets of schemas, such as two OpenAPI descriptions. */
export interface SetReport {
  schemas: Record<string, Report>;
  added: Record<string, Lint[]>;
  removed: string[];
  bump: Report["bump"];
  verdict: Report["old_in_new"]["verdict"];
}

/**
 * Compares two versions of a schema or, as `check<SetReport>`, of a set of them. The report is the
 * one `docschema check --json` prints.
 */
export async function check<Kind extends Report | SetReport = Report>(
  old: SchemaSource,
  next: SchemaSource,
  options?: CheckOptions | null,
): Promise<Kind> {
  const { policy, strict, ...reading } = checked(options, { ...SCHEMA_OPTIONS, policy: "string", strict: "boolean" });
  const [before, after, settings] = [sourceOf(old), sourceOf(next), toolSettings(reading)];
  return report(() => wasm.check(before, after, settings, { policy, strict }));
}

/** What is suspect in a schema by itself. */
export async function lint(schema: SchemaSource, options?: ToolOptions | null): Promise<Lint[]> {
  const [source, settings] = [sourceOf(schema), toolSettings(checked(options, SCHEMA_OPTIONS))];
  return report(() => wasm.lint(source, settings));
}

const toolSettings = (options: ToolOptions) => settingsOf({ stored: true, ...options });

async function report<T>(call: () => string): Promise<T> {
  await ready();
  return parse(guarded(call));
}
