// A bucket over REST.

import { Catalog } from "./catalog.js";
import { documents } from "./documents.js";
import { BucketError, InputError } from "./errors.js";
import type { Mapper, SchemaIndex, Untyped } from "./mapper-types.js";
import { CALL_OPTIONS, checked, messagesText } from "./options.js";
import type { Bucket, BucketOptions, Stored } from "./types.js";

/** Fetches the compiled schemas of the bucket `name` from the docschema server at `url`. */
export async function openBucket<S extends SchemaIndex = Untyped>(
  url: string | URL,
  name: string,
  options?: BucketOptions | null,
): Promise<Bucket & Mapper<S>> {
  const chosen = checked(options, { ...CALL_OPTIONS, locale: "string", headers: "object", fetch: "function" });
  const request = requester(`${`${url}`.replace(/\/+$/, "")}/api/buckets/${segment(name)}`, chosen);
  messagesText(chosen);
  const plans = `plans${chosen.locale ? `?locale=${encodeURIComponent(chosen.locale)}` : ""}`;
  const first = await request(plans);
  let catalog = new Catalog(first.text, chosen.messages);
  let etag = first.etag;
  let refreshed: Promise<unknown> = Promise.resolve();

  /** One at a time, so that a slow answer cannot replace a newer one. */
  function refresh(): Promise<boolean> {
    const changed = refreshed.then(async () => {
      const answer = await request(plans, { headers: etag ? { "If-None-Match": etag } : {} }, 304);
      if (answer.status === 304) return false;
      catalog = new Catalog(answer.text, chosen.messages);
      etag = answer.etag;
      return true;
    });
    refreshed = changed.catch(() => {});
    return changed;
  }

  async function learnSchemas(stored: Stored<unknown>[]): Promise<void> {
    if (stored.some(({ document }) => catalog.lacksSchemaOf(document))) await refresh();
  }

  const stamp: Bucket["stamp"] = (document, schema) => catalog.stamp(document, schema);
  return {
    get releases() {
      return catalog.releases;
    },
    refresh,
    schema: (schema, choice) => catalog.schema(schema, choice),
    validate: (document, call) => catalog.validate(document, call),
    stamp,
    ...documents<S>({ request, segment, stamp, learnSchemas }),
  };
}

function segment(name: string): string {
  // No escape keeps a URL parser from reading dots as steps along the path.
  if (typeof name === "string" && !/^\.{0,2}$|\p{Cs}/u.test(name)) return encodeURIComponent(name);
  throw new InputError(`${JSON.stringify(name)} cannot be used as a key or name in a URL`);
}

function requester(base: string, { headers, fetch: transport = fetch }: BucketOptions) {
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
