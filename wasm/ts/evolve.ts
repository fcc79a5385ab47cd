// The part of `docschema/tools` that makes layouts and migrations from schemas.

import * as wasm from "#glue";
import { guarded, ready } from "./engine.js";
import { parse } from "./json.js";
import type { LayoutDefinition, Proposal } from "#reports";
import { checked } from "./options.js";
import { SCHEMA_OPTIONS, settingsOf, sourceOf } from "./source.js";
import type { SchemaOptions, SchemaSource } from "./types.js";

/** The layout `NAME/v1` for a schema's documents, and one for each object it declares inside. */
export async function deriveLayouts(
  name: string,
  schema: SchemaSource,
  options?: SchemaOptions | null,
): Promise<Record<string, LayoutDefinition>> {
  const [source, settings] = [sourceOf(schema), settingsOf(checked(options, SCHEMA_OPTIONS))];
  await ready();
  return parse(guarded(() => wasm.deriveLayouts(`${name}`, source, settings)));
}

/** The steps that would take a document of `old` to `next`, as far as their changes tell. */
export async function proposeMigration(
  old: SchemaSource,
  next: SchemaSource,
  options?: SchemaOptions | null,
): Promise<Proposal> {
  const [before, after, settings] = [sourceOf(old), sourceOf(next), settingsOf(checked(options, SCHEMA_OPTIONS))];
  await ready();
  return parse(guarded(() => wasm.proposeMigration(before, after, settings)));
}
