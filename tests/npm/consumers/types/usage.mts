// Compiles only if the declarations are exact: each marked line must be refused.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { compile, lazy, openBucket } from "docschema";
import { check, type Verdict } from "docschema/tools";

type Person = { age: number };

const person = await compile<Person>({});
export const standard: (StandardSchemaV1<Person> & StandardJSONSchemaV1<Person>)[] = [person, lazy<Person>({})];

const result = person.validate({});
// @ts-expect-error the value has its type only once it is known to be valid
export const early: Person = result.value;
export const age: number = result.valid ? result.value.age : 0;
// @ts-expect-error there is no such draft
await compile({}, { draft: "5" });

const bucket = await openBucket("", "demo");
export const version: string = bucket.stamp({ age: 1 }, "person").docSchemaVersion;

const report = await check({}, {});
export const verdict: Verdict = report.old_in_new.declared;
export const line: number | undefined = report.changes[0]?.new.span?.start.line;
export const reason: string | undefined = report.old_in_new.reason;
// @ts-expect-error a witness may be any JSON value
export const witness: object | undefined = report.old_in_new.witness;
// @ts-expect-error there is no such verdict
export const maybe = verdict === "maybe";

await compile({}, { messages: { maxItems: { zero: "None", other: "At most {limit}" } } });
