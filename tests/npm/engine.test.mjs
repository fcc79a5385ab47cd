// The engine's memory, and life after a trap.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compile, InputError } from "docschema";
import { memoryUnderLoad } from "../support/memory.mjs";

test("memory stays flat over many validations and dropped schemas", async () => {
  for (const [early, late] of Object.values(await memoryUnderLoad(compile, 50_000, 4_000))) {
    assert.ok(early > 0 && late <= early * 1.1, `from ${early} MB to ${late} MB`);
  }
});

test("a validator outlives any number of later ones, and later changes to its schema", async () => {
  const schemas = Array.from({ length: 600 }, (_, n) => ({ const: n }));
  const validators = await Promise.all(schemas.map((schema) => compile(schema)));
  for (const schema of schemas) schema.const = "changed";
  for (const [n, { isValid }] of validators.entries()) {
    assert.deepEqual([isValid(n), isValid(n + 1)], [true, false]);
  }
});

test("after a stack overflow inside the engine, it is restarted and validators go on working", async (context) => {
  const { isValidJson } = await compile({ type: "array", items: { $ref: "#" } });
  const nested = "[".repeat(100) + "]".repeat(100);
  // With no stack left, JavaScript cannot compile the code that handles errors.
  assert.throws(() => isValidJson("["), InputError);
  const instances = context.mock.method(WebAssembly, "Instance");
  // Calls the engine with ever more stack, from none, until that is enough.
  function descend() {
    try {
      return descend();
    } catch {
      return isValidJson(nested);
    }
  }
  assert.equal(descend(), true);
  assert.ok(instances.mock.callCount() > 0);
  assert.deepEqual([isValidJson(nested), isValidJson("[1]")], [true, false]);
  assert.equal((await compile({ type: "null" })).isValid(null), true);
});
