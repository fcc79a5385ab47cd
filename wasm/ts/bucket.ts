// A bucket over REST.

import { Catalog } from "./catalog.js";
import { ready } from "./engine.js";
import { BucketError, InputError } from "./errors.js";
import { encodeCarefully, parse, refuse } from "./json.js";
import type { Mapper, SchemaIndex, Untyped } from "./mapper.js";
import { wordingOf } from "./messages.js";
import type { Bucket, BucketOptions, Stored } from "./types.js";

/** Fetches the schemas of the bucket `name` from the docschema server at `url`. */
export async function openBucket<S extends SchemaIndex = Untyped>(
  url: string | URL,
  name: string,
  options: BucketOptions = {},
): Promise<Bucket & Mapper<S>> {
  const request = requester(`${`${url}`.replace(/\/+$/, "")}/api/buckets/${segment(name)}`, options);
  const [first, wording, { mapper }] = await Promise.all([
    request("history"),
    wordingOf(options),
    import("./mapper.js"),
    ready(),
  ]);
  let catalog = new Catalog(first.text, wording);
  let etag = first.etag;
  let refreshed: Promise<unknown> = Promise.resolve();

  /** One at a time, so that a slow answer cannot replace a newer one. */
  function refresh(): Promise<boolean> {
    const changed = refreshed.then(async () => {
      const answer = await request("history", { headers: etag ? { "If-None-Match": etag } : {} }, 304);
      if (answer.status === 304) return false;
      catalog = new Catalog(answer.text, wording);
      etag = answer.etag;
      return true;
    });
    refreshed = changed.catch(() => {});
    return changed;
  }

  /** Whatever was read through this bucket can then be validated by it. */
  async function learnSchemas(stored: Stored<unknown>[]): Promise<void> {
    if (stored.some(({ document }) => catalog.lacksSchemaOf(document))) await refresh();
  }

  const bucket: Bucket = {
    get releases() {
      return catalog.releases;
    },
    refresh,
    schema: (schema, choice) => catalog.schema(schema, choice),
    validate: (document, call) => catalog.validate(document, call),
    stamp: (document, schema) => catalog.stamp(document, schema),

    async get<Document>(key: string) {
      const answer = await request(`docs/${segment(key)}`, {}, 404);
      if (answer.status === 404) return undefined;
      const revision = answer.etag.replace(/^(W\/)?"|"$/g, "");
      const stored = { key, revision, document: parse<Document>(answer.text) };
      await learnSchemas([stored]);
      return stored;
    },

    async *list<Document>({ schema }: { schema?: string | undefined } = {}) {
      const query = new URLSearchParams(schema === undefined ? {} : { schema });
      for (;;) {
        const { text } = await request(`docs?${query}`);
        const page = parse<{ documents: Stored<Document>[]; next: string | null }>(text);
        await learnSchemas(page.documents);
        yield* page.documents;
        if (page.next === null) return;
        query.set("after", page.next);
      }
    },

    async put(key, given, { schema, revision, overwrite } = {}) {
      const document = schema === undefined ? given : catalog.stamp(given, schema);
      const unlessStored = revision === undefined && !overwrite ? { "If-None-Match": "*" } : {};
      const headers = { "Content-Type": "application/json", ...unlessStored, ...ifMatch(revision) };
      // A form's value may hold a file, which `stringify` would write as `{}`.
      const body = encodeCarefully(document, refuse);
      const { text } = await request(`docs/${segment(key)}`, { method: "PUT", headers, body });
      return { key, revision: parse<{ revision: string }>(text).revision, document };
    },

    async delete(key, { revision, force } = {}) {
      const path = `docs/${segment(key)}${force ? "?force=true" : ""}`;
      await request(path, { method: "DELETE", headers: ifMatch(revision) });
    },
  };
  return Object.assign(bucket, mapper<S>(bucket, request));
}

function ifMatch(revision: string | undefined): Record<string, string> {
  return revision === undefined ? {} : { "If-Match": `"${revision}"` };
}

function segment(name: string): string {
  // No escape keeps a URL parser from reading dots as steps along the path.
  if (typeof name === "string" && !/^\.{0,2}$|\p{Cs}/u.test(name)) return encodeURIComponent(name);
  throw new InputError(`${JSON.stringify(name)} cannot be used as a key or name in a URL`);
}

function requester(base: string, { headers, fetch: transport = fetch }: BucketOptions) {
  /** Any status but success and `expected` is thrown. */
  return async (path: string, init: RequestInit = {}, expected?: number) => {
    const url = `${base}/${path}`;
    const answer = await transport(url, { ...init, headers: { ...headers, ...init.headers } })
      .then(async (response) => {
        const etag = response.headers.get("ETag") ?? "";
        const json = /json/.test(response.headers.get("Content-Type") ?? "");
        return { ok: response.ok, status: response.status, etag, json, text: await response.text() };
      })
      .catch((cause) => {
        const advice = "is the server running, with --allow-origin for a page from another origin?";
        const error = new BucketError(`no answer from ${url}: ${advice}`, { cause });
        throw Object.assign(error, { status: 0, issues: [] });
      });
    const { ok, status, json, text } = answer;
    if ((json || !text) && (ok || status === expected)) return answer;
    const { detail = `${url} answered ${status}, and not as docschema does`, issues = [] } =
      json && text ? JSON.parse(text) : {};
    throw Object.assign(new BucketError(detail), { status, issues });
  };
}
