// Runs inside CouchDB on every write: picks the document's rule and validates it.

import { type Schema, validate } from "@cfworker/json-schema";

type Document = Record<string, unknown>;

interface Rule {
  name: string;
  versions: unknown[];
  current: boolean;
  hidden: string[];
  needsExactIntegers: boolean;
  schema: Schema;
  definitions: Record<string, Schema>;
}

interface Bucket {
  probe: string;
  reserved: string;
  kindField: string;
  kinds: [kind: string, schema: string][];
  rules: Rule[];
}

/** Why the document may not be written, if there is a reason. */
export function fault(document: Document, bucket: Bucket): string | undefined {
  if (document._id === bucket.probe && !document._deleted) {
    const { valid } = validate("a", { pattern: "^\\u{62}" }, "7", {});
    return valid ? undefined : "the validator works";
  }
  const rule = isData(document, bucket) ? ruleFor(document, bucket) : undefined;
  if (rule === undefined) return undefined;
  const { valid, errors } = validate(visible(document, rule), rule.schema, "7", rule.definitions);
  if (valid || (rule.needsExactIntegers && hasRoundedInteger(document))) return undefined;
  // Errors come outermost first, and the innermost says most.
  const cause = errors
    .filter(({ keyword }) => keyword !== "false")
    .reduce((best, next) => (next.instanceLocation.length >= best.instanceLocation.length ? next : best));
  return `the document does not match ${rule.name} at ${cause.instanceLocation}: ${cause.error}`;
}

function isData(document: Document, bucket: Bucket): boolean {
  const compact = "~" in document || (typeof document.datatype === "string" && "data" in document);
  return !document._deleted && !compact && !new RegExp(bucket.reserved).test(String(document._id));
}

function ruleFor(document: Document, { kinds, kindField, rules }: Bucket): Rule | undefined {
  const { docSchema: named, docSchemaVersion: version } = document;
  const name = named === undefined ? kinds.find(([kind]) => kind === document[kindField])?.[1] : named;
  const covers = (rule: Rule) => (version === undefined ? rule.current : rule.versions.includes(version));
  return rules.find((rule) => rule.name === name && covers(rule));
}

/** The document as it will be read back, without the fields that the schema does not see. */
function visible(document: Document, rule: Rule): Document {
  const copy: Document = Object.assign(Object.create(null), { _rev: `1-${"0".repeat(32)}` }, document);
  for (const field of [...rule.hidden, "_revisions"]) delete copy[field];
  return copy;
}

function hasRoundedInteger(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(hasRoundedInteger);
}
