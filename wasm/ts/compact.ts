// The `docschema/compact` entry: a module of its own, for stored forms and batches.

import * as wasm from "#compact";
import { guarded, ready, send } from "./engine.js";
import { InputError } from "./errors.js";
import { hold } from "./handle.js";
import { parse, stringify } from "./json.js";
import type { Form, LayoutDefinition, LayoutReport } from "#reports";

export { decodeBatch, encodeBatch, readColumns } from "./batch.js";
export type { BatchSource, CodedColumn, Column, Columns, Paging } from "./batch.js";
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
    return guarded(() => hold(() => new wasm.Encodings(text)));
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
