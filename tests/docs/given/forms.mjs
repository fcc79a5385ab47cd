import { openBucket } from "docschema";

const gift = { type: "object", required: ["to"], properties: { to: { type: "string" }, note: { type: "string" } } };
const schema = { properties: { name: { type: "string" }, email: { format: "email" }, quantity: { type: "integer" }, gift } };
const fields = new URLSearchParams("docType=worker&name=Sample&email=a@example.com&department=department-sales&hired=2020-02-29");
Object.assign(globalThis, { openBucket, schema, fields, key: "person-new", show: assert.fail });
