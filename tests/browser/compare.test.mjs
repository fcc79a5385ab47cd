import { test } from "node:test";
import { visit } from "./visit.mjs";

const person = (properties, rest) => ({ type: "object", properties, ...rest });
const text = { type: "string" };

test(
  "the compare page judges as the command does",
  visit(async ({ page, inspect, see }) => {
    const compare = async (...schemas) => {
      for (const [index, name] of ["Old schema", "New schema"].entries()) {
        const file = { name: "a.json", mimeType: "application/json", buffer: Buffer.from(JSON.stringify(schemas[index])) };
        await page.getByRole("region", { name }).getByLabel("Open").setInputFiles(file);
      }
    };
    await page.goto("/compare");

    const closed = { additionalProperties: false };
    await compare(person({ name: text }, closed), person({ name: text, _id: {} }, closed));
    await see("A patch version");

    await compare(person({ email: text }), person({ mail: text }));
    await see("A field may have been renamed");

    const set = (age) => ({ person: person({ age }, { title: "person | 1.0.0" }), pet: { title: "pet | 1.0.0" } });
    await compare(set({ type: "integer" }), set(text));
    await see("2 schemas compared, 1 changed.");
    await see("person: major");
    await inspect("compare-sets");
  }),
);
