// The types of the document mapper, which go with those that `docschema types` prints.

import type { Stored } from "./types.js";

/** The shape of the generated `Schemas`. Without that, any name and any document will do. */
export type SchemaIndex = Record<
  string,
  { document: object; references: Record<string, { schema: string; many: boolean }> }
>;

export type Untyped = Record<string, { document: Record<string, unknown>; references: SchemaIndex[string]["references"] }>;

type Name<S> = keyof S & string;
type Field<S extends SchemaIndex, N extends keyof S> = keyof S[N]["references"] & string;
/** `null` where the reference dangles. */
type Target<S extends SchemaIndex, N, Reference> =
  | Stored<Reference extends { document: infer Far extends object } ? Far : S[N & keyof S]["document"]>
  | null;
/** A reference to another bucket names the type of its target, which the index lacks. */
type FarReference<S extends SchemaIndex> = Extract<
  { [N in keyof S]: S[N]["references"][keyof S[N]["references"]] }[keyof S],
  { schema: string; document: object }
>;
type Joinable<S extends SchemaIndex> = Name<S> | FarReference<S>["schema"];
type Joined<S extends SchemaIndex, N> = N extends Name<S>
  ? S[N]["document"]
  : N extends FarReference<S>["schema"]
    ? Extract<FarReference<S>, { schema: N }>["document"]
    : Record<string, unknown>;
type Included<S extends SchemaIndex, Reference> = Reference extends { schema: infer N; many: infer Many }
  ? Many extends true
    ? Target<S, N, Reference>[]
    : Target<S, N, Reference>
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
  /** The database would not take it. Otherwise its key or revision was in the way. */
  refused?: true;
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
   * Like `save`, in one request, for documents that may refer to each other. After an error none is
   * written, unless it has `outcomes`, which say which are.
   */
  saveAll(
    all: readonly { [N in Name<S>]: Unsaved<S[N]["document"]> & { schema: N } }[Name<S>][],
  ): Promise<Stored<S[Name<S>]["document"]>[]>;
  /** Each parent with its children. `to` is a schema, another bucket, or the field of an embedded list. */
  join<From extends Joinable<S>, To extends Joinable<S> | (keyof Joined<S, From> & string)>(
    from: From,
    to: To,
    options?: JoinOptions,
  ): AsyncIterable<JoinGroup<Joined<S, From>, Joined<S, To>>>;
}
