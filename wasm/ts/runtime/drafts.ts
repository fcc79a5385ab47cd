// Labels a schema as another draft, when nothing in it would change its meaning.

import { SchemaError } from "../errors.js";
import { parse } from "../json.js";

type Schema = Record<string, unknown>;

const DRAFTS = ["draft-04", "draft-06", "draft-07", "draft-2019-09", "draft-2020-12"];

/** For each draft, the keywords that mean something else in the draft before it. */
const CHANGED = [
  /^$/,
  /^(\$?id|const|contains|propertyNames|exclusiveM..imum)$/,
  /^if$/,
  /^(dependen(cies|tRequired|tSchemas)|unevaluated\w+|m..Contains|\$anchor|\$recursiveRef|\$ref with siblings)$/,
  /^(prefixItems|additionalItems|items as a list|unevaluatedItems|\$(recursive|dynamic)(Ref|Anchor))$/,
];
const SCHEMA_MAPS = /^(properties|patternProperties|definitions|\$defs|dependentSchemas)$/;
const DATA = /^(const|enum|default|examples)$/;
const HARMLESS_SIBLINGS = /^(\$ref|\$schema|\$comment|\$defs|definitions|title|description|x-.*)$/;

export function inDraft(text: string, fallback: string | undefined, target: string): Schema {
  const value = parse<Schema | boolean>(text.trim());
  const schema: Schema = value === true ? {} : value || { not: {} };
  const own = `${schema.$schema ?? fallback ?? "2020-12"}`.replace(/^\d$/, "draft-0$&");
  const from = DRAFTS.findIndex((draft) => own.includes(draft.replace("draft-20", "20")));
  const to = DRAFTS.indexOf(target);
  const refuse = (cause: string) => new SchemaError(`cannot give the schema as ${target}: ${cause}`);
  if (to < 0 || from < 0) throw refuse(`only ${DRAFTS.join(", ")} are known`);

  const crossed = CHANGED.slice(Math.min(from, to) + 1, Math.max(from, to) + 1);
  for (const keyword of keywordsOf(schema)) {
    if (crossed.some((changed) => changed.test(keyword))) throw refuse(`${keyword} differs there`);
  }
  const year = target.replace("-", "/");
  const $schema =
    to < 3 ? `http://json-schema.org/${target}/schema#` : `https://json-schema.org/${year}/schema`;
  return { ...schema, $schema };
}

function* keywordsOf(schema: unknown): Iterable<string> {
  if (typeof schema !== "object" || schema === null) return;
  for (const [name, value] of Object.entries(schema)) {
    yield name;
    if (name === "items" && Array.isArray(value)) yield "items as a list";
    if ("$ref" in schema && !HARMLESS_SIBLINGS.test(name)) yield "$ref with siblings";
    if (!DATA.test(name)) yield* keywordsOf(SCHEMA_MAPS.test(name) ? Object.values(value ?? {}) : value);
  }
}
