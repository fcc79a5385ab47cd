// A CouchDB or MongoDB of the tests' own, on which each test starts afresh.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startCouchdb, startMongodb } from "./databases.mjs";
import { program } from "./server.mjs";

/** Each starts its database, and gives a function for the URL of an empty store. */
const KINDS = {
  async couchdb(folder) {
    const { host, login, stop } = await startCouchdb(folder);
    const headers = { Authorization: `Basic ${btoa(login)}` };
    const ask = async (method, path) => (await fetch(`http://${host}/${path}`, { method, headers })).json();
    async function empty() {
      const buckets = (await ask("GET", "_all_dbs")).filter((name) => !name.startsWith("_"));
      await Promise.all(buckets.map((name) => ask("DELETE", encodeURIComponent(name))));
      return `couchdb://${login}@${host}`;
    }
    return { empty, stop };
  },
  async mongodb(folder) {
    const { host, stop } = await startMongodb(folder);
    let databases = 0;
    return { empty: () => `mongodb://${host}/test${++databases}`, stop };
  },
};

/** The sample data exists only while a server shows it, in that server's temporary folder. */
async function saveDemo(folder, file) {
  mkdirSync(folder);
  const words = ["serve", "--demo", "--listen", "127.0.0.1:0"];
  const server = spawn(program, words, { env: { ...process.env, TMPDIR: folder }, stdio: ["ignore", "pipe", "ignore"] });
  try {
    await once(server.stdout, "readable");
    copyDemo(join(folder, readdirSync(folder)[0], "demo.db"), file);
  } finally {
    server.kill();
  }
}

const copyDemo = (from, to) => execFileSync(program, ["copy", to, "--store", from, "--bucket", "demo"], { stdio: "pipe" });

export async function startStore(kind) {
  const folder = mkdtempSync(join(tmpdir(), "docschema-"));
  const demo = join(folder, "demo.db");
  const [database] = await Promise.all([KINDS[kind](join(folder, kind)), saveDemo(join(folder, "demo"), demo)]);
  return {
    /** The URL of a store that holds the demo bucket, or nothing. */
    async fresh(withDemo) {
      const url = await database.empty();
      if (withDemo) copyDemo(demo, url);
      return url;
    },
    stop() {
      database.stop();
      rmSync(folder, { recursive: true, maxRetries: 5 });
    },
  };
}
