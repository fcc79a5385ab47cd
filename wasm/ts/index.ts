// The `docschema` entry.

import { inDraft } from "./drafts.js";
import { ready } from "./engine.js";
import { SchemaError } from "./errors.js";
import { FORM_OPTIONS } from "./form.js";
import { WORDING_OPTIONS, wordingOf } from "./messages.js";
import { checked } from "./options.js";
import { SCHEMA_OPTIONS, settingsOf, sourceOf } from "./source.js";
import type { CompileOptions, LazyValidator, SchemaSource, Validator } from "./types.js";
import { createValidator } from "./validator.js";

export { openBucket } from "./bucket.js";
export { BucketError, DocschemaError, EngineError, InputError, SchemaError } from "./errors.js";
export { Decimal, stringify } from "./json.js";
export type * from "./mapper-types.js";
export type * from "./types.js";

const OPTIONS = { ...FORM_OPTIONS, ...SCHEMA_OPTIONS, ...WORDING_OPTIONS };

/**
 * Compiles a schema; the first call also loads the engine. `Output` is the type of a valid value,
 * and `Input` that of a form's fields.
 */
export async function compile<Output = unknown, Input = Output>(
  schema: SchemaSource,
  options?: CompileOptions | null,
): Promise<Validator<Output, Input>> {
  const chosen = checked(options, OPTIONS);
  const [source, settings] = [sourceOf(schema), settingsOf(chosen)];
  const [wording] = await Promise.all([wordingOf(chosen), ready()]);
  return createValidator(source, settings, wording, chosen.form);
}

/** A validator for the top level of a module: nothing is fetched or compiled until it is used. */
export function lazy<Output = unknown, Input = Output>(
  schema: SchemaSource | (() => SchemaSource | Promise<SchemaSource>),
  options?: CompileOptions | null,
): LazyValidator<Output, Input> {
  const { draft } = checked(options, OPTIONS);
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
    return inDraft(sourceOf(schema).text, draft?.toString(), choice.target);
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
