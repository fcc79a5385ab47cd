// Standard Schema v1 and its JSON Schema companion.

import { inDraft } from "./drafts.js";
import type { CallOptions, Issue, Messages, Result, Standard, StandardResult } from "./types.js";

export function standardOf<Output, Input>(
  validate: (value: unknown, options?: CallOptions) => Result<Output>,
  schemaText: string,
  draft: string | undefined,
): Standard<Output, Input, StandardResult<Output>> {
  const convert = ({ target }: { target: string }) => inDraft(schemaText, draft, target);
  return {
    version: 1,
    vendor: "docschema",
    validate(input, options) {
      const { valid, value, issues } = validate(input, { messages: options?.libraryOptions?.messages as Messages });
      return valid ? { value } : { issues: blocking(issues) };
    },
    jsonSchema: { input: convert, output: convert },
  };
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
