// Reads and writes a bucket's documents by key.

import { encodeCarefully, parse, refuse } from "./json.js";
import { mapper } from "./mapper.js";
import type { Mapper, SchemaIndex } from "./mapper-types.js";
import { checked } from "./options.js";
import type { Bucket, Stored } from "./types.js";

type ByKey = Pick<Bucket, "get" | "list" | "put" | "delete">;

export interface Connection {
  /** Any status but success and `expected` is thrown. */
  request(path: string, init?: RequestInit, expected?: number): Promise<{ status: number; etag: string; text: string }>;
  /** A key as part of a path. */
  segment(key: string): string;
  stamp: Bucket["stamp"];
  /** Fetches the schemas that these documents name, if any is not here yet. */
  learnSchemas(stored: Stored<unknown>[]): Promise<void>;
}

export function documents<S extends SchemaIndex>({ request, segment, stamp, learnSchemas }: Connection): ByKey & Mapper<S> {
  const byKey: ByKey = {
    async get<Document>(key: string) {
      const answer = await request(`docs/${segment(key)}`, {}, 404);
      if (answer.status === 404) return undefined;
      const revision = answer.etag.replace(/^(W\/)?"|"$/g, "");
      const stored = { key, revision, document: parse<Document>(answer.text) };
      await learnSchemas([stored]);
      return stored;
    },

    async *list<Document>(options?: { schema?: string | undefined }) {
      const { schema } = checked(options, { schema: "string" });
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

    async put(key, given, options) {
      const kinds = { schema: "string", revision: "string", overwrite: "boolean" };
      const { schema, revision, overwrite } = checked(options, kinds);
      const document = schema === undefined ? given : stamp(given, schema);
      const unlessStored = revision === undefined && !overwrite ? { "If-None-Match": "*" } : {};
      const headers = { "Content-Type": "application/json", ...unlessStored, ...ifMatch(revision) };
      // A form's value may hold a file, which `stringify` would write as `{}`.
      const body = encodeCarefully(document, refuse);
      const { text } = await request(`docs/${segment(key)}`, { method: "PUT", headers, body });
      return { key, revision: parse<{ revision: string }>(text).revision, document };
    },

    async delete(key, options) {
      const { revision, force } = checked(options, { revision: "string", force: "boolean" });
      const path = `docs/${segment(key)}${force ? "?force=true" : ""}`;
      await request(path, { method: "DELETE", headers: ifMatch(revision) });
    },
  };
  return { ...byKey, ...mapper<S>({ stamp, put: byKey.put }, request) };
}

function ifMatch(revision: string | undefined): Record<string, string> {
  return revision === undefined ? {} : { "If-Match": `"${revision}"` };
}
