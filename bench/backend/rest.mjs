// Validated against unvalidated writes through the REST API, with wrk. The documents differ only in
// their kind: the bucket maps one kind to a schema, and the other to none.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startServer } from "../../tests/support/server.mjs";
import { folder, movies, ofKind, run } from "./support.mjs";

const ROUNDS = 4;
const KINDS = { validated: "movie", unvalidated: "other" };

const server = await startServer({ demo: false, options: ["--bucket", "bench"] });
try {
  const bucket = `${server.url}/api/buckets/bench`;
  const send = async (method, path, body) => {
    const answer = await fetch(`${bucket}/${path}`, { method, body });
    if (!answer.ok) throw new Error(await answer.text());
    return answer.json();
  };
  await send("POST", "schemas/movie", JSON.stringify({ schema: movies().schema }));
  await send("PUT", "settings", JSON.stringify({ kinds: { movie: "movie" } }));
  for (const [name, kind] of Object.entries(KINDS)) {
    const [document] = ofKind(kind, movies()).lines;
    const { schema } = await send("PUT", "docs/probe", document);
    if ((schema === null) !== (name === "unvalidated")) throw new Error(`${name} is not so`);
    const script = `local n = 0
      function request()
        n = n + 1
        return wrk.format("PUT", wrk.path .. "/docs/k" .. n % 10000, nil, [==[${document}]==])
      end`;
    writeFileSync(join(folder, `${name}.lua`), script);
  }

  const totals = Object.fromEntries(Object.keys(KINDS).map((name) => [name, { rate: 0, errors: 0 }]));
  // The first round only fills the bucket.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const name of round % 2 ? Object.keys(KINDS) : Object.keys(KINDS).toReversed()) {
      const { out } = run("wrk", "-t1", "-c256", "-d2s", "--timeout", "10s", "-s", `${name}.lua`, bucket);
      const failures = out.match(/(Socket errors|Non-2xx or 3xx responses):.*/g) ?? [];
      for (const number of failures.flatMap((line) => line.split(":")[1].match(/\d+/g))) {
        totals[name].errors += Number(number);
      }
      if (round > 0) totals[name].rate += Math.round(Number(/Requests\/sec:\s*(\S+)/.exec(out)[1]) / ROUNDS);
    }
  }
  console.table(totals);
  const kept = (100 * totals.validated.rate) / totals.unvalidated.rate;
  console.log(`A validated write keeps ${kept.toFixed(0)}% of the throughput, at 256 connections.`);
} finally {
  await server.stop();
}
