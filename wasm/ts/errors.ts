// Everything the package throws. After any of them, the package can still be used.

import type { SaveOutcome } from "./mapper-types.js";
import type { Issue } from "./types.js";

export class DocschemaError extends Error {
  override name = "DocschemaError";
}

/** A value, text or option that cannot be read. */
export class InputError extends DocschemaError {
  override name = "InputError";
  /** Present for text that is not JSON. Both count from 1. */
  declare readonly line: number | undefined;
  declare readonly column: number | undefined;
}

/** A schema that cannot be used. */
export class SchemaError extends DocschemaError {
  override name = "SchemaError";
  /** A JSON Pointer into the schema. */
  declare readonly pointer: string | undefined;
  /** Present when the schema was given as text. Both count from 1. */
  declare readonly line: number | undefined;
  declare readonly column: number | undefined;
  /** Which of two compared schemas it is. */
  declare readonly side: "old" | "new" | undefined;
}

/** The WebAssembly module could not be loaded, or stopped and was restarted. */
export class EngineError extends DocschemaError {
  override name = "EngineError";
}

/** A request that the server refused or never answered. */
export class BucketError extends DocschemaError {
  override name = "BucketError";
  /** The HTTP status, or 0 when there was no answer. */
  declare readonly status: number;
  /** What is wrong with a refused document. */
  declare readonly issues: Issue[];
  /** When `saveAll` met a conflict or a refusal by the database, what became of each document. */
  declare readonly outcomes: SaveOutcome[] | undefined;
}
