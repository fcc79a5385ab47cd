// What every consumer runs. It needs both modules, a catalogue and the shared error class.
import { compile, SchemaError } from "docschema";

export async function probe() {
  const schema = { properties: { age: { type: "integer" } } };
  const { validate } = await compile(schema, { form: true, locale: "de" });
  const { check } = await import("docschema/tools");
  return JSON.stringify({
    value: validate({ age: "7" }).value,
    message: validate({ age: "x" }).issues[0].message,
    bump: (await check(schema, schema)).bump,
    typed: await check(schema, "{").catch((error) => error instanceof SchemaError),
  });
}
