// A plan as users hold it.

import { bytesOf } from "../bytes.js";
import { InputError } from "../errors.js";
import { encode, parse } from "../json.js";
import { checked, messagesText } from "../options.js";
import type { FormOptions, FormReading, Issue, Json, Plan, PlanOptions, Result, Validator } from "../types.js";
import { CONFLICT, ENTRIES, FORM, KEEP_EMPTY_STRINGS, LIVE, LONG_NAME, MALFORMED, programOf, TOO_DEEP, VALID } from "./engine.js";
import { hasEntries, readForm } from "./form.js";
import { readLines, readStream } from "./lines.js";
import { applyRules, type Rule, ruleOf, settled } from "./rules.js";
import { standardOf } from "./standard.js";

const decoder = /* @__PURE__ */ new TextDecoder();

/** The engine reads the word `NaN` in a live value as something that has no JSON type. */
const asNaN = () => "NaN";

/** @internal Throws for text that is not JSON, with more about its cause than the runtime knows. */
export type Diagnose = (json: Json) => void;

const PLAN_OPTIONS = { form: "boolean or object", messages: "object" };

/** How one call words its issues and, for a form, reads its fields. */
type Call = [messages: string, reading?: FormReading | undefined];

/** A validator that runs a plan: `docschema compile` writes modules that call this. */
export function fromPlan<Output = unknown, Input = Output>(plan: Plan, options?: PlanOptions): Validator<Output, Input> {
  return createValidator(plan, checked(options, PLAN_OPTIONS));
}

/** @internal */
export function createValidator<Output, Input>(plan: Plan, options: PlanOptions, diagnose?: Diagnose): Validator<Output, Input> {
  const form = readingOf(options.form);
  const program = programOf(plan, messagesText(options));

  function callOf(given?: PlanOptions): Call {
    if (!given) return ["", form];
    const chosen = checked(given, PLAN_OPTIONS);
    return [messagesText(chosen), chosen.form === undefined ? form : readingOf(chosen.form, form)];
  }

  /** The issues, and for a form the text of the document that it stands for. */
  function explain(json: Json, mode: number, [messages, reading]: Call): [Issue[], string] {
    const kept = reading?.keepEmptyStrings ? KEEP_EMPTY_STRINGS : 0;
    const [outcome, first = "", text = ""] = program.explain(json, mode | kept, messages, reading?.timeZone);
    if (outcome >= MALFORMED) throw refusal(json, outcome, +first, diagnose);
    const rows: [string, string, ...Issue["path"]][] = JSON.parse(`[${first}]`);
    return [rows.map(([keyword, message, ...path]) => ({ path, keyword, message })), text];
  }

  const issuesOf = (json: Json, mode: number, messages: string) =>
    program.accepts(json, mode) === VALID ? [] : explain(json, mode, [messages])[0];

  function accepts(json: Json, mode: number): boolean {
    const outcome = program.accepts(json, mode);
    if (outcome >= MALFORMED) explain(json, mode, [""]);
    return outcome === VALID;
  }

  function check(value: unknown, given?: PlanOptions): Result<Output> {
    const call = callOf(given);
    if (!call[1] && !hasEntries(value)) return result(value, issuesOf(encode(value, asNaN), LIVE, call[0]));
    return result(...readForm(value, (text, entries) => explain(text, FORM | LIVE | (entries ? ENTRIES : 0), call)));
  }

  function checkJson(json: Json, given?: PlanOptions): Result<Output> {
    const call = callOf(given);
    const [issues, text] = call[1] ? explain(json, FORM | LIVE, call) : [issuesOf(json, 0, call[0]), decoder.decode(bytesOf(json))];
    return result(parse(text), issues);
  }

  function withRules(rules: Rule[]): Validator<Output, Input> {
    const refined = (value: unknown, call?: PlanOptions) => applyRules(check(value, call), rules);
    const validate = (value: unknown, call?: PlanOptions) => settled(refined(value, call));
    const validateJson = (json: Json, call?: PlanOptions) => settled(applyRules(checkJson(json, call), rules));
    const checkLine = (line: Uint8Array, messages: string) => {
      const issues = issuesOf(line, 0, messages);
      return rules.length > 0 ? settled(applyRules(result(parse(decoder.decode(line)), issues), rules)).issues : issues;
    };
    const isPlain = !form && rules.length === 0;
    return {
      get schema() {
        return parse<Validator["schema"]>(plan.schema.trim());
      },
      validate,
      validateAsync: async (value, call) => refined(value, call),
      validateJson,
      isValid: (value) => (isPlain && !hasEntries(value) ? accepts(encode(value, asNaN), LIVE) : validate(value).valid),
      isValidJson: (json) => (isPlain ? accepts(json, 0) : validateJson(json).valid),
      validateLines: (lines, chosen) => readLines(checkLine, lines, chosen),
      validateStream: (stream, chosen) => readStream(checkLine, stream, chosen),
      refine: (test: Rule["test"], issue: object) => withRules([...rules, ruleOf(test, issue)]),
      "~standard": standardOf(refined, plan),
    } as Validator<Output, Input>;
  }
  return withRules([]);
}

/** The option `form` laid over `earlier`, or nothing if values are not a form's. */
function readingOf(form: FormOptions["form"], earlier?: FormReading): FormReading | undefined {
  if (!form) return undefined;
  const given = checked<FormReading>(form === true ? {} : form, { keepEmptyStrings: "boolean", timeZone: "string" });
  const { timeZone } = given;
  try {
    if (timeZone !== undefined) new Date().toLocaleString("en", { timeZone });
  } catch {
    throw new InputError(`"${timeZone}" is not a time zone such as Europe/Berlin`);
  }
  return { ...earlier, ...given };
}

/** @internal */
export function result<Output>(value: unknown, issues: Issue[]): Result<Output> {
  return { valid: issues.length === 0, value, issues } as Result<Output>;
}

/** `number` is an offset in the text, or the index of a form's entry. */
function refusal(json: Json, outcome: number, number: number, diagnose?: Diagnose): InputError {
  if (outcome <= TOO_DEEP) {
    diagnose?.(json);
    const bytes = bytesOf(json);
    const lines = decoder.decode(bytes.subarray(0, number + (bytes[0] === 0xef ? 3 : 0))).split("\n");
    const [line, column] = [lines.length, Array.from(lines.pop()!).length + 1];
    const cause = outcome === MALFORMED ? "not well-formed JSON" : "nested more than 127 levels deep";
    return Object.assign(new InputError(`line ${line}, column ${column}: ${cause}`), { line, column });
  }
  if (outcome > LONG_NAME) return new InputError("the form is nested too deeply");
  const cause = outcome === CONFLICT ? "uses as a group what another input uses as a value" : "has more than 32 parts";
  return new InputError(`the input name "${JSON.parse(json as string)[number][0]}" ${cause}`);
}
