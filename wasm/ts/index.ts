// The `docschema` entry.

import { inDraft } from "./drafts.js";
import { ready } from "./engine.js";
import { SchemaError } from "./errors.js";
import { wordingOf } from "./messages.js";
import { settingsOf, sourceOf } from "./source.js";
import type { CompileOptions, LazyValidator, SchemaSource, Validator } from "./types.js";
import { createValidator } from "./validator.js";

export { openBucket } from "./bucket.js";
export { BucketError, DocschemaError, EngineError, InputError, SchemaError } from "./errors.js";
export { Decimal, stringify } from "./json.js";
export type * from "./mapper.js";
export type * from "./types.js";

/**
 * Compiles a schema; the first call also loads the engine. `Output` is the type of a valid value,
 * and `Input` that of a form's fields.
 */
export async function compile<Output = unknown, Input = Output>(
  schema: SchemaSource,
  options: CompileOptions = {},
): Promise<Validator<Output, Input>> {
  const [source, settings, form] = [sourceOf(schema), settingsOf(options), options.form];
  const [wording] = await Promise.all([wordingOf(options), ready()]);
  return createValidator(source, settings, wording, form);
}

/** A validator for the top level of a module: nothing is fetched or compiled until it is used. */
export function lazy<Output = unknown, Input = Output>(
  schema: SchemaSource | (() => SchemaSource | Promise<SchemaSource>),
  options: CompileOptions = {},
): LazyValidator<Output, Input> {
  let loaded: Validator<Output, Input> | undefined;
  let loading: Promise<Validator<Output, Input>> | undefined;
  const prepare = async () =>
    (loaded = await compile<Output, Input>(typeof schema === "function" ? await schema() : schema, options));
  const load = () =>
    (loading ??= prepare().catch((error) => {
      loading = undefined;
      throw error;
    }));
  const convert = (choice: { target: string }) => {
    if (loaded) return loaded["~standard"].jsonSchema.output(choice);
    if (typeof schema === "function") throw new SchemaError("the schema is not here yet: await load()");
    return inDraft(sourceOf(schema).text, options.draft, choice.target);
  };
  return {
    load,
    validate: async (value, call) => (await load()).validate(value, call),
    "~standard": {
      version: 1,
      vendor: "docschema",
      validate: (value, call) =>
        loaded?.["~standard"].validate(value, call) ??
        load().then((validator) => validator["~standard"].validate(value, call)),
      jsonSchema: { input: convert, output: convert },
    },
  };
}
