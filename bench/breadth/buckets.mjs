// A bucket of football matches among generated schemas, and the files that go with it.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "../../tests/support/server.mjs";
import { folder, records } from "../backend/support.mjs";
import { fields } from "../fields.mjs";

const PUBLISHES_PER_SCHEMA = 5;

const times = (length, make) => Array.from({ length }, (_, n) => make(n));
const lines = (list) => list.map((document) => JSON.stringify(document)).join("\n");
const object = (properties, more) => ({ type: "object", properties, ...more });
const team = { type: "string", "x-references": "team" };
const score = { type: "integer", minimum: 0 };

/** Each revision adds a field. Every fourth schema embeds a venue, and every fifth refers to a team. */
const filler = (n, revision) =>
  object({ ...fields(12 + revision, n), ...(n % 4 === 0 && { venue: { $ref: "venue" } }), ...(n % 5 === 0 && { team }) });

function documents(count) {
  const [played, cars] = [records("football.json"), records("cars.json")];
  const names = [...new Set(played.flatMap((match) => [match.home_team, match.away_team]))];
  // More matches are more seasons, each with teams of its own.
  const season = (n) => Math.floor(n / played.length);
  const key = (name, n) => `team-${n}-${names.indexOf(name)}`;
  const match = (n) => {
    const { home_team, away_team, ...rest } = played[n % played.length];
    const sides = { home_team: key(home_team, season(n)), away_team: key(away_team, season(n)) };
    return { id: `match-${n}`, ...rest, ...sides, [`field${5 * (n % 20) + 1}`]: n };
  };
  return {
    teams: times(season(count) + 1, (n) => names.map((name) => ({ id: key(name, n), name }))).flat(),
    matches: times(count, match),
    cars: times(count / 10, (n) => ({ id: `car-${n}`, docType: "car", ...cars[n % cars.length] })),
  };
}

/** The answer's text, after following a job to its end. */
async function request(url, method, body) {
  const answer = await fetch(url, { method, body: typeof body === "object" ? JSON.stringify(body) : body });
  const text = await answer.text();
  if (!answer.ok) throw new Error(`${method} ${url}: ${text}`);
  if (answer.status !== 202) return text;
  for (;;) {
    const { state, result } = JSON.parse(await request(new URL(answer.headers.get("location"), url), "GET"));
    if (state === "done") return JSON.stringify(result);
    if (state !== "running") throw new Error(`${method} ${url}: ${JSON.stringify(result)}`);
    await sleep(50);
  }
}

export async function serveBucket(label, size) {
  const file = (path) => join(folder, label, path);
  for (const side of ["old", "new"]) mkdirSync(file(side), { recursive: true });
  const server = await startServer({ demo: false, store: file("store.db"), options: ["--bucket", "default"] });
  const send = (method, path, body) => request(`${server.url}/api/buckets/default/${path}`, method, body);
  const versions = {};
  async function publish(name, schema, major = false) {
    ({ version: versions[name] } = JSON.parse(await send("POST", `schemas/${name}`, { schema, base: versions[name], major })));
    if (versions[name] === "1.0.0") writeFileSync(file(`old/${name}.json`), JSON.stringify(schema));
    writeFileSync(file(`new/${name}.json`), JSON.stringify(schema));
  }

  const [id, goals] = [{ type: "string" }, { type: ["integer", "null"], minimum: 0 }];
  const own = { id, date: { type: "string", format: "date" }, division: id, home_team: team, away_team: team, home_score: goals, away_score: goals };
  const match = object({ ...own, ...fields(size.fields) }, { required: ["date"], "x-relationship": false });
  const venue = object(fields(6));
  await publish("venue", venue);
  await publish("team", object({ id, name: id }));
  await publish("match", match);
  const fillers = size.schemas - 3;
  for (let n = 0; n < size.schemas * PUBLISHES_PER_SCHEMA - 3; n++) {
    await publish(`form-${n % fillers}`, filler(n % fillers, Math.floor(n / fillers)));
  }

  const all = documents(size.documents);
  await send("POST", "import?key=id&schema=team", lines(all.teams));
  await send("POST", "import?key=id&schema=match", lines(all.matches));
  await send("POST", "import?key=id", lines(all.cars));
  const draft = { ...match, properties: { ...match.properties, home_score: { ...goals, maximum: 3 } } };
  await publish("match", { ...match, properties: { ...match.properties, points: score } }, true);
  const steps = [{ op: "compute", path: "/points", expression: "size(division)" }];
  const migration = { schema: "match", from: "1.0.0", to: "2.0.0", steps };
  await send("POST", "migrations", migration);
  writeFileSync(file("draft.json"), JSON.stringify(draft));
  const text = lines(all.matches);
  writeFileSync(file("matches.jsonl"), text);
  return { ...server, file, send, match, draft, migration, text, matches: all.matches };
}
