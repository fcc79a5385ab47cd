// The `docschema` entry. A page that does not call `compile` or `lazy` downloads no compiler.

export { compile } from "./compiler.js";
export { openBucket } from "./bucket.js";
export { BucketError, DocschemaError, EngineError, InputError, SchemaError } from "./errors.js";
export { Decimal, stringify } from "./json.js";
export { lazy } from "./lazy.js";
export type * from "./mapper-types.js";
export type * from "./types.js";
