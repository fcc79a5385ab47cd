// A compiled schema as users hold it.

import { Compiled } from "#glue";
import { bytesOf, explained, guarded, send } from "./engine.js";
import { hasEntries, readForm, type Submission } from "./form.js";
import { hold } from "./handle.js";
import { encode, parse } from "./json.js";
import { LineReader } from "./lines.js";
import { CALL_OPTIONS, messagesText } from "./messages.js";
import { checked } from "./options.js";
import type { Settings, Source } from "./source.js";
import { standardOf } from "./standard.js";
import type { CallOptions, FormOptions, Issue, Json, Result, Validator } from "./types.js";

const decoder = new TextDecoder();

/** The engine reads the word `NaN` in a live value as something that has no JSON type. */
export const liveText = (value: unknown) => encode(value, () => "NaN");

const overridesOf = (options?: CallOptions) => (options ? messagesText(checked(options, CALL_OPTIONS)) : undefined);

/** The engine must be ready. */
export function createValidator<Output, Input>(
  source: Source,
  settings: Settings,
  wording: string[],
  form: FormOptions["form"],
): Validator<Output, Input> {
  const keepEmpty = typeof form === "object" && checked(form, { keepEmptyStrings: "boolean" }).keepEmptyStrings === true;
  const make = () => new Compiled(send(source.text), source.written, settings, wording);
  // Fetching it may make it anew, which overwrites the input: so fetch it first, then send.
  const compiled = guarded(() => hold(make));

  // These two are the hot path, so they do without the closure that `guarded` takes.
  function accepts(json: Json, live: boolean): boolean {
    try {
      const engine = compiled();
      const length = send(json);
      return engine.accepts(length, live) ?? engine.explain(length, live).length === 0;
    } catch (thrown) {
      throw explained(thrown);
    }
  }

  function explain(json: Json, live: boolean, options: CallOptions | undefined): Issue[] {
    const overrides = overridesOf(options);
    try {
      const engine = compiled();
      const length = send(json);
      return engine.accepts(length, live) ? [] : engine.explain(length, live, overrides);
    } catch (thrown) {
      throw explained(thrown);
    }
  }

  function checkForm(json: Json, entries: boolean, options?: CallOptions): Submission {
    const overrides = overridesOf(options);
    return guarded(() => compiled().checkForm(send(json), entries, keepEmpty, overrides));
  }

  function validate(value: unknown, options?: CallOptions): Result<Output> {
    if (!form && !hasEntries(value)) return result(value, explain(liveText(value), true, options));
    const read = readForm(value, (text, entries) => checkForm(text, entries, options));
    return result(read.value, read.issues);
  }

  function validateJson(json: Json, options?: CallOptions): Result<Output> {
    const { text, issues } = form
      ? checkForm(json, false, options)
      : { issues: explain(json, false, options), text: decoder.decode(bytesOf(json)) };
    return result(parse(text), issues);
  }

  return {
    get schema() {
      return parse<Validator["schema"]>(source.text.trim());
    },
    validate,
    validateJson,
    isValid: (value) => (form || hasEntries(value) ? validate(value).valid : accepts(liveText(value), true)),
    isValidJson: (json) => (form ? validateJson(json).valid : accepts(json, false)),
    validateLines: (lines, options) => new LineReader(compiled, options).readAll(lines),
    validateStream: async (stream, options) => new LineReader(compiled, options).readStream(stream),
    "~standard": standardOf(validate, source.text, settings.draft),
  };
}

export function result<Output>(value: unknown, issues: Issue[]): Result<Output> {
  return { valid: issues.length === 0, value, issues } as Result<Output>;
}
