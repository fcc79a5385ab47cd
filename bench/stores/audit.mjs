// Times `audit` on CouchDB and MongoDB, start-up included, beside only reading the same documents.
import { ok, strictEqual } from "node:assert";
import { flights, movies, ofKind, program, run, runWithMemory, seconds, writeFiles } from "../backend/support.mjs";
import { couchdb, mongodb } from "./servers.mjs";

const ROUNDS = 3;

const table = {};
for (const [start, count] of [[couchdb, 30_000], [mongodb, 300_000]]) {
  const server = await start();
  for (const [name, set] of Object.entries({ movies: movies(), flights: flights() })) {
    const store = ["--store", server.url, "--bucket", name];
    writeFiles("data", ofKind(name, set), count);
    // Written before the schema applies, as invalid documents could not be imported under it.
    const imported = run(program, "import", "data.jsonl", ...store);
    run(program, "publish", name, "data.json", ...store);
    run(program, "settings", "--kind", `${name}=${name}`, ...store);
    let megabytes;
    const contenders = {
      bytes: () => server.bytes(name),
      decoded: async () => ok((await server.decoded(name)) >= count),
      audit() {
        const ran = runWithMemory(program, "audit", "--json", ...store);
        const { valid, invalid } = JSON.parse(ran.out);
        strictEqual(valid + invalid, count);
        ({ megabytes } = ran);
      },
    };
    const best = {};
    for (let round = 0; round < ROUNDS; round++) {
      for (const [who, work] of Object.entries(contenders)) best[who] = Math.min(best[who] ?? Infinity, await seconds(work));
    }
    const against = (who) => `${best[who].toFixed(2)} s, ${(best.audit / best[who]).toFixed(2)}x`;
    table[`${start.name} ${name}`] = {
      documents: count,
      import: `${imported.seconds.toFixed(1)} s`,
      audit: `${best.audit.toFixed(2)} s, ${megabytes} MB`,
      "read and decode": against("decoded"),
      "read bytes": against("bytes"),
    };
  }
  await server.stop();
}
console.table(table);
