// Runs inside CouchDB on every write: picks the document's rule and validates it.

import { type Schema, validate } from "@cfworker/json-schema";

type Document = Record<string, unknown>;

interface Rule {
  name: string;
  versions: unknown[];
  current: boolean;
  retired: unknown[];
  hidden: string[];
  needsExactIntegers: boolean;
  schema: Schema;
  definitions: Record<string, Schema>;
}

interface Bucket {
  probe: string;
  reserved: string;
  kindField: string;
  kinds: [kind: unknown, schema: string][];
  /** The schema of the kind `*`. */
  defaultSchema: string | null;
  /** Whether a kind that is not a string may be mapped without being in `kinds`. */
  hasIncomparableKinds: boolean;
  /** Matches a `datatype` that names a layout, in a bucket that has any. */
  layout: string | null;
  shortNames: boolean;
  rules: Rule[];
}

/** Why the document may not be written, if there is a reason. */
export function fault(stored: Document, bucket: Bucket): string | undefined {
  if (stored._id === bucket.probe && !stored._deleted) {
    const { valid } = validate("a", { pattern: "^\\u{62}" }, "7", {});
    return valid ? undefined : "the validator works";
  }
  const document = unwrapped(stored);
  const faults = (isData(stored, bucket) ? rulesFor(document, bucket) : []).map((rule) => faultUnder(rule, document));
  return faults.includes(undefined) ? undefined : faults.pop();
}

function faultUnder(rule: Rule, document: Document): string | undefined {
  const { valid, errors } = validate(visible(document, rule), rule.schema, "7", rule.definitions);
  if (valid || (rule.needsExactIntegers && hasRoundedInteger(document))) return undefined;
  // Errors come outermost first, and the innermost says most.
  const cause = errors
    .filter(({ keyword }) => keyword !== "false")
    .reduce((best, next) => (next.instanceLocation.length >= best.instanceLocation.length ? next : best));
  return `the document does not match ${rule.name} at ${cause.instanceLocation}: ${cause.error}`;
}

function isData(document: Document, bucket: Bucket): boolean {
  return !document._deleted && !isCompact(document, bucket) && !new RegExp(bucket.reserved).test(String(document._id));
}

/** Whether it has the marks of a form that the bucket uses. */
function isCompact(document: Document, { layout, shortNames }: Bucket): boolean {
  const { datatype, data, docSchema } = document;
  if (document["~"] === 1) return shortNames && docSchema === undefined;
  const hasData = Array.isArray(data) || typeof data === "string";
  return layout !== null && hasData && typeof datatype === "string" && new RegExp(layout).test(datatype);
}

/** An ordinary document that looks compact is stored under `~plain`, beside the database's own fields. */
function unwrapped(stored: Document): Document {
  const plain = stored["~plain"];
  const isObject = typeof plain === "object" && plain !== null && !Array.isArray(plain);
  if (!isObject || Object.keys(stored).some((name) => name !== "~plain" && !name.startsWith("_"))) return stored;
  const document: Document = Object.assign(Object.create(null), stored);
  delete document["~plain"];
  return Object.assign(document, plain);
}

function schemaOf(kind: unknown, { kinds, defaultSchema, hasIncomparableKinds }: Bucket): string | null {
  const isUnsure = hasIncomparableKinds && kind !== undefined && typeof kind !== "string";
  return kinds.find(([mapped]) => mapped === kind)?.[1] ?? (isUnsure ? null : defaultSchema);
}

/** The document must match one of them. There are several only during a rollout. */
function rulesFor(document: Document, bucket: Bucket): Rule[] {
  const { docSchema: named, docSchemaVersion: version } = document;
  const name = named === undefined ? schemaOf(document[bucket.kindField], bucket) : named;
  const covers = (rule: Rule) =>
    version === undefined || rule.retired.includes(version) ? rule.current : rule.versions.includes(version);
  return bucket.rules.filter((rule) => rule.name === name && covers(rule));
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
