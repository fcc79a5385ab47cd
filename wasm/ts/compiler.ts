// Compiles schemas in JavaScript, with a module that only `compile` and `lazy` download.

import * as wasm from "#compiler";
import { createValidator } from "#runtime";
import { guarded, ready, send } from "./engine.js";
import { CALL_OPTIONS, checked } from "./options.js";
import { SCHEMA_OPTIONS, settingsOf, sourceOf } from "./source.js";
import type { CompileOptions, Json, SchemaSource, Validator } from "./types.js";

/** @internal */
export const OPTIONS = { form: "boolean or object", ...SCHEMA_OPTIONS, ...CALL_OPTIONS, locale: "string" };

const diagnose = (json: Json) => guarded(() => wasm.checkSyntax(send(json)));

/**
 * Compiles a schema; the first call also loads the compiler. `Output` is the type of a valid value,
 * and `Input` that of a form's fields.
 */
export async function compile<Output = unknown, Input = Output>(
  schema: SchemaSource,
  options?: CompileOptions | null,
): Promise<Validator<Output, Input>> {
  const chosen = checked(options, OPTIONS);
  const [{ text, written }, settings] = [sourceOf(schema), settingsOf(chosen)];
  await ready();
  const [format, words, constants, messages] = guarded(() => wasm.compilePlan(send(text), written, settings, chosen.locale ?? ""));
  return createValidator({ format, words, constants, messages, schema: text, draft: settings.draft }, chosen, diagnose);
}
