// Reads and writes a bucket's documents by schema, with the types that `docschema types` prints.

import { BucketError } from "./errors.js";
import { parse, stringify } from "./json.js";
import type { Bucket, Stored } from "./types.js";

/** The shape of the generated `Schemas`. Without that, any name and any document will do. */
export type SchemaIndex = Record<
  string,
  { document: object; references: Record<string, { schema: string; many: boolean }> }
>;

export type Untyped = Record<string, { document: Record<string, unknown>; references: SchemaIndex[string]["references"] }>;

type Name<S> = keyof S & string;
type Field<S extends SchemaIndex, N extends keyof S> = keyof S[N]["references"] & string;
/** `null` where the reference dangles. */
type Target<S extends SchemaIndex, N> = Stored<S[N & keyof S]["document"]> | null;
type Included<S extends SchemaIndex, Reference> = Reference extends { schema: infer N; many: infer Many }
  ? Many extends true
    ? Target<S, N>[]
    : Target<S, N>
  : never;

export type Found<S extends SchemaIndex, N extends keyof S, I extends Field<S, N>> = Stored<S[N]["document"]> & {
  included: { [F in I]: Included<S, S[N]["references"][F]> };
};

export interface FindOptions<Document, Include> {
  /** Only the documents with these keys, in this order. */
  keys?: readonly string[] | undefined;
  /** Only documents whose fields equal these. */
  where?: Partial<Document> | undefined;
  /** References whose documents are to come along. */
  include?: readonly Include[] | undefined;
  limit?: number | undefined;
}

export interface Unsaved<Document> {
  key: string;
  /** The revision that was read. Without one, the key must be new. */
  revision?: string | undefined;
  document: Document;
}

export interface SaveOutcome {
  key: string;
  /** `null` if the document was not written. */
  revision: string | null;
  error?: string;
}

export interface JoinOptions {
  /** The field that relates the two, where there are several. */
  via?: string | undefined;
  /** Only the parent with this key. */
  key?: string | undefined;
  /** Also give the documents that each child refers to. */
  far?: boolean | undefined;
}

export interface Linked<Document = Record<string, unknown>> {
  key: string;
  document: Document | null;
}

export interface JoinGroup<Parent, Child> extends Linked<Parent> {
  children: {
    /** `null` for an embedded child. */
    key: string | null;
    document: Child | null;
    /** The relationship document that leads to the child. */
    link?: Linked;
    far?: Record<string, Linked[]>;
  }[];
}

export interface Mapper<S extends SchemaIndex = Untyped> {
  /** Documents of one schema, in key order, with one request for each thousand. */
  find<N extends Name<S>, I extends Field<S, N> = never>(
    schema: N,
    options?: FindOptions<S[N]["document"], I>,
  ): Promise<Found<S, N, I>[]>;
  findOne<N extends Name<S>, I extends Field<S, N> = never>(
    schema: N,
    key: string,
    options?: { include?: readonly I[] | undefined },
  ): Promise<Found<S, N, I> | undefined>;
  /** Stamps and writes. Throws a `BucketError`: 422 with `issues`, or 412 for a conflict. */
  save<N extends Name<S>>(schema: N, unsaved: Unsaved<S[N]["document"]>): Promise<Stored<S[N]["document"]>>;
  /**
   * Like `save`, in one request, for documents that may refer to each other. After a 422 none is
   * written. After a 412 the error's `outcomes` say which are.
   */
  saveAll(
    all: readonly { [N in Name<S>]: Unsaved<S[N]["document"]> & { schema: N } }[Name<S>][],
  ): Promise<Stored<S[Name<S>]["document"]>[]>;
  /** Each parent with its children. `to` is a schema, or the field of an embedded list. */
  join<From extends Name<S>, To extends Name<S> | (keyof S[From]["document"] & string)>(
    from: From,
    to: To,
    options?: JoinOptions,
  ): AsyncIterable<JoinGroup<S[From]["document"], To extends Name<S> ? S[To]["document"] : Record<string, unknown>>>;
}

type Request = (path: string, init?: RequestInit) => Promise<{ text: string }>;
type Fetched = Stored<object> & { included: Record<string, unknown> };
type Group = JoinGroup<object, object> & { continued?: boolean };

const PAGE = 1000;

/** @internal */
export function mapper<S extends SchemaIndex>(bucket: Bucket, request: Request): Mapper<S> {
  const post = async <Answer>(path: string, body: object) => {
    const headers = { "Content-Type": "application/json" };
    return parse<Answer>((await request(path, { method: "POST", headers, body: stringify(body) })).text);
  };

  async function find(schema: string, { keys, where = {}, include, limit = Infinity }: FindOptions<object, string> = {}) {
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
    const error = outcomes.find((outcome) => outcome.error)?.error;
    if (error) throw Object.assign(new BucketError(error), { status: 412, issues: [], outcomes });
    return documents.map((saved, index) => ({ ...saved, ...outcomes[index] }));
  }

  async function* join(from: string, to: string, options: JoinOptions = {}) {
    const given = Object.entries({ from, to, ...options }).filter(([, value]) => value !== undefined);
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
