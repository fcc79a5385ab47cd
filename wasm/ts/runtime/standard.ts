// Standard Schema v1 and its JSON Schema companion.

import type { CallOptions, Issue, Messages, Plan, Result, Standard, StandardResult } from "../types.js";
import { inDraft } from "./drafts.js";
import { isPending } from "./rules.js";

export function standardOf<Output, Input>(
  validate: (value: unknown, options?: CallOptions) => Result<Output> | Promise<Result<Output>>,
  { schema, draft }: Plan,
): Standard<Output, Input, StandardResult<Output> | Promise<StandardResult<Output>>> {
  const convert = ({ target }: { target: string }) => inDraft(schema, draft, target);
  return {
    version: 1,
    vendor: "docschema",
    validate(input, options) {
      const answer = validate(input, { messages: options?.libraryOptions?.messages as Messages });
      return isPending(answer) ? (answer as Promise<Result<Output>>).then(standardResult) : standardResult(answer);
    },
    jsonSchema: { input: convert, output: convert },
  };
}

export function standardResult<Output>({ valid, value, issues }: Result<Output>): StandardResult<Output> {
  return valid ? { value } : { issues: blocking(issues) };
}

/**
 * react-hook-form discards issues on the form as a whole and on names such as `constructor`, and
 * submits `{}` if no other is left. One is then repeated at a path it keeps.
 */
function blocking(issues: Issue[]): Issue[] {
  const [first] = issues;
  return !first || issues.some(isKept) ? issues : [...issues, { ...first, path: ["$form"] }];
}

function isKept({ path }: Issue): boolean {
  return path.length > 0 && path[0] !== "root" && path.every((name) => isPlainName(`${name}`));
}

const isPlainName = (name: string) => /^[\w$-]+$/.test(name) && !(name in {}) && name !== "prototype";
