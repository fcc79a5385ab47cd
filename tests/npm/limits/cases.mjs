// Input at and past each limit of docs/limits.md.
//
// `files` makes a case's input. `command` reads it natively and `call` in WebAssembly, and what either
// prints or throws must match `expected`.

const MiB = 2 ** 20;
const VALID = /"valid": ?(1|true)/;
const issue = (keyword) => new RegExp(`"keyword": ?"${keyword}"`);
const times = (name, count) => new RegExp(`^(?:(?:(?!"${name}").)*"${name}"){${count}}(?!.*"${name}")`, "s");
const list = (length, item) => Array.from({ length }, (_, at) => item(at));
const members = (length, entry) => Object.fromEntries(list(length, entry));
const nested = (depth, inner = "") => "[".repeat(depth) + inner + "]".repeat(depth);
const lines = (length, item) => list(length, (at) => JSON.stringify(item(at))).join("\n");
const to = (at) => ({ $ref: `#/$defs/${at}` });

/** `length` definitions that each lead to the next. */
const chain = (length, link, last) => ({
  ...to(0),
  $defs: { ...members(length, (at) => [at, link(to(at + 1))]), [length]: last },
});
const doubling = (keyword) => chain(60, (next) => ({ [keyword]: [next, next] }), { type: "string" });
const patterns = (length, pattern) => ({ properties: members(length, (at) => [at, { pattern: pattern(at) }]) });

/** Each way down binds the anchors at the bottom differently. */
function dynamic(levels) {
  const [address, anchor] = [(name) => `https://example.com/${name}`, (at) => ({ $dynamicAnchor: `n${at}` })];
  const upper = (at) => ({ $defs: { own: anchor(at) }, properties: { a: { $ref: `a${at + 1}` }, b: { $ref: `b${at + 1}` } } });
  const bottom = { $defs: members(levels, (at) => [at, anchor(at)]), allOf: list(levels, (at) => ({ $dynamicRef: `#n${at}` })) };
  const level = (at) => [`a${at}`, `b${at}`].map((name) => [name, { $id: address(name), ...(at < levels ? upper(at) : bottom) }]);
  return { $ref: address("a0"), $defs: Object.fromEntries(list(levels + 1, level).flat()) };
}

const validating = (expected, input) => ({
  expected,
  files: () => {
    const [schema, document = "1"] = input();
    return { schema, document };
  },
  command: "validate schema document --array one-document --json",
  call: async ({ schema, document }, compile) => {
    const { isValidJson, validateJson } = await compile(`${schema}`);
    return isValidJson(document) ? { valid: true } : validateJson(document).issues;
  },
});

const importing = (expected, name, text) => ({ expected, files: () => ({ [name]: text() }), command: `import ${name}` });

const inferring = (expected, documents) => ({
  expected,
  files: () => ({ documents: documents() }),
  command: "infer documents",
  call: async (files) => (await import("docschema/tools")).infer(`${files.documents}`.split("\n").map((it) => JSON.parse(it))),
});

const computing = (expected, expression) => ({
  expected,
  files: () => ({
    v1: { fields: ["all"] },
    v2: { fields: ["all", "a"] },
    migration: { layout: "it", from: "v1", to: "v2", steps: [{ op: "compute", path: "/a", expression }] },
    document: { datatype: "it/v1", data: [list(200, (at) => at)] },
  }),
  command: "layouts publish it v1 && layouts publish it v2 && import document && migrations add migration && export --upgrade",
  call: async ({ migration, document }) => {
    const { compileMigrations } = await import("docschema/migrate");
    const { upgrade } = await compileMigrations([JSON.parse(migration)]);
    return upgrade({ all: JSON.parse(document).data[0] }, { layout: "it/v1" });
  },
});

/** Four keys at each of twelve levels: no object is wide, but nearly every path is new. */
const branch = (at) => list(12, (level) => "abcd"[(Math.imul(at, 0x9e3779b1) >>> (2 * level + 8)) & 3]).reduce((inner, key) => ({ [key]: inner }), at);

const sits = (pigeon, hole) => ({ required: [`${pigeon}-${hole}`] });
const pigeonholes = {
  type: "object",
  allOf: [
    ...list(11, (pigeon) => ({ anyOf: list(10, (hole) => sits(pigeon, hole)) })),
    ...list(10, (hole) => ({ oneOf: list(11, (pigeon) => sits(pigeon, hole)) })),
  ],
};

export const cases = {
  "the largest stored document": importing(/Imported 1 /, "in.jsonl", () => `{"a":"${"x".repeat(16 * MiB - 8)}"}`),
  "a larger stored document": importing(/the limit is 16777216/, "in.jsonl", () => `{"a":"${"x".repeat(16 * MiB - 7)}"}`),
  "the longest key": importing(/Imported 1 /, "in.json", () => ({ _id: "k".repeat(246) })),
  "a longer key": importing(/a key has 1 to 246 bytes/, "in.json", () => ({ _id: "k".repeat(247) })),
  "a row of CSV without end": importing(/line 2.*longer than 16 MiB/, "in.csv", () => `a\n"${"x\n".repeat(9 * MiB)}`),
  "a document of over 256 MiB": validating(/256 MiB/, () => [true, Buffer.alloc(256 * MiB + 1, "1")]),
  "a layout of over 256 MiB": {
    expected: /the file is larger than 256 MiB/,
    files: () => ({ layout: Buffer.alloc(256 * MiB + 1, " ") }),
    command: "layouts publish it layout",
  },
  "a line of over 64 MiB": {
    expected: /"valid":1,"invalid":1.*longer than 64 MiB/,
    call: async (_, compile) => (await compile(true)).validateLines(`${"1".repeat(64 * MiB + 1)}\n1`),
  },
  "an input's name with 33 parts": {
    expected: /more than 32 parts/,
    call: async (_, compile) => (await compile(true)).validate(new URLSearchParams(`a${".a".repeat(32)}=1`)),
  },
  "an input's index in the billions": {
    expected: VALID,
    call: async (_, compile) => (await compile({ type: "object", properties: { a: { type: "array" } } })).validate(new URLSearchParams("a[4000000000]=1")),
  },

  "the deepest document": validating(VALID, () => [{ items: { $ref: "#" } }, nested(127)]),
  "a deeper document": validating(/column 128|"column": ?128/, () => [true, nested(128)]),
  "a million levels": validating(/nested more than 127 levels/, () => [true, nested(1e6)]),
  "a million values": validating(VALID, () => [{ items: { type: "integer" } }, list(1e6, (at) => at)]),
  "100,000 faults": validating(times("keyword", 100), () => [{ items: { type: "null" } }, list(1e5, (at) => at)]),
  "one repeat among 50,000 long numbers": validating(issue("uniqueItems"), () => [
    { uniqueItems: true },
    `[${list(50_001, (at) => 10n ** 30n + BigInt(at % 50_000))}]`,
  ]),
  "two wide objects in different orders": validating(issue("uniqueItems"), () => [
    { uniqueItems: true },
    [members(200_000, (at) => [`k${at}`, at]), members(200_000, (at) => [`k${199_999 - at}`, 199_999 - at])],
  ]),
  "an exponent in the billions": validating(issue("maximum"), () => [{ type: "integer", maximum: 5, multipleOf: 0.01 }, "1e4000000000"]),
  "a number with a million digits": validating(issue("maximum"), () => [{ maximum: 5.5, multipleOf: 0.07 }, `${"7".repeat(1e6)}.07`]),

  "a schema of over 16 MiB": validating(/larger than 16 MiB/, () => [{ description: "x".repeat(16 * MiB) }]),
  "a schema of over 500,000 values": validating(/more than 500000 values/, () => [{ enum: list(500_000, (at) => at) }]),
  "a schema with 10,000 fields": validating(issue("type"), () => [
    { properties: members(10_000, (at) => [at, { type: "string", maxLength: at }]) },
    { 9999: 1 },
  ]),
  "a schema nested too deeply": validating(/nested more than 127 levels/, () => [`${'{"not":'.repeat(1e5)}{}${"}".repeat(1e5)}`]),
  "dynamic references that double": validating(/more than 500000 subschemas/, () => [dynamic(22)]),
  "a chain of 1,000 references": validating(issue("type"), () => [chain(1000, (next) => next, { type: "null" })]),
  "a chain of 5,000": validating(/more than 1024 subschemas in a row/, () => [chain(5000, (next) => next, true)]),
  "a long chain at each level": validating(issue("depth"), () => [chain(300, (next) => next, { items: to(0) }), nested(100)]),
  "references that double, on a valid value": validating(VALID, () => [doubling("allOf"), '"a"']),
  "references that double in allOf": validating(issue("type"), () => [doubling("allOf")]),
  "references that double in anyOf": validating(/"keyword": ?"(type|anyOf)"/, () => [doubling("anyOf")]),

  "a pattern of over 100,000 bytes": validating(/longer than 100000 bytes/, () => [{ pattern: "a".repeat(100_001) }]),
  "a pattern of over a million parts": validating(/patterns are too large/, () => [{ pattern: "(?:(?:a+b){900}c){900}" }]),
  "many large patterns": validating(/the patterns are too large/, () => [patterns(1000, (at) => `${at}(?:\\p{L}+,){1000}`)]),
  "many patterns too large to compare": {
    expected: /the patterns are too large/,
    files: () => ({ old: patterns(1000, (at) => `${at}\\p{L}{100}`), next: { type: "null" } }),
    command: "check old next",
  },
  "many long counts of one class": validating(VALID, () => [patterns(200, (at) => `^[a-z]{1,${65_000 + at}}$`)]),
  "nested repeats": validating(issue("pattern"), () => [{ pattern: "^(a+)+$" }, `"${"a".repeat(1e5)}!"`]),
  "nested repeats in a lookahead": validating(issue("pattern"), () => [{ pattern: "^(?=(a+)+$)" }, `"${"a".repeat(1e5)}!"`]),
  "a pattern too complex to check, under not": validating(/"keyword"/, () => [{ not: { pattern: "^(a+)+\\1$" } }, `"${"a".repeat(100)}!"`]),
  "nested repeats with a backreference": validating(/too complex/, () => [{ pattern: "^(a+)+\\1$" }, `"${"a".repeat(100)}!"`]),

  "a comparison that no search ends": {
    expected: /ran out of its work budget/,
    files: () => ({ old: pigeonholes, next: { type: "null" } }),
    command: "check old next --json",
    call: async ({ old, next }) => (await import("docschema/tools")).check(`${old}`, `${next}`),
  },
  "inference from 5,000 keys": inferring(/^(?!.*"k1").*"additionalProperties"/s, () => lines(5000, (at) => ({ stock: { [`k${at}`]: at } }))),
  "inference from 127 levels": inferring(times("items", "30,33"), () => `{"a":${nested(126)}}`),
  "inference from 100,000 places": inferring(/"[abcd]": ?\{\}/, () => lines(20_000, (at) => ({ tree: branch(at) }))),
  "an audit that finds 3,000 fields": {
    expected: /"truncated": ?true/,
    files: () => ({ schema: { properties: { a: true } }, documents: lines(3000, (at) => ({ [`f${at}`]: 1 })) }),
    command: "publish it schema && import documents --schema it && audit --json",
  },
  "inference from 1,001 kinds": inferring(/docType.*1000|1000.*docType/, () => lines(1001, (at) => ({ docType: `k${at}` }))),
  "an expression of over 4,096 bytes": computing(/at most 4096 bytes/, `'${"a".repeat(4095)}'`),
  "an expression of over 32 levels": computing(/cannot be read/, `${"(".repeat(500)}1${")".repeat(500)}`),
  "an expression that doubles its text": computing(/more than 64 MiB/, `['abc']${".map(s, s + s + s + s)".repeat(20)}`),
  "an expression of 8 million iterations": computing(/iteration/, "all.all(a, all.all(b, all.all(c, true)))"),
  "a batch that claims 4 billion documents": {
    expected: /more than 67108864 values/,
    call: async () => (await import("docschema/compact")).decodeBatch(Buffer.from("\xa2\x65count\x1a\xff\xff\xff\xff\x67columns\xa0", "latin1")),
  },
};
