// The `docschema/runtime` entry: all that a compiled module needs.

export { DocschemaError, EngineError, InputError, SchemaError } from "../errors.js";
export { Decimal, stringify } from "../json.js";
export type * from "../types.js";
export { fromPlan } from "./validator.js";

/** @internal */
export { inDraft } from "./drafts.js";
/** @internal */
export { ruleOf } from "./rules.js";
/** @internal */
export { standardResult } from "./standard.js";
/** @internal */
export { createValidator, result } from "./validator.js";
