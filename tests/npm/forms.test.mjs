// Form mode and Standard Schema, through the packed package.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compile, lazy, SchemaError } from "docschema";

const places = ({ issues }) => issues.map(({ path, keyword }) => `${path.join(".")}:${keyword}`);
const text = { type: "string" };
const order = {
  type: "object",
  required: ["qty"],
  properties: {
    qty: { type: "integer" },
    mail: { type: "string", format: "email" },
    wrap: { type: "boolean" },
    gift: { type: "object", required: ["to"], properties: { to: text, note: text } },
    scans: { type: "array", items: text },
    label: text,
  },
};

test("fields are read without changing the caller's object", async () => {
  const { validate, isValid, validateJson } = await compile(order, { form: true });
  const fields = Object.freeze({ qty: "7", mail: "", gift: Object.freeze({ to: "", note: "" }) });
  assert.deepEqual(validate(fields), { valid: true, value: { qty: 7 }, issues: [] });
  assert.deepEqual(validateJson(JSON.stringify(fields)), validate(fields));
  assert.equal(isValid(fields), true);
  assert.deepEqual(places(validate({ qty: 1, gift: { to: "", note: "hi" } })), ["gift.to:required"]);
  for (const [qty, keyword] of [["", "required"], [" ", "required"], ["7x", "type"], [NaN, "required"], [Infinity, "type"]]) {
    assert.deepEqual(places(validate({ qty })), [`qty:${keyword}`]);
  }
  assert.equal(validate({ qty: "9007199254740993" }).value.qty, 9007199254740993n);
});

test("empty strings can be kept", async () => {
  const { validate } = await compile(order, { form: { keepEmptyStrings: true } });
  assert.deepEqual(validate({ qty: "1", label: "" }).value, { qty: 1, label: "" });
});

test("half an emoji, as maxlength can leave, is an ordinary value", async () => {
  const half = "😀".slice(0, 1);
  for (const form of [true, false]) {
    const { validate } = await compile(order, { form });
    assert.deepEqual(places(validate({ qty: 1, label: half, mail: half })), ["mail:format"]);
  }
});

test("FormData keeps its files, even those with one name", async () => {
  const { validate } = await compile(order);
  const scans = [new File(["1"], "scan.pdf"), new File(["2"], "scan.pdf")];
  const data = new FormData();
  const entries = { qty: "2", wrap: "on", "gift.to": "Ada", label: "scan.pdf" };
  for (const [name, value] of Object.entries(entries)) data.append(name, value);
  for (const file of [...scans, new File([], "")]) data.append("scans", file);

  const { valid, value: { scans: kept, ...rest } } = validate(data);
  assert.equal(valid, true);
  assert.deepEqual(rest, { qty: 2, wrap: true, gift: { to: "Ada" }, label: "scan.pdf" });
  assert.deepEqual(await Promise.all(kept.map((file) => file.text())), ["1", "2"]);
  assert.deepEqual(places(validate(new URLSearchParams("qty=x"))), ["qty:type"]);
});

test("a field named __proto__ is only a field", async () => {
  const { validate } = await compile({}, { form: true });
  const { value } = validate(new URLSearchParams("__proto__.polluted=1"));
  assert.deepEqual([Object.keys(value), value.polluted, {}.polluted], [["__proto__"], undefined, undefined]);
});

test("Standard Schema answers at once, and without `issues` on success", async () => {
  const standard = (await compile(order, { form: true }))["~standard"];
  assert.deepEqual(standard.validate({ qty: "1" }), { value: { qty: 1 } });
  const libraryOptions = { messages: { required: "How many?" } };
  assert.deepEqual(standard.validate({}, { libraryOptions }), {
    issues: [{ path: ["qty"], keyword: "required", message: "How many?" }],
  });
});

const as = async (schema, target) => (await compile(schema))["~standard"].jsonSchema.input({ target });

test("the JSON Schema companion names another draft only when the meaning stays", async () => {
  const $schema = "http://json-schema.org/draft-07/schema#";
  assert.deepEqual(await as(order, "draft-07"), { ...order, $schema });
  assert.equal((await as({ $schema, properties: { dependencies: text } }, "draft-2020-12")).$schema,
    "https://json-schema.org/draft/2020-12/schema");
  assert.deepEqual(await as({ $schema, items: [text] }, "draft-07"), { $schema, items: [text] });
  const refused = [
    [{ $schema, items: [text] }, "draft-2020-12"],
    [{ allOf: [{ prefixItems: [text] }] }, "draft-07"],
    [{ properties: { a: { $ref: "#", minimum: 1 } } }, "draft-07"],
    [order, "openapi-3.0"],
  ];
  for (const [schema, target] of refused) await assert.rejects(as(schema, target), SchemaError);
});

test("a lazy validator loads on first use, recovers from a failure, then answers at once", async () => {
  let calls = 0;
  const validator = lazy(async () => (calls++ ? order : Promise.reject(new Error("offline"))));
  assert.equal(calls, 0);
  await assert.rejects(validator.validate({}), /offline/);
  const [first] = await Promise.all([validator["~standard"].validate({ qty: 1 }), validator.load()]);
  assert.deepEqual([first, calls], [{ value: { qty: 1 } }, 2]);
  assert.deepEqual(validator["~standard"].validate({ qty: 1 }), first);
});
