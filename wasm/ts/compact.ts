// The `docschema/compact` entry: a module of its own, for stored forms and batches.

import * as wasm from "#compact";
import { guarded, ready, send } from "./engine.js";
import { InputError } from "./errors.js";
import { hold } from "./handle.js";
import { parse, stringify } from "./json.js";
import type { Form, LayoutDefinition, LayoutReport } from "#reports";
import type { Json } from "./types.js";

export { DocschemaError, EngineError, InputError } from "./errors.js";
export { Decimal, stringify } from "./json.js";
export type { Form, LayoutDefinition, LayoutReport } from "#reports";

/** What the server answers to `GET /forms`. */
export interface FormsSource {
  /** By name and version, such as `triangle/v1`. */
  layouts?: Record<string, LayoutDefinition> | undefined;
  /** The long names, in the order of their ids. */
  names?: string[] | undefined;
}

export interface Forms {
  /** The stored form of a document. `positional` and `bytes` need a layout. */
  encode(document: object, form: Form, layout?: string): Record<string, unknown>;
  /** The ordinary document, whatever its stored form. An unknown layout or name throws. */
  decode<Document = Record<string, unknown>>(stored: object): Document;
  /** Like `decode`, but first loads the forms again if the document needs what they lack. */
  read<Document = Record<string, unknown>>(stored: object): Promise<Document>;
}

/** Give a function, which fetches the forms, for `read` to refresh them with. */
export async function openForms(source: FormsSource | (() => Promise<FormsSource>)): Promise<Forms> {
  const isFixed = typeof source !== "function";
  const load = async () => {
    const [{ layouts, names }] = await Promise.all([isFixed ? source : source(), ready()]);
    const text = stringify({ layouts, names });
    return guarded(() => hold(() => new wasm.Forms(text)));
  };
  let forms = await load();
  const decode = (text: string, current: boolean) =>
    guarded(() => forms().decode(send(text), current));

  return {
    encode(document, form, layout) {
      const text = stringify(document);
      return parse(guarded(() => forms().encode(send(text), form, layout)));
    },
    decode(stored) {
      const text = decode(stringify(stored), isFixed);
      if (text !== undefined) return parse(text);
      throw new InputError("the document uses a layout or short name that is not loaded: use read()");
    },
    async read(stored) {
      const text = stringify(stored);
      const known = decode(text, isFixed);
      if (known !== undefined) return parse(known);
      forms = await load();
      return parse(decode(text, true) as string);
    },
  };
}

/** What a program with the layout `next` would misread in documents of `old`. */
export async function checkLayout(old: LayoutDefinition, next: LayoutDefinition): Promise<LayoutReport> {
  const [before, after] = [stringify(old), stringify(next)];
  await ready();
  return parse(guarded(() => wasm.checkLayout(before, after)));
}

/** A batch in either form, or the server's answer to `GET /batch`. */
export type BatchSource = Json | Response;

export interface Paging {
  /** One for each document, if the request asked for them. */
  keys: string[] | null;
  /** The `after` for the next batch. */
  next: string | null;
}

/** A field with other values than numbers: `labels[codes[row]]`, where -1 is no value. */
export interface CodedColumn {
  labels: unknown[];
  codes: Int32Array;
}

/** In a column of numbers, `null` and no value are both `NaN`. */
export type Column = Float64Array | CodedColumn;

export interface Columns<Field extends string = string> extends Paging {
  count: number;
  columns: Record<Field, Column>;
}

/** `documents` is a list, or its JSON. */
export async function encodeBatch(
  documents: readonly object[] | Json,
  form: "bytes" | "positional",
): Promise<Uint8Array> {
  const json = Array.isArray(documents) ? stringify(documents) : (documents as Json);
  await ready();
  return guarded(() => wasm.encodeBatch(send(json), form));
}

export async function decodeBatch<Document = Record<string, unknown>>(
  batch: BatchSource,
): Promise<Paging & { documents: Document[] }> {
  const [body] = await Promise.all([bodyOf(batch), ready()]);
  const [paging, documents] = guarded(() => wasm.decodeBatch(send(body))) as [string, string];
  return { ...JSON.parse(paging), documents: parse(documents) };
}

/** Decodes `fields`, or all the top-level ones, without making an object for any document. */
export async function readColumns<Field extends string>(
  batch: BatchSource,
  fields?: readonly Field[],
): Promise<Columns<Field>> {
  const [body] = await Promise.all([bodyOf(batch), ready()]);
  const columns: [string, Column][] = [];
  const sink = {
    numbers: (field: string, numbers: Float64Array) => columns.push([field, numbers.slice()]),
    coded(field: string, codes: Int32Array, text: string, isJson: boolean) {
      const labels = isJson ? parse<unknown[]>(text) : text.split("\n");
      columns.push([field, { labels, codes: codes.slice() }]);
    },
  };
  const chosen = fields?.map(String);
  const head = guarded(() => wasm.readColumns(send(body), chosen, sink));
  return { ...JSON.parse(head), columns: Object.fromEntries(columns) };
}

async function bodyOf(batch: BatchSource): Promise<Json> {
  if (typeof batch !== "object" || batch === null || !("arrayBuffer" in batch)) return batch;
  if (batch.ok) return batch.arrayBuffer();
  throw new InputError(`${batch.url} answered ${batch.status}: ${await batch.text()}`);
}
