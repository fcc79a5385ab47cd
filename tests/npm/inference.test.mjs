// Inference and Avro schemas on real data sets, through the packed package and the command.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import avro from "avsc";
import { compile, InputError } from "docschema";
import { infer, survey } from "docschema/tools";
import { commandsIn, VEGA } from "../support/commands.mjs";

const read = (name) => JSON.parse(readFileSync(join(VEGA, name), "utf8"));
const small = readdirSync(VEGA).filter((name) => name.endsWith(".json") && statSync(join(VEGA, name)).size < 200_000);

test("every record of every small data set matches the schema inferred from its set", async () => {
  assert.ok(small.length > 20);
  for (const name of small) {
    const documents = [read(name)].flat();
    const validator = await compile(await infer(documents));
    assert.deepEqual(documents.flatMap((document) => validator.validate(document).issues), [], name);
  }
});

test("the schema is the command's, and the survey has the evidence", async (context) => {
  const { schema, kinds } = await survey(read("movies.json"));
  assert.deepEqual(schema, JSON.parse(commandsIn(context).run("infer", join(VEGA, "movies.json"))));
  assert.deepEqual(schema.properties.Title, { type: ["string", "integer", "null"] });
  assert.deepEqual(schema.properties["Worldwide Gross"], { type: ["integer", "null"], format: "int64" });
  assert.equal(kinds[0].fields.find(({ path }) => path === "Title").nulls, 1);
});

test("options choose the kinds, digits are kept, and text is refused", async () => {
  const documents = [{ type: "a", n: 2n ** 70n }, { type: "b" }];
  assert.equal((await infer(documents)).properties.n.format, "decimal");
  assert.deepEqual(Object.keys((await infer(new Set(documents), { kindField: "type" })).$defs), ["a", "b"]);
  await assert.rejects(infer("[{}]"), InputError);
});

/** Gives a document the names that its Avro schema has, and `null` for the fields it lacks. */
function asAvro(schema, value) {
  if (typeof value !== "object" || value === null) return value ?? null;
  const branch = [schema].flat().find((it) => it.type && (it.type === "array") === Array.isArray(value));
  if (branch.type === "array") return value.map((item) => asAvro(branch.items, item));
  if (branch.type === "map") return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, asAvro(branch.values, it)]));
  const names = branch.fields.map((field) => field.jsonName ?? field.name);
  assert.deepEqual(Object.keys(value).filter((name) => !names.includes(name)), []);
  return Object.fromEntries(branch.fields.map((field, at) => [field.name, asAvro(field.type, value[names[at]])]));
}

test("an Avro library writes every exported document with its schema, and reads it back", (context) => {
  const { run, pipe } = commandsIn(context);
  const stock = Array.from({ length: 40 }, (_, n) => ({ stock: { [`sku-${n}`]: n % 2 ? [n] : null } }));
  const documents = [read("movies.json").slice(0, 400), read("earthquakes.json").features.slice(0, 200), stock].flat();
  pipe(JSON.stringify(documents), "import", "-");
  for (const options of [[], ["--fields", "Title,geometry.coordinates", "--key", "key"]]) {
    const schema = JSON.parse(run("export", "--avro-schema", ...options));
    const type = avro.Type.forSchema(schema, { wrapUnions: "never" });
    const exported = run("export", ...options).trim().split("\n").map((line) => asAvro(schema, JSON.parse(line)));
    assert.equal(exported.length, documents.length);
    assert.deepEqual(JSON.parse(JSON.stringify(exported.map((it) => type.fromBuffer(type.toBuffer(it))))), exported);
  }
});
