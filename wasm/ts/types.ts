// The package's public types.

/** A JSON Schema as a value, or as JSON text, which keeps digits and gives errors a line. */
export type SchemaSource = object | boolean | string;

export interface Issue {
  /** Field names and list indexes, from the document to the field at fault. */
  path: (string | number)[];
  /** The schema keyword that failed, such as `required`. */
  keyword: string;
  message: string;
}

export type Result<Output> =
  | { valid: true; value: Output; issues: Issue[] }
  | { valid: false; value: unknown; issues: Issue[] };

/** Wording by keyword (`required`) or by field (`ship.zip:required`, `ship.zip:*`). */
export type Messages = Readonly<Record<string, string | { zero?: string; one?: string; other: string }>>;

export interface SchemaOptions {
  /** Whether `format` is asserted. Default: true. */
  formats?: boolean | undefined;
  /** The draft of a schema without `$schema`. Default: 2020-12. */
  draft?: 4 | 6 | 7 | "4" | "6" | "7" | "2019-09" | "2020-12" | undefined;
  /** The schemas a `$ref` may reach, by name or URI. Nothing is ever fetched. */
  schemas?: Readonly<Record<string, SchemaSource>> | undefined;
  /**
   * Whether documents belong to a bucket, whose own fields (`_id`, `docSchema`...) never trip
   * `additionalProperties`. Default: whether the schema's title is `NAME | VERSION`.
   */
  stored?: boolean | undefined;
}

export interface WordingOptions {
  /** A language tag such as `de-CH`. A language without a catalogue gets English. */
  locale?: string | undefined;
  messages?: Messages | undefined;
}

export interface FormOptions {
  /** Read values as form fields: drop blank ones, and convert text to what the schema asks for. */
  form?: boolean | FormReading | undefined;
}

export interface FormReading {
  /** Keep a blank input where the schema takes text. */
  keepEmptyStrings?: boolean | undefined;
  /** The zone, such as `Europe/Berlin`, of what `datetime-local` and `time` inputs send. Default: this machine's. */
  timeZone?: string | undefined;
}

/** What a form's fields may hold for a document of type `T`. */
export type FormFields<T> = T extends readonly (infer Item)[]
  ? FormFields<Item>[]
  : T extends Blob
    ? T | ArrayLike<T>
    : T extends object
      ? { [Name in keyof T]?: FormFields<T[Name]> }
      : T | string;

/** A compiled schema, as `docschema compile` and the server give it. Its members change between releases. */
export interface Plan {
  readonly format: number;
  readonly words: ArrayLike<number>;
  readonly constants: string;
  readonly messages: string;
  readonly schema: string;
  readonly draft?: string | undefined;
}

/** In a call, these are laid over those of the validator. */
export interface PlanOptions extends FormOptions, CallOptions {}

/** The issue that a value gets when it breaks a rule. */
export interface RuleIssue {
  /** The input that shows it, as `["items", 0, "qty"]`, `"items.0.qty"` or `"items[0].qty"`. Default: the form as a whole. */
  path?: string | readonly (string | number)[] | undefined;
  message: string;
}

export interface CompileOptions extends SchemaOptions, WordingOptions, FormOptions {}

export interface CallOptions {
  /** Laid over the validator's own messages. */
  messages?: Messages | undefined;
}

export interface LineFailure {
  line: number;
  /** Present when the line is not JSON. */
  column?: number;
  issues: Issue[];
}

export interface LinesOptions extends CallOptions {
  /** How many failures the report keeps. Default: 1000. */
  maxFailures?: number | undefined;
  /** Called for every failure, kept or not. */
  onFailure?: ((failure: LineFailure) => void) | undefined;
}

export interface LinesReport {
  valid: number;
  invalid: number;
  failures: LineFailure[];
}

export type Json = string | Uint8Array | ArrayBuffer;
export type JsonStream = ReadableStream<Json> | AsyncIterable<Json>;

export type StandardResult<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: readonly Issue[] };

type Converter = (options: { readonly target: string }) => Record<string, unknown>;

/** Standard Schema v1 with its JSON Schema companion. */
export interface Standard<Output, Input, Answer> {
  readonly version: 1;
  readonly vendor: "docschema";
  readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  readonly validate: (
    value: unknown,
    options?: { readonly libraryOptions?: Record<string, unknown> | undefined },
  ) => Answer;
  readonly jsonSchema: { readonly input: Converter; readonly output: Converter };
}

type Eventually<T> = T | Promise<T>;
type Rule<Output> = (value: Output) => boolean | PromiseLike<boolean>;

/** A compiled schema. Its functions may be passed around on their own. */
export interface Validator<Output = unknown, Input = Output, Answer = StandardResult<Output>> {
  /** A copy of the schema. */
  readonly schema: Record<string, unknown> | boolean;
  /** Never changes `value`. `FormData` and `URLSearchParams` are always read as a form. */
  readonly validate: (value: unknown, options?: PlanOptions) => Result<Output>;
  /** As `validate`, but waits for asynchronous rules. The other functions throw on meeting one. */
  readonly validateAsync: (value: unknown, options?: PlanOptions) => Promise<Result<Output>>;
  readonly isValid: (value: unknown) => boolean;
  /** Throws an `InputError` for text that is not JSON. */
  readonly validateJson: (json: Json, options?: PlanOptions) => Result<Output>;
  /** Throws an `InputError` for text that is not JSON. */
  readonly isValidJson: (json: Json) => boolean;
  /** Validates JSON Lines: one document a line. */
  readonly validateLines: (lines: Json, options?: LinesOptions) => LinesReport;
  /** Validates JSON Lines as they arrive, in bounded memory. */
  readonly validateStream: (stream: JsonStream, options?: LinesOptions) => Promise<LinesReport>;
  /** A validator that also holds each value that the schema accepts to a rule. This one is unchanged. */
  readonly refine: {
    (test: (value: Output) => boolean, issue: RuleIssue | string): Validator<Output, Input, Answer>;
    (test: Rule<Output>, issue: RuleIssue | string): Validator<Output, Input, Eventually<StandardResult<Output>>>;
  };
  readonly "~standard": Standard<Output, Input, Answer>;
}

export interface LazyValidator<Output = unknown, Input = Output> {
  /** Loads and compiles, once. After a failure the next call tries again. */
  readonly load: () => Promise<Validator<Output, Input>>;
  readonly validate: (value: unknown, options?: PlanOptions) => Promise<Result<Output>>;
  readonly refine: (test: Rule<Output>, issue: RuleIssue | string) => LazyValidator<Output, Input>;
  /** Answers with a promise until it is loaded, and directly from then on. A failed download is an issue. */
  readonly "~standard": Standard<Output, Input, Eventually<StandardResult<Output>>>;
}

export interface Release {
  readonly name: string;
  readonly version: string;
}

export interface BucketOptions extends WordingOptions {
  /** Sent with every request, for example `Authorization`. */
  headers?: Readonly<Record<string, string>> | undefined;
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export interface Stored<Document> {
  key: string;
  revision: string;
  document: Document;
}

export interface PutOptions {
  /** Stamp a document that names no schema with this one's current version. */
  schema?: string | undefined;
  /** The revision to replace. Without it or `overwrite`, the key must be new. */
  revision?: string | undefined;
  /** Replace whatever the key holds. */
  overwrite?: boolean | undefined;
}

export interface Tags {
  docSchema: string;
  docSchemaVersion: string;
}

/** A bucket's schemas, held locally, and its documents, through REST. */
export interface Bucket {
  /** The current version of each schema. */
  readonly releases: readonly Release[];
  /** Asks the server whether schemas or settings changed, and says whether they did. */
  refresh(): Promise<boolean>;
  /** A validator for the current version of a schema, or for the given one. */
  schema<Output = Record<string, unknown>, Input = Output>(
    name: string,
    options?: FormOptions & CallOptions & { version?: string | undefined },
  ): Validator<Output, Input> & Release;
  /** Validates against the version the document names. `release` is absent if it names none. */
  validate<Document>(document: Document, options?: CallOptions): Result<Document> & { release?: Release };
  /** A copy that names the schema's current version, unless the document already names a schema. */
  stamp<Document extends object>(document: Document, name: string): Document & Tags;
  get<Document = Record<string, unknown>>(key: string): Promise<Stored<Document> | undefined>;
  /** Every document in key order, fetched a page at a time. */
  list<Document = Record<string, unknown>>(options?: {
    schema?: string | undefined;
  }): AsyncIterable<Stored<Document>>;
  /** Throws a `BucketError`: 422 with `issues` for an invalid document, 412 for a conflict. */
  put<Document extends object>(
    key: string,
    document: Document,
    options?: PutOptions,
  ): Promise<Stored<Document>>;
  delete(
    key: string,
    options?: { revision?: string | undefined; force?: boolean | undefined },
  ): Promise<void>;
}
