import { compile } from "docschema";

const ship = { required: ["zip"], properties: { zip: { pattern: "^[0-9]{5}$" } } };
Object.assign(globalThis, { compile, schema: { properties: { ship } } });
