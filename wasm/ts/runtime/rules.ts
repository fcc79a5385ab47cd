// Rules that a schema cannot state, such as that two passwords must match.

import { InputError } from "../errors.js";
import { checked } from "../options.js";
import type { Issue, Result, RuleIssue } from "../types.js";

export interface Rule {
  test(value: never): unknown;
  issue: Issue;
}

export function ruleOf(test: Rule["test"], given: Partial<RuleIssue> | string): Rule {
  const issue: Partial<RuleIssue> = typeof given === "string" ? { message: given } : given;
  const { path = [], message } = checked(issue, { path: "string or object", message: "string" });
  if (typeof test !== "function" || !message) throw new InputError("refine takes a function, and { path, message }");
  const segments = typeof path === "string" ? (path.match(/[^.[\]]+/g) ?? []).map((name) => (/^\d+$/.test(name) ? +name : name)) : [...path];
  return { test, issue: { path: segments, keyword: "refine", message } };
}

/** Rules see only a value that the schema accepts. It is a promise if any of them gives one. */
export function applyRules<Output>(result: Result<Output>, rules: Rule[]): Result<Output> | Promise<Result<Output>> {
  if (!result.valid || rules.length === 0) return result;
  const conclude = (answers: unknown[]) => {
    const issues = rules.filter((_, at) => !answers[at]).map(({ issue }) => ({ ...issue, path: [...issue.path] }));
    return { valid: issues.length === 0, value: result.value, issues } as Result<Output>;
  };
  const answers = rules.map(({ test }) => {
    const answer = test(result.value as never);
    // If a later rule throws, nobody will wait for this one.
    if (isPending(answer)) answer.then(undefined, () => {});
    return answer;
  });
  return answers.some(isPending) ? Promise.all(answers).then(conclude) : conclude(answers);
}

export const isPending = (answer: unknown): answer is PromiseLike<unknown> => !!(answer as Partial<PromiseLike<unknown>> | undefined)?.then;

/** A promise would read as true, so a synchronous call must not return one. */
export function settled<T>(answer: T | Promise<T>): T {
  if (!isPending(answer)) return answer;
  (answer as Promise<T>).catch(() => {});
  throw new InputError("a rule is asynchronous: call validateAsync");
}
