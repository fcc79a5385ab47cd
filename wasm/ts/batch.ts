// Batches: many documents in one message, read as columns or as objects.

import * as wasm from "#compact";
import { guarded, ready, send } from "./engine.js";
import { InputError } from "./errors.js";
import { parse, stringify } from "./json.js";
import type { Json } from "./types.js";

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
  const { count, keys, next, fields } = await read(batch, wasm.readMembers);
  // Copies of one object share its shape, so filling them in adds no property.
  const firstRare = fields.findIndex(({ rows }) => rows);
  const leading = firstRare < 0 ? fields : fields.slice(0, firstRare);
  const blank = Object.fromEntries(leading.map(({ name }) => [name, null]));
  const documents: Record<string, unknown>[] = [];
  for (let row = 0; row < count; row++) documents.push({ ...blank });
  for (const field of fields) fill(documents, field);
  return { keys, next, documents: documents as Document[] };
}

function fill(documents: Record<string, unknown>[], { name, column, rows }: ReadField): void {
  const holders = rows ? Array.from(rows, (row) => documents[row]!) : documents;
  if (name in Object.prototype) {
    const own = { writable: true, enumerable: true, configurable: true };
    for (const holder of holders) Object.defineProperty(holder, name, own);
  }
  if (column instanceof Float64Array) {
    for (let at = 0; at < holders.length; at++) holders[at]![name] = column[at];
  } else {
    const { labels, codes } = column;
    for (let at = 0; at < holders.length; at++) holders[at]![name] = labels[codes[at]!];
  }
}

/** Decodes `fields`, or all the top-level ones, without making an object for any document. */
export async function readColumns<Field extends string>(
  batch: BatchSource,
  fields?: readonly Field[],
): Promise<Columns<Field>> {
  const chosen = fields?.map(String);
  const { fields: found, ...head } = await read(batch, (size, sink) => wasm.readColumns(size, chosen, sink));
  const columns = Object.fromEntries(found.map(({ name, column }) => [name, column]));
  return { ...head, columns: columns as Record<Field, Column> };
}

interface ReadField {
  name: string;
  column: Column;
  /** The documents that have it, unless all have. */
  rows: Int32Array | undefined;
}

async function read(batch: BatchSource, reader: (size: number, sink: object) => string) {
  const [body] = await Promise.all([bodyOf(batch), ready()]);
  const fields: ReadField[] = [];
  let name: string, rows: Int32Array | undefined;
  const add = (column: Column) => fields.push({ name, column, rows });
  const sink = {
    field: (given: string, holders?: Int32Array) => ([name, rows] = [given, holders?.slice()]),
    numbers: (numbers: Float64Array) => add(numbers.slice()),
    lines: (codes: Int32Array, text: string, ends: Uint32Array) =>
      add({ labels: cut(text, ends), codes: codes.slice() }),
    json: (codes: Int32Array, list: string, fitsFloats: boolean) =>
      add({ labels: fitsFloats ? JSON.parse(list) : parse(list), codes: codes.slice() }),
  };
  const head: Paging & { count: number } = JSON.parse(guarded(() => reader(send(body), sink)));
  return { ...head, fields };
}

/** Several times as fast as `split`, which searches the text again. */
function cut(text: string, ends: Uint32Array): string[] {
  // oxlint-disable-next-line unicorn/no-new-array -- a list that is sized once does not grow
  const lines = new Array<string>(ends.length);
  for (let line = 0, start = 0; line < ends.length; start = ends[line++]! + 1) {
    lines[line] = text.slice(start, ends[line]);
  }
  return lines;
}

async function bodyOf(batch: BatchSource): Promise<Json> {
  if (typeof batch !== "object" || batch === null || !("arrayBuffer" in batch)) return batch;
  if (batch.ok) return batch.arrayBuffer();
  throw new InputError(`${batch.url} answered ${batch.status}: ${await batch.text()}`);
}
