// The `docschema/migrate` entry: a module of its own, since it holds the expression language.

import * as wasm from "#migrate";
import { guarded, ready, send } from "./engine.js";
import { hold } from "./handle.js";
import { parse, stringify } from "./json.js";
import { checked } from "./options.js";
import type { Migration } from "#reports";

export { DocschemaError, EngineError, InputError } from "./errors.js";
export { Decimal, stringify } from "./json.js";
export type { Migration, MigrationStep } from "#reports";

export interface UpgradeOptions {
  /** The document's layout, such as `triangle/v1`, to use that layout's migrations. */
  layout?: string | undefined;
  /** For a document without `docSchema`. */
  schema?: string | undefined;
  /** For a document without `docSchemaVersion`. */
  from?: string | undefined;
  /** Default: the highest version that a migration leads to. */
  to?: string | undefined;
}

export interface Migrations {
  /** A copy at the later version, or the document itself if it needs no migration. */
  upgrade<Document = Record<string, unknown>>(document: object, options?: UpgradeOptions): Document;
}

const OPTIONS = { layout: "string", schema: "string", from: "string", to: "string" };

/** Takes a list of migrations, or the server's answer to `GET /migrations`. */
export async function compileMigrations(
  source: readonly Migration[] | { migrations: readonly Migration[] },
): Promise<Migrations> {
  const migrations = "migrations" in source ? source.migrations : source;
  const text = stringify(migrations);
  await ready();
  const [schemas, layouts] = [new Map<unknown, () => wasm.Chain>(), new Map<unknown, () => wasm.Chain>()];
  for (const { schema, layout } of migrations) {
    const [chains, name] = layout === undefined ? [schemas, schema] : [layouts, layout];
    const make = () => new wasm.Chain(text, `${name}`, chains === layouts);
    if (!chains.has(name)) chains.set(name, guarded(() => hold(make)));
  }

  return {
    upgrade<Document>(document: object, options?: UpgradeOptions) {
      const { layout, schema, from, to } = checked(options, OPTIONS);
      const cut = layout?.lastIndexOf("/") ?? -1;
      const chain =
        layout === undefined
          ? schemas.get(schema ?? (document as { docSchema?: unknown }).docSchema)
          : layouts.get(cut < 0 ? layout : layout.slice(0, cut));
      if (chain === undefined) return document as Document;
      const [given, version] = [stringify(document), cut < 0 ? from : layout?.slice(cut + 1)];
      const upgraded = guarded(() => chain().upgrade(send(given), version, to));
      return upgraded === undefined ? (document as Document) : parse<Document>(upgraded);
    },
  };
}
