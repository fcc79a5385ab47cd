// Every required test of the JSON Schema test suite, through each build of the packed package.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { builds } from "./builds.mjs";

const suite = join(import.meta.dirname, "../../../shared/data/json-schema-test-suite");
const skip = !existsSync(suite) && !process.env.CI && "the outside test data is absent";

function jsonFiles(folder, recursive) {
  const names = readdirSync(folder, { recursive }).filter((name) => name.endsWith(".json"));
  return names.map((name) => [name.replaceAll("\\", "/"), readFileSync(join(folder, name), "utf8")]);
}

/** Each number comes as a marked string, so that `1.0` and long numbers reach the engine as written. */
function groupsOf(text) {
  const marked = text.replace(/"(?:[^"\\]|\\.)*"|(-?\d[\d.e+-]*)/gi, (all, number) =>
    number ? `"<number ${number}>"` : all,
  );
  return JSON.parse(marked);
}
const asWritten = (value) => JSON.stringify(value).replace(/"<number (.*?)>"/g, "$1");

for (const [build, compile] of builds) {
  for (const draft of ["4", "6", "7", "2019-09", "2020-12"]) {
    test(`draft ${draft} in the ${build} build`, { skip }, async (context) => {
      const remotes = jsonFiles(join(suite, "remotes"), true);
      const schemas = Object.fromEntries(remotes.map(([name, text]) => [`http://localhost:1234/${name}`, text]));
      const failed = [];
      let count = 0;
      for (const [file, text] of jsonFiles(join(suite, `tests/draft${draft}`), false)) {
        for (const { description, schema, tests } of groupsOf(text)) {
          const validator = await compile(asWritten(schema), { draft, schemas, formats: false });
          for (const { data, valid, description: name } of tests) {
            const json = asWritten(data);
            const verdicts = [validator.isValidJson(json), validator.validateJson(json).valid];
            if (verdicts.includes(!valid)) failed.push(`${file}: ${description}: ${name}`);
            count++;
          }
        }
      }
      assert.deepEqual(failed, []);
      assert.ok(count > 500);
      context.diagnostic(`${count} tests`);
    });
  }
}
