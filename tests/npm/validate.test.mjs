// What `compile` gives, through the packed package.
import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";
import { compile, Decimal, InputError, SchemaError, stringify } from "docschema";

const places = ({ issues }) => issues.map(({ path, keyword }) => `${path.join(".")}:${keyword}`);
const bytes = (text) => new TextEncoder().encode(text);
const named = { required: ["name"], properties: { name: { type: "string", title: "Name" } } };

test("a result holds the caller's own value, and issues on the field at fault", async () => {
  const { validate } = await compile({ properties: { ship: { items: { required: ["zip"] } } } });
  const value = { ship: [{ zip: "1" }] };
  assert.deepEqual(validate(value), { valid: true, value, issues: [] });
  assert.equal(validate(value).value, value);
  assert.deepEqual(validate({ ship: [{}] }).issues[0].path, ["ship", 0, "zip"]);
});

test("values that JSON.stringify mistreats", async () => {
  const { validate, isValid, isValidJson } = await compile({
    type: "object",
    properties: {
      id: { type: "integer", maximum: 9007199254740992 },
      note: { type: "string" },
      n: { type: ["number", "null"] },
      list: { items: { type: ["number", "null"] } },
      at: { type: ["string", "null"], format: "date-time" },
    },
  });
  const valid = [{ id: 12n }, { note: undefined, n: null }, { at: new Date(0), n: null }, { note: "NaN" }];
  for (const value of valid) assert.deepEqual([isValid(value), places(validate(value))], [true, []]);
  const invalid = [
    [{ id: 9007199254740993n }, "id:maximum"],
    [{ id: new Decimal("1.00000000000000000001") }, "id:type"],
    [{ n: NaN }, "n:type"],
    [{ n: -Infinity }, "n:type"],
    [{ list: [1, undefined] }, "list.1:type"],
    [{ list: Array.from({ length: 1 }) }, "list.0:type"],
    [{ at: new Date(NaN) }, "at:type"],
    [undefined, ":type"],
  ];
  for (const [value, place] of invalid) {
    assert.deepEqual([isValid(value), places(validate(value))], [false, [place]]);
  }
  assert.equal(isValidJson('{"id":9007199254740993}'), false);
  assert.throws(() => isValidJson('{"n":NaN}'), InputError);
});

test("numbers keep their digits from text to value and back", async () => {
  const { validateJson } = await compile(true);
  let seed = 7;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  const digits = () => Array.from({ length: 1 + random(25) }, () => 1 + random(9)).join("");
  for (let run = 0; run < 500; run++) {
    const number = `${random(2) ? "-" : ""}${1 + random(9)}${random(2) ? "." : ""}${digits()}`;
    const text = `{"a\\"${digits()}\\\\":[${number},"${number}",null]}`;
    assert.equal(stringify(validateJson(text).value), text);
  }
  const expected = [9007199254740993n, 0.30000000000000004, new Decimal("1e400"), 1e300];
  assert.deepEqual(validateJson("[9007199254740993,0.30000000000000004,1e400,1e300]").value, expected);
  assert.throws(() => stringify({ a: [NaN] }), { name: "InputError", message: /\/a\/0/ });
});

test("text and bytes of any size, with a byte-order mark or not, get one verdict", async () => {
  const { isValidJson, validateJson } = await compile({ maxLength: 3, pattern: "é$" });
  for (const padding of [0, 65_529, 65_530, 65_531, 3_000_000]) {
    for (const [string, valid] of [['"😀😀é"', true], ['"😀😀😀é"', false]]) {
      const text = `${" ".repeat(padding)}${string}\r\n`;
      for (const json of [text, `\uFEFF${text}`, bytes(text), bytes(text).buffer, Buffer.from(text)]) {
        assert.deepEqual([isValidJson(json), validateJson(json).valid], [valid, valid]);
      }
    }
  }
});

const verdict = async (schema, options, value) => (await compile(schema, options)).isValid(value);

test("options: formats, draft, schemas and stored", async () => {
  assert.equal(await verdict({ format: "email" }, {}, "x"), false);
  assert.equal(await verdict({ format: "email" }, { formats: false }, "x"), true);
  assert.equal(await verdict({ minimum: 1, exclusiveMinimum: true }, { draft: "4" }, 1), false);
  assert.equal(await verdict({ $ref: "named" }, { schemas: { named } }, {}), false);
  assert.equal(await verdict('{"maximum":9007199254740993}', {}, 9007199254740993n), true);

  const [closed, tagged] = [{ additionalProperties: false }, { _id: "a", docSchema: "note" }];
  assert.equal(await verdict(closed, {}, tagged), false);
  assert.equal(await verdict({ ...closed, title: "note | 1.0.0" }, {}, tagged), true);
  assert.equal(await verdict({ ...closed, title: "note | 1.0.0" }, { stored: false }, tagged), false);
});

test("an unknown or mistyped option is named, and null is no option", async () => {
  const refused = [
    [{ format: false }, /no option "format", only .*formats/],
    [{ formats: "false" }, /"formats" must be of type boolean, not string/],
    [{ form: { keepEmpty: true } }, /no option "keepEmpty"/],
    [{ draft: 2020 }, /draft must be 4, 6, 7, 2019-09 or 2020-12, not 2020/],
  ];
  for (const [options, message] of refused) await assert.rejects(compile({}, options), { name: "InputError", message });
  assert.equal(await verdict({ format: "email" }, { formats: null, draft: 7 }, "x"), false);

  const { validate, validateLines } = await compile(named, null);
  assert.throws(() => validate({}, { message: {} }), /no option "message"/);
  assert.throws(() => validateLines("{}", { maxFailures: "1" }), /"maxFailures" must be of type number/);
  assert.deepEqual([{}, {}].map(validate).map(places), [["name:required"], ["name:required"]]);
});

const message = async (options, call) => (await compile(named, options)).validate({}, call).issues[0].message;

test("messages come from the call, then the options, then the language", async () => {
  const languages = ["en", "de", "es", "fr", "ja", "pt"];
  const worded = await Promise.all(languages.map((locale) => message({ locale })));
  assert.equal(new Set(worded).size, languages.length);
  assert.equal(await message({ locale: "DE-ch" }), worded[1]);
  assert.equal(await message({ locale: "constructor" }), worded[0]);
  const options = { locale: "de", messages: { required: "{label}?" } };
  assert.equal(await message(options), "Name?");
  assert.equal(await message(options, { messages: { "name:required": "Who?" } }), "Who?");
});

test("a bad schema or input throws a typed error that names the place", async () => {
  await assert.rejects(compile('{\n "type": }'), { name: "SchemaError", line: 2, column: 10 });
  await assert.rejects(compile('{\n "minimum": "a"}'), { pointer: "/minimum", line: 2 });
  await assert.rejects(compile({ minimum: "a" }), { pointer: "/minimum", line: undefined });
  const unusable = [undefined, null, [], Promise.resolve({}), { maximum: NaN }, { $ref: "elsewhere" }];
  for (const schema of unusable) await assert.rejects(compile(schema), SchemaError);
  await assert.rejects(compile({}, { draft: "5" }), InputError);
  await assert.rejects(compile({}, { messages: { required: 1 } }), InputError);

  const { validate, isValidJson } = await compile(named);
  const cycle = {};
  cycle.self = cycle;
  assert.throws(() => validate(cycle), { name: "InputError", message: /self\/self/ });
  assert.throws(() => isValidJson('{\n"a":}'), { name: "InputError", line: 2 });
  const deep = "[".repeat(100_000) + "]".repeat(100_000);
  for (const json of [{}, null, 5, "", deep, new Uint8Array([34, 255, 34]), new Uint8Array(2 ** 28 + 1)]) {
    assert.throws(() => isValidJson(json), InputError);
  }
  assert.equal(isValidJson('{"name":"a"}'), true);
});

test("JSON Lines give one report, whole or in pieces of any size", async () => {
  const { validateLines, validateStream } = await compile(named);
  const text = '\uFEFF{"name":"é"}\r\n\r\n{}\n{"name":\n{"name":"z"}';
  const report = validateLines(text);
  assert.deepEqual([report.valid, report.invalid], [2, 2]);
  assert.deepEqual(report.failures.map(({ line }) => line), [3, 4]);
  assert.deepEqual(places(report.failures[0]), ["name:required"]);

  const single = [...bytes(text)].map((byte) => Uint8Array.of(byte));
  assert.deepEqual(await validateStream(Readable.from(single)), report);
  const stream = new Blob([text]).stream();
  assert.deepEqual(await validateStream({ getReader: () => stream.getReader() }), report);
  await assert.rejects(validateStream(text), InputError);

  let seen = 0;
  const many = validateLines("{}\n".repeat(30_000), { maxFailures: 2, onFailure: () => seen++ });
  assert.deepEqual([many.invalid, seen, many.failures.length], [30_000, 30_000, 2]);
});

test("an imported module stands for its default export", async () => {
  const { validate } = await compile(await import(`data:text/javascript,export default ${JSON.stringify(named)}`));
  assert.deepEqual(places(validate({})), ["name:required"]);
  await assert.rejects(compile(await import("data:text/javascript,export const schema = {}")), SchemaError);
});

test("a stream of text may be cut inside a character", async () => {
  const { validateStream } = await compile({ const: "😀" });
  assert.deepEqual(await validateStream(Readable.from('"😀"'.split(""))), { valid: 1, invalid: 0, failures: [] });
});
