// Schemas and their options in the shape the engine reads. Later changes to them have no effect.

import { InputError, SchemaError } from "./errors.js";
import { stringify } from "./json.js";
import { kindOf } from "./options.js";
import type { SchemaOptions, SchemaSource } from "./types.js";

export interface Source {
  text: string;
  written: boolean;
}

export interface Settings extends Omit<SchemaOptions, "draft" | "schemas"> {
  draft?: string | undefined;
  schemas: [name: string, text: string][];
}

export const SCHEMA_OPTIONS = { formats: "boolean", draft: "string or number", schemas: "object", stored: "boolean" };

export function sourceOf(schema: SchemaSource): Source {
  if (typeof schema === "string") return { text: schema, written: true };
  // Read as a schema, a module would have only the annotation `default`, and accept everything.
  if (kindOf(schema) === "Module" && "default" in Object(schema)) {
    return sourceOf((schema as { default: SchemaSource }).default);
  }
  // The JSON of a promise or a response is `{}`, which would accept everything.
  if (!["Object", "Boolean"].includes(kindOf(schema))) {
    throw new SchemaError(`a schema is a plain object or JSON text, not ${kindOf(schema)}`);
  }
  try {
    return { text: stringify(schema), written: false };
  } catch (error) {
    throw error instanceof InputError ? new SchemaError(error.message) : error;
  }
}

export function settingsOf({ formats, draft, stored, schemas = {} }: SchemaOptions): Settings {
  const texts = Object.entries(schemas).map(([name, each]) => [name, sourceOf(each).text]);
  return { formats, draft: draft?.toString(), stored, schemas: texts as Settings["schemas"] };
}
