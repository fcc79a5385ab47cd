// The package as installed in this folder, for benchmarks in other folders.
export { compile, openBucket } from "docschema";
export { readColumns } from "docschema/compact";
export { compileMigrations } from "docschema/migrate";
export { check, infer } from "docschema/tools";
