// Times batches beside plain JSON in the browser. Every contender starts from the bytes of a response.
import { decodeBatch, encodeBatch, readColumns } from "/esm/compact.js";

const SAMPLE_MS = 40;
const ROUNDS = 7;

const decoder = new TextDecoder();
const parse = (bytes) => JSON.parse(decoder.decode(bytes));

/** The same columns as readColumns gives. */
function extract(documents, fields) {
  const columns = {};
  for (const field of fields) {
    if (typeof documents[0][field] === "number") {
      const numbers = (columns[field] = new Float64Array(documents.length));
      for (let row = 0; row < documents.length; row++) numbers[row] = documents[row][field];
      continue;
    }
    const [codes, known] = [new Int32Array(documents.length), new Map()];
    for (let row = 0; row < documents.length; row++) {
      const label = documents[row][field];
      let code = known.get(label);
      if (code === undefined) known.set(label, (code = known.size));
      codes[row] = code;
    }
    columns[field] = { labels: [...known.keys()], codes };
  }
  return columns;
}

function handWritten({ fields, rows }) {
  return rows.map((row) => {
    const document = {};
    for (let slot = 0; slot < fields.length; slot++) document[fields[slot]] = row[slot];
    return document;
  });
}

globalThis.measure = async (url) => {
  const plain = new Uint8Array(await (await fetch(url)).arrayBuffer());
  const [bytes, positional] = [await encodeBatch(plain, "bytes"), await encodeBatch(plain, "positional")];
  const [first] = parse(plain);
  const all = Object.keys(first);
  const choices = { all, numbers: all.filter((field) => typeof first[field] === "number") };
  const works = {
    objects: {
      plain: () => parse(plain),
      loop: () => handWritten(parse(positional)),
      positional: async () => (await decodeBatch(positional)).documents,
      bytes: async () => (await decodeBatch(bytes)).documents,
    },
  };
  for (const [name, fields] of Object.entries(choices)) {
    works[name] = {
      plain: () => extract(parse(plain), fields),
      positional: async () => (await readColumns(positional, fields)).columns,
      bytes: async () => (await readColumns(bytes, fields)).columns,
    };
  }
  const times = {};
  for (const [name, contenders] of Object.entries(works)) times[name] = await race(name, contenders);
  return { times, sizes: { plain: plain.length, positional: positional.length, bytes: bytes.length } };
};

/** Contenders take turns, so that a busy moment falls on all of them. Gives the best milliseconds. */
async function race(work, contenders) {
  const expected = JSON.stringify(contenders.plain());
  const best = {};
  for (const [who, run] of Object.entries(contenders)) {
    if (JSON.stringify(await run()) !== expected) throw new Error(`${who} is wrong about ${work}`);
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const [who, run] of Object.entries(contenders)) {
      const start = performance.now();
      let runs = 0;
      for (; performance.now() - start < SAMPLE_MS; runs++) await run();
      best[who] = Math.min(best[who] ?? Infinity, (performance.now() - start) / runs);
    }
  }
  return best;
}
