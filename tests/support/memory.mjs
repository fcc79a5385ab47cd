// Watches the memory of the compiler and the runtime in loops that never return to the event loop, so no finalizer runs.

const memories = [];
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, given) {
    const made = new Instance(...given);
    if (made.exports.unloadAll ?? made.exports.heapBytes) memories.push(made.exports.memory);
    return made;
  },
});

const megabytes = () => memories.reduce((sum, { buffer }) => sum + buffer.byteLength / 2 ** 20, 0);

const schema = (n) => ({
  required: ["name"],
  properties: {
    name: { type: "string", pattern: `^[a-z]+(-${n})?$` },
    tags: { items: { enum: ["a", "b", n] } },
  },
});

/** Megabytes after the first tenth of each loop and at its end. Import this before compiling. */
export async function memoryUnderLoad(compile, validationCount, schemaCount) {
  const { validate } = await compile(schema(0));
  const validations = [];
  for (let n = 1; n <= validationCount; n++) {
    validate({ name: n % 20 ? "ada" : `${n}`, tags: ["a"] });
    if (n === validationCount / 10 || n === validationCount) validations.push(megabytes());
  }
  const schemas = [];
  for (let n = 1; n <= schemaCount; n++) {
    (await compile(schema(n))).validate({ name: "ada", tags: ["c"] });
    if (n === schemaCount / 10 || n === schemaCount) schemas.push(megabytes());
  }
  return { validations, schemas };
}
