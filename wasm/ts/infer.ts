// Schemas from documents.

import * as wasm from "#glue";
import { guarded, ready } from "./engine.js";
import { InputError } from "./errors.js";
import { parse, stringify } from "./json.js";
import { checked } from "./options.js";

export interface InferOptions {
  /** The top-level field that tells kinds apart, or `null` for none. Default: `docType`. */
  kindField?: string | null | undefined;
  /** Whether a few often repeated words become an `enum`. Default: true. */
  enums?: boolean | undefined;
}

export type InferredSchema = { [keyword: string]: unknown };

export interface InferredField {
  /** Such as `address.city`, `tags[]` for a list's items, or `stock.*` for a map's values. */
  path: string;
  count: number;
  nulls: number;
  /** The share of the enclosing objects that have it, from 0 to 1. */
  presence: number;
  types: string[];
  samples: unknown[];
}

export interface Survey {
  documents: number;
  /** Accepts the documents of every kind. */
  schema: InferredSchema;
  kind_field: string | null;
  kinds: { kind: string | null; documents: number; schema: InferredSchema; fields: InferredField[] }[];
}

/** A schema that accepts all of `documents`. It is the one `docschema infer` prints. */
export async function infer(documents: Iterable<unknown>, options?: InferOptions | null): Promise<InferredSchema> {
  return (await survey(documents, options)).schema;
}

/** Like `infer`, with a schema for each kind and what was seen in each field. */
export async function survey(documents: Iterable<unknown>, options?: InferOptions | null): Promise<Survey> {
  if (typeof documents !== "object" || !(Symbol.iterator in Object(documents))) {
    throw new InputError("expected a list of documents");
  }
  const lines = Array.from(documents, stringify).join("\n");
  const { kindField = options?.kindField === null ? null : "docType", enums = true } = checked(options, {
    kindField: "string",
    enums: "boolean",
  });
  await ready();
  return parse(guarded(() => wasm.infer(lines, { kindField, enums })));
}
