// Every feature, and how each interface that offers it is asked. Those that write come last.
//
// `cli` is a command line, `rest` a method, path and body, and `editor` an address with a class or
// text that shows its view is complete. Each may instead be a function of the bucket, which prepares
// untimed and gives that. For `npm` the function gives the call to time.
import { writeFileSync } from "node:fs";
import { check, compile, compileMigrations, infer, openBucket, readColumns } from "../npm/api.mjs";

const opened = (call) => async (bucket) => {
  const client = await openBucket(bucket.url, "default");
  return () => call(client, bucket);
};

let edits = 0;
/** A schema with a new description, and the version to publish it from. */
async function reworded(bucket, name) {
  const schema = JSON.parse(await bucket.send("GET", `schemas/${name}`));
  const body = { schema: { ...schema, description: `Edit ${edits++}` }, base: schema.title.split(" | ")[1] };
  writeFileSync(bucket.file("edit.json"), JSON.stringify(body.schema));
  return body;
}

const publishing = (name) => ({
  cli: (bucket) => reworded(bucket, name).then(() => `publish ${name} edit.json`),
  rest: async (bucket) => ["POST", `schemas/${name}`, await reworded(bucket, name)],
});

/** Runs after `undo`, which gives it work to do. */
const after = (undo, ask) => async (bucket) => {
  await undo(bucket);
  return typeof ask === "function" ? ask(bucket) : ask;
};
const edited = async (bucket) => bucket.send("POST", "schemas/team", await reworded(bucket, "team"));
const unmigrated = async ({ send }) => {
  await send("POST", "migrate", { name: "match", apply: true });
  await send("POST", "migrate/undo", { name: "match", apply: true });
};
const plain = ({ send }) => send("POST", "compact", { name: "match", form: "plain" });

export const FEATURES = {
  "Open a schema": {
    cli: "show match",
    rest: ["GET", "schemas/match"],
    npm: ({ url }) => async () => (await openBucket(url, "default")).schema("match"),
    editor: ["/schemas/match", "No changes yet"],
  },
  History: { cli: "history", rest: ["GET", "history"], editor: ["/schemas/form-1/history", ".findings"] },
  Lineage: { cli: "migrations lineage match", rest: ["GET", "lineage/match"], editor: ["/schemas/match/lineage", "home_score"] },
  "Propose a migration": { cli: "migrations propose match", rest: ["GET", "proposals/match"] },
  "Derive a layout": { cli: "layouts publish fixture --schema match --dry-run" },
  Types: { cli: "types", rest: ["GET", "types"] },
  "Check a draft": {
    cli: "check new/match.json draft.json",
    rest: ({ draft }) => ["POST", "schemas/match/check", { schema: draft }],
    npm: ({ match, draft }) => () => check(match, draft),
  },
  "Check a folder": { cli: "check old new" },
  Validate: {
    cli: "validate draft.json matches.jsonl",
    npm: ({ draft, text }) => async () => (await compile(draft)).validateLines(text),
  },
  "Fill in a form": {
    async npm({ match, matches }) {
      const [form, fields] = [await compile(match, { form: true }), new URLSearchParams(matches[7])];
      return () => form.validate(fields);
    },
    editor: ["/schemas/match/form", ".form"],
  },
  "Read a document": {
    rest: ["GET", "docs/match-7"],
    npm: opened((client) => client.get("match-7")),
    editor: ["/documents/match-7", ".form"],
  },
  "List documents": {
    rest: ["GET", "docs?schema=match"],
    npm: opened((client) => client.find("match", { limit: 100, include: ["home_team"] })),
    editor: ["/documents?schema=match", "match-10"],
  },
  Audit: { cli: "audit", rest: ["POST", "audit"], editor: ["", ".charts"] },
  Impact: {
    cli: "impact match draft.json",
    rest: ({ draft }) => ["POST", "schemas/match/check", { schema: draft, impact: true }],
  },
  "List affected": { rest: ({ draft }) => ["POST", "schemas/match/affected", { schema: draft }] },
  Infer: {
    cli: "infer --bucket default",
    rest: ["POST", "infer"],
    npm: ({ matches }) => () => infer(matches),
    editor: ["/fields?kind=match", "home_score"],
  },
  "Adopt, dry run": { cli: "adopt --dry-run", rest: ["POST", "adopt", { dry_run: true }] },
  Advise: { cli: "advise", rest: ["POST", "advice"] },
  "Join one key": {
    cli: "join team match --via home_team --key team-0-3",
    rest: ["GET", "join?from=team&to=match&via=home_team&key=team-0-3"],
    npm: opened((client) => client.join("team", "match", { via: "home_team", key: "team-0-3" }).next()),
  },
  "Join all": { cli: "join team match --via home_team" },
  Export: { cli: "export --schema match", rest: ["POST", "export", { schemas: ["match"] }] },
  "Read columns": {
    rest: ["GET", "batch?schema=match&form=bytes&limit=1000000"],
    npm: ({ url }) => async () => readColumns(await fetch(`${url}/api/buckets/default/batch?schema=match&form=bytes&limit=1000000`)),
  },
  "Write a document": {
    rest: ({ matches }) => ["PUT", "docs/match-7", { ...matches[7], docSchema: "match", docSchemaVersion: "1.0.0" }],
    npm: opened((client, { matches }) => client.put("match-8", matches[8], { schema: "match", overwrite: true })),
  },
  "Delete a parent": { rest: after(({ send }) => send("PUT", "docs/spare", { docSchema: "team" }), ["DELETE", "docs/spare"]) },
  Migrate: {
    cli: after(unmigrated, "migrate match --apply"),
    rest: after(unmigrated, ["POST", "migrate", { name: "match", apply: true }]),
    async npm({ migration, matches }) {
      const { upgrade } = await compileMigrations([migration]);
      return () => matches.map((match) => upgrade({ ...match, docSchema: "match", docSchemaVersion: "1.0.0" }));
    },
  },
  Import: {
    cli: "import matches.jsonl --schema match --key id --mode upsert",
    rest: ({ text }) => ["POST", "import?schema=match&key=id&mode=upsert", text],
  },
  Publish: publishing("match"),
  "Publish with dependents": publishing("venue"),
  Restore: {
    cli: after(edited, "restore team 1.0.0"),
    rest: after(edited, async (bucket) => ["POST", "schemas/team/restore", { version: "1.0.0", base: (await reworded(bucket, "team")).base }]),
  },
  "Compact, dry run": { cli: "compact match --as positional --dry-run", editor: ["/storage?name=match", "% less"] },
  Compact: {
    cli: after(plain, "compact match --as positional"),
    rest: after(plain, ["POST", "compact", { name: "match", form: "positional" }]),
  },
};
