// Rules across fields, local times, and a download that fails.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compile, lazy, SchemaError } from "docschema";

const account = { required: ["password", "again"], properties: { age: { type: "integer" } } };
const [same, mismatch] = [(value) => value.password === value.again, { path: "again", message: "The passwords must match" }];
const [good, bad] = [{ password: "a", again: "a" }, { password: "a", again: "b" }];
const issues = [{ path: ["again"], keyword: "refine", message: "The passwords must match" }];

test("a rule holds in every function, and leaves the validator it came from alone", async () => {
  const plain = await compile(account);
  const refined = plain.refine(same, mismatch);
  assert.deepEqual([plain.isValid(bad), refined.isValid(bad), refined.isValid(good)], [true, false, true]);
  assert.deepEqual(refined.validate(bad), { valid: false, value: bad, issues });
  assert.deepEqual(refined.validateJson(JSON.stringify(bad)).issues, issues);
  assert.equal(refined.isValidJson(JSON.stringify(bad)), false);
  assert.deepEqual(refined.validateLines([good, bad].map((it) => JSON.stringify(it)).join("\n")).failures, [{ line: 2, issues }]);
  assert.deepEqual(refined["~standard"].validate(bad), { issues });
  assert.deepEqual((await lazy(account).refine(same, mismatch).validate(bad)).issues, issues);
  assert.throws(() => plain.refine(same, { path: "again" }), /refine takes a function, and \{ path, message \}/);
});

test("a rule sees the converted value, and only one that the schema accepts", async () => {
  const seen = [];
  const { validate } = (await compile(account, { form: true })).refine((value) => seen.push(value.age) < 0, { path: "rows.0", message: "No" });
  assert.deepEqual(validate({ age: "7" }).issues.map(({ keyword }) => keyword), ["required", "required"]);
  assert.deepEqual(validate({ ...good, age: "7" }).issues[0].path, ["rows", 0]);
  assert.deepEqual(seen, [7]);
});

test("a rule's path may be spelt as an input's name, and its message may stand alone", async () => {
  const { refine, validate } = await compile(true);
  const pathOf = (issue) => refine(() => false, issue).validate({}).issues[0].path;
  assert.deepEqual([{ path: "items[1].qty", message: "No" }, "No"].map(pathOf), [["items", 1, "qty"], []]);
  assert.throws(() => validate({}, "de"), /options must be an object, not a string/);
});

test("an asynchronous rule is awaited, or else refused: its promise never counts as true", async () => {
  const refined = (await compile(account)).refine(async (value) => same(value), mismatch);
  assert.deepEqual((await refined.validateAsync(bad)).issues, issues);
  assert.deepEqual(await refined["~standard"].validate(bad), { issues });
  assert.deepEqual(await refined["~standard"].validate(good), { value: good });
  for (const call of [refined.validate, refined.isValid]) assert.throws(() => call(bad), /call validateAsync/);
});

test("of several rules that throw, one error comes out and none is left unhandled", async () => {
  const refined = (await compile(true)).refine(() => Promise.reject(new Error("late")), mismatch).refine(() => assert.fail("early"), mismatch);
  await assert.rejects(refined.validateAsync({}), /early/);
  await new Promise(setImmediate);
});

const list = (...files) => Object.assign([...files], { [Symbol.toStringTag]: "FileList" });

test("the FileList that a form library passes is read as its files", async () => {
  const [a, b] = [new File(["1"], "a.pdf"), new File(["2"], "b.pdf")];
  const { validate } = await compile({ properties: { one: { type: "string" }, many: { type: "array" } } }, { form: true });
  assert.deepEqual(validate({ one: list(), many: list() }), { valid: true, value: {}, issues: [] });
  assert.deepEqual(validate({ one: list(a), many: list(b) }).value, { one: a, many: [b] });
  assert.deepEqual(validate({ many: list(a, b) }).value, { many: [a, b] });
});

test("Ajv's $data is refused", () =>
  assert.rejects(compile({ properties: { again: { const: { $data: "1/password" } } } }), { pointer: "/properties/again/const", message: /refine/ }));

const read = async (timeZone, at) => (await compile({ properties: { at: { format: "date-time" } } }, { form: { timeZone } })).validate({ at }).value.at;

test("a local time gets the offset that its zone has on that day", async () => {
  assert.equal(await read("Europe/Berlin", "2030-01-15T14:30"), "2030-01-15T14:30:00+01:00");
  assert.equal(await read("Europe/Berlin", "2030-03-31T01:30"), "2030-03-31T01:30:00+01:00");
  assert.equal(await read("Europe/Berlin", "2030-03-31T03:30"), "2030-03-31T03:30:00+02:00");
  assert.equal(await read("Europe/Berlin", "2030-10-27T02:30"), "2030-10-27T02:30:00+02:00");
  assert.equal(await read("America/New_York", "2030-03-10T02:30"), "2030-03-10T02:30:00-05:00");
  assert.equal(await read("America/St_Johns", "2030-01-15T14:30:05.25"), "2030-01-15T14:30:05.25-03:30");
  assert.equal(await read("UTC", "2030-01-15T14:30"), "2030-01-15T14:30:00+00:00");
  await assert.rejects(read("Berlin", ""), /"Berlin" is not a time zone/);
});

test("one call may name its own zone, and keeps the validator's other settings", async () => {
  const schema = { properties: { at: { format: "date-time" } } };
  const { validate } = await compile(schema, { form: { timeZone: "UTC", keepEmptyStrings: true } });
  const fields = new URLSearchParams("at=2030-07-01T14:30&note=");
  assert.deepEqual(validate(fields, { form: { timeZone: "Europe/Berlin" } }).value, { at: "2030-07-01T14:30:00+02:00", note: "" });
  assert.equal(validate(fields).value.at, "2030-07-01T14:30:00+00:00");
  assert.equal(validate({ at: "2030-07-01T14:30" }, { form: false }).valid, false);
});

test("a failed download is an issue, and the next call tries again; a bad schema is an error", async () => {
  let tries = 0;
  const validator = lazy(() => (tries++ < 2 ? Promise.reject(new TypeError("Failed to fetch")) : account), { locale: "de" });
  assert.match((await validator["~standard"].validate(good)).issues[0].message, /^Das Formular/);
  assert.deepEqual((await validator["~standard"].validate(good)).issues.map(({ path }) => path), [[], ["$form"]]);
  assert.equal((await validator.validate(good)).valid, true);
  await assert.rejects(lazy({ type: 1 })["~standard"].validate(good), SchemaError);
});
