// Sample data, and running the program in a scratch folder.
import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { triangles } from "../../tests/support/triangles.mjs";

export const program = resolve(process.env.DOCSCHEMA);
export const folder = mkdtempSync(join(tmpdir(), "docschema-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

/** Runs to the end. Status 1 only means that documents were invalid. */
export function run(command, ...words) {
  const start = performance.now();
  const ran = spawnSync(command, words, { cwd: folder, encoding: "utf8", maxBuffer: 1 << 28 });
  if (ran.error || ran.status > 1 || ran.signal) {
    throw new Error(`${command} ${words.join(" ")} failed: ${ran.error ?? ran.stderr}`);
  }
  return { seconds: (performance.now() - start) / 1000, status: ran.status, out: ran.stdout, error: ran.stderr };
}

/** Like `run`, with the peak resident memory as GNU time gives it. */
export function runWithMemory(...command) {
  const ran = run("env", "time", "-f", "%M", ...command);
  return { ...ran, megabytes: Math.round((Number(ran.error.trim().split("\n").at(-1)) * 1024) / 1e6) };
}

export async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** How many documents, with the lines repeated, make that many bytes. */
export const countFor = (bytes, { lines }) => Math.round((bytes / lines.join("\n").length) * lines.length);

/** Writes NAME.json, and NAME.jsonl with the lines repeated to `count`. */
export function writeFiles(name, { schema, lines }, count) {
  writeFileSync(join(folder, `${name}.json`), JSON.stringify(schema));
  const file = openSync(join(folder, `${name}.jsonl`), "w");
  const block = (size) => Buffer.from(`${lines.slice(0, size).join("\n")}\n`);
  const whole = block(lines.length);
  for (let left = count; left > 0; left -= lines.length) {
    writeSync(file, left >= lines.length ? whole : block(left));
  }
  closeSync(file);
}

export const records = (file) => JSON.parse(readFileSync(`node_modules/vega-datasets/data/${file}`, "utf8"));

function setOf(documents, properties) {
  const schema = { type: "object", properties, required: Object.keys(properties) };
  return { schema, lines: documents.map((document) => JSON.stringify(document)) };
}

const optional = (type, more) => ({ type: [type, "null"], ...more });
const [text, amount] = [optional("string"), optional("integer", { minimum: 0 })];

export const movies = () =>
  setOf(records("movies.json"), {
    Title: { type: "string", minLength: 1 },
    "US Gross": amount,
    "Worldwide Gross": amount,
    "US DVD Sales": amount,
    "Production Budget": amount,
    "Release Date": { type: "string", pattern: "^[A-Z][a-z]{2} \\d{2} \\d{4}$" },
    "MPAA Rating": { enum: ["G", "PG", "PG-13", "R", "NC-17", "Not Rated", "Open", null] },
    "Running Time min": amount,
    Distributor: text,
    Source: text,
    "Major Genre": text,
    "Creative Type": text,
    Director: text,
    "Rotten Tomatoes Rating": optional("integer", { minimum: 0, maximum: 100 }),
    "IMDB Rating": optional("number", { minimum: 0, maximum: 10 }),
    "IMDB Votes": amount,
  });

export const flights = () =>
  setOf(records("flights-20k.json"), {
    date: { type: "string", pattern: "^\\d{4}/\\d{2}/\\d{2} \\d{2}:\\d{2}$" },
    delay: { type: "integer", maximum: 240 },
    distance: { type: "integer", minimum: 1 },
    origin: { type: "string", minLength: 3, maxLength: 3 },
    destination: { type: "string", minLength: 3, maxLength: 3 },
  });

export function triangleSet() {
  const length = { type: "number", exclusiveMinimum: 0 };
  return setOf(triangles(50_000), {
    opposite_length_in_mm: length,
    adjacent_length_in_mm: length,
    angle_in_radians: { type: "number", minimum: 0, maximum: 1.571 },
    colour_label: { type: "string" },
  });
}

/** One of the real schemas, with its documents, from the outside test data. */
export function real(name) {
  const read = (file) => readFileSync(`../shared/data/documents/${name}/${file}`, "utf8");
  return { schema: JSON.parse(read("schema.json")), lines: read("documents.jsonl").trim().split("\n") };
}

/** With a kind in each document, which a bucket's settings can map to the schema. */
export function ofKind(docType, { schema, lines }) {
  const properties = { ...schema.properties, docType: { type: "string" } };
  const tagged = lines.map((line) => JSON.stringify({ ...JSON.parse(line), docType }));
  return { schema: { ...schema, properties }, lines: tagged };
}
