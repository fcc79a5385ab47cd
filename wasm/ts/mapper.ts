// Reads and writes a bucket's documents by schema, with the types that `docschema types` prints.

import { BucketError } from "./errors.js";
import { parse, stringify } from "./json.js";
import type { FindOptions, JoinGroup, JoinOptions, Linked, Mapper, SaveOutcome, SchemaIndex, Unsaved } from "./mapper-types.js";
import { checked } from "./options.js";
import type { Bucket, Stored } from "./types.js";

type Request = (path: string, init?: RequestInit) => Promise<{ text: string }>;
type Fetched = Stored<object> & { included: Record<string, unknown> };
type Group = JoinGroup<object, object> & { continued?: boolean };

const PAGE = 1000;
const FIND_OPTIONS = { keys: "object", where: "object", include: "object", limit: "number" };
const JOIN_OPTIONS = { via: "string", key: "string", far: "boolean" };

export function mapper<S extends SchemaIndex>(bucket: Pick<Bucket, "put" | "stamp">, request: Request): Mapper<S> {
  const post = async <Answer>(path: string, body: object) => {
    const headers = { "Content-Type": "application/json" };
    return parse<Answer>((await request(path, { method: "POST", headers, body: stringify(body) })).text);
  };

  async function find(schema: string, options?: FindOptions<object, string>) {
    const { keys, where = {}, include, limit = Infinity } = checked(options, FIND_OPTIONS);
    const equal = Object.entries(where).filter(([, value]) => value !== undefined);
    const properties = Object.fromEntries(equal.map(([name, value]) => [name, { const: value }]));
    const query = { schema, include, where: [stringify({ required: Object.keys(properties), properties })] };
    const found: Fetched[] = [];
    let [after, asked]: [string | null, number] = [null, 0];
    do {
      const part = { keys: keys?.slice(asked, (asked += PAGE)), after, limit: Math.min(PAGE, limit - found.length) };
      const page: { documents: Fetched[]; next: string | null; single: string[] } = await post("find", { ...query, ...part });
      for (const { included } of page.documents) {
        for (const [field, links] of Object.entries(included)) {
          const targets = (links as Linked[]).map((link) => link.document && link);
          included[field] = page.single.includes(field) ? (targets[0] ?? null) : targets;
        }
      }
      found.push(...page.documents);
      after = page.next;
    } while (found.length < limit && (keys ? asked < keys.length : after !== null));
    return found.slice(0, limit);
  }

  async function saveAll(all: readonly (Unsaved<object> & { schema: string })[]) {
    const documents = all.map(({ schema, key, revision, document }) => ({ key, revision, document: bucket.stamp(document, schema) }));
    const outcomes = await post<SaveOutcome[]>("save", { documents });
    const failed = outcomes.find(({ refused }) => refused) ?? outcomes.find(({ error }) => error);
    if (failed) throw Object.assign(new BucketError(failed.error), { status: failed.refused ? 422 : 412, issues: [], outcomes });
    return documents.map((saved, index) => ({ ...saved, ...outcomes[index] }));
  }

  async function* join(from: string, to: string, options?: JoinOptions) {
    const given = Object.entries({ from, to, ...checked(options, JOIN_OPTIONS) });
    const query = new URLSearchParams(given as [string, string][]);
    // A parent's children may go on in the next page.
    let open: Group | undefined;
    for (;;) {
      const { groups, next } = parse<{ groups: Group[]; next: string | null }>((await request(`join?${query}`)).text);
      for (const group of groups) {
        if (open && group.continued) open.children.push(...group.children);
        else {
          if (open) yield open;
          open = group;
        }
      }
      if (next === null) break;
      query.set("after", next);
    }
    if (open) yield open;
  }

  const findOne = async (schema: string, key: string, options?: object) => (await find(schema, { ...options, keys: [key] }))[0];
  const save = (schema: string, { key, revision, document }: Unsaved<object>) => bucket.put(key, document, { schema, revision });
  // The server holds documents to the schemas that the types were made from.
  return { find, findOne, save, saveAll, join } as Mapper<S>;
}
