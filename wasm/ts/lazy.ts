// Validators that load on first use.

import { inDraft, result, ruleOf, standardResult } from "#runtime";
import { compile, OPTIONS } from "./compiler.js";
import { InputError, SchemaError } from "./errors.js";
import { checked } from "./options.js";
import { sourceOf } from "./source.js";
import type { CompileOptions, Issue, LazyValidator, PlanOptions, RuleIssue, SchemaSource, Validator } from "./types.js";

/** They cannot come with the other messages, whose download is what failed. */
const NOT_LOADED = /* @__PURE__ */ new Map([
  ["en", "The form could not be checked. Check your connection and try again."],
  ["de", "Das Formular konnte nicht geprüft werden. Bitte Verbindung prüfen und erneut versuchen."],
  ["es", "No se pudo comprobar el formulario. Revisa la conexión y vuelve a intentarlo."],
  ["fr", "Le formulaire n’a pas pu être vérifié. Vérifiez votre connexion et réessayez."],
  ["ja", "フォームを確認できませんでした。接続を確認して、もう一度お試しください。"],
  ["pt", "Não foi possível verificar o formulário. Verifique a conexão e tente novamente."],
]);

/** A validator for the top level of a module: nothing is fetched or compiled until it is used. */
export function lazy<Output = unknown, Input = Output>(
  schema: SchemaSource | (() => SchemaSource | Promise<SchemaSource>),
  options?: CompileOptions | null,
): LazyValidator<Output, Input> {
  const { draft, locale = "", messages } = checked(options, OPTIONS);
  const own = messages?.load;
  const message = typeof own === "string" ? own : (NOT_LOADED.get(locale.slice(0, 2).toLowerCase()) ?? NOT_LOADED.get("en")!);
  const issue: Issue = { path: [], keyword: "load", message };

  function loadedBy(prepare: () => Promise<Validator<Output, Input>>): LazyValidator<Output, Input> {
    let loaded: Validator<Output, Input> | undefined;
    let loading: Promise<Validator<Output, Input>> | undefined;
    const load = () =>
      (loading ??= prepare().then(
        (validator) => (loaded = validator),
        (error) => {
          loading = undefined;
          throw error;
        },
      ));
    const validate = async (value: unknown, call?: PlanOptions) => (await load()).validateAsync(value, call);
    // Form libraries swallow a rejection, and the person would see nothing happen.
    const report = (error: unknown) =>
      error instanceof SchemaError || error instanceof InputError ? Promise.reject(error) : standardResult(result<Output>(undefined, [issue]));
    const convert = (choice: { target: string }) => {
      if (loaded) return loaded["~standard"].jsonSchema.output(choice);
      if (typeof schema === "function") throw new SchemaError("the schema is not here yet: await load()");
      return inDraft(sourceOf(schema).text, draft?.toString(), choice.target);
    };
    return {
      load,
      validate,
      refine(test, given: RuleIssue | string) {
        ruleOf(test, given);
        return loadedBy(async () => (await load()).refine(test, given) as Validator<Output, Input>);
      },
      "~standard": {
        version: 1,
        vendor: "docschema",
        validate: (value, call) =>
          loaded?.["~standard"].validate(value, call) ??
          load().then((validator) => validator["~standard"].validate(value, call), report),
        jsonSchema: { input: convert, output: convert },
      },
    };
  }
  return loadedBy(async () => compile<Output, Input>(typeof schema === "function" ? await schema() : schema, options));
}
