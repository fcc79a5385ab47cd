// What other validators get wrong, in each build.
import assert from "node:assert/strict";
import { test } from "node:test";
import { builds } from "./builds.mjs";

const text = { type: "string" };
const method = (kind, field, rules) => ({
  type: "object",
  required: ["kind", field],
  properties: { kind: { const: kind }, [field]: rules },
});
const payment = {
  oneOf: [method("bank", "iban", text), method("card", "last4", { minLength: 4 }), method("cash", "till", text)],
};
const safeInteger = { type: "integer", maximum: 9007199254740992 };
const optional = { properties: { note: text, n: { type: ["number", "null"] } } };

/** Schema, value and the places of its issues. */
const VALUES = [
  [payment, { kind: "card", last4: "12" }, "last4:minLength"],
  [{ properties: { ship: { required: ["zip"] } } }, { ship: {} }, "ship.zip:required"],
  [{ multipleOf: 0.01 }, 19.99],
  [{ multipleOf: 0.01 }, 4100000.07],
  [{ multipleOf: 0.01 }, 19.9900000001, ":multipleOf"],
  [safeInteger, 9007199254740993n, ":maximum"],
  [safeInteger, 12n],
  [{ maxLength: 2 }, "😀😀"],
  [{ pattern: "^[A-Z]{2}\\-\\d{3}$" }, "AB-123"],
  [{ pattern: "^\\d$" }, "٣", ":pattern"],
  [{ pattern: "^\\p{Lu}\\p{Script=Greek}(?!x)" }, "Éα"],
  [optional, { note: undefined }],
  [optional, { n: NaN }, "n:type"],
];

const contact = { required: ["name"], properties: { name: text, mail: { ...text, format: "email" } } };
const present = { properties: { gift: { type: "object", required: ["to"], properties: { to: text, note: text } } } };
const line = { required: ["qty"], properties: { qty: { type: "integer" } } };

/** Schema, fields, output and the places of its issues. */
const FORMS = [
  [contact, { name: "", mail: "" }, {}, "name:required"],
  [present, { gift: { to: "", note: "" } }, {}],
  [present, { gift: { to: "", note: "Hi" } }, { gift: { note: "Hi" } }, "gift.to:required"],
  [line, { qty: "" }, {}, "qty:required"],
  [line, { qty: " " }, {}, "qty:required"],
  [line, { qty: "7" }, { qty: 7 }],
  [line, { qty: "7x" }, { qty: "7x" }, "qty:type"],
];

const places = ({ issues }) => issues.map(({ path, keyword }) => `${path.join(".")}:${keyword}`);

for (const [build, compile] of builds) {
  test(`values, in the ${build} build`, async () => {
    for (const [schema, value, ...expected] of VALUES) {
      assert.deepEqual(places((await compile(schema)).validate(value)), expected, JSON.stringify(schema));
    }
    assert.equal((await compile(safeInteger)).isValidJson("9007199254740993"), false);
  });

  test(`forms, in the ${build} build`, async () => {
    for (const [schema, fields, output, ...expected] of FORMS) {
      const result = (await compile(schema, { form: true })).validate(fields);
      assert.deepEqual([result.value, places(result)], [output, expected]);
    }
    const keeping = await compile(contact, { form: { keepEmptyStrings: true } });
    assert.deepEqual(places(keeping.validate({ name: "", mail: "" })), ["mail:format"]);
  });
}
