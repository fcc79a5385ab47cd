// CouchDB and MongoDB on loopback, each with the plainest ways to read a whole bucket.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MongoClient } from "mongodb";
import { folder } from "../backend/support.mjs";

const installed = (path) => join(process.env.DOCSCHEMA_DATABASES, path);

async function place(name) {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  listener.close();
  mkdirSync(join(folder, name));
  return { port, data: join(folder, name) };
}

function start(program, words, variables) {
  const child = spawn(installed(program), words, { stdio: "ignore", env: { ...process.env, ...variables } });
  const stop = () => child.kill("SIGKILL");
  process.prependListener("exit", stop);
  return stop;
}

export async function couchdb() {
  const { port, data } = await place("couchdb");
  writeFileSync(join(data, "vm.args"), "+Bd -noinput +SDio 16");
  writeFileSync(
    join(data, "local.ini"),
    `[couchdb]\nsingle_node = true\ndatabase_dir = ${data}\nview_index_dir = ${data}\n[smoosh]\nstate_dir = ${data}\n` +
      `db_channels =\n[chttpd]\nbind_address = 127.0.0.1\nport = ${port}\n[admins]\nadmin = bench\n`,
  );
  const stop = start("bin/couchdb", [], {
    COUCHDB_ARGS_FILE: join(data, "vm.args"),
    COUCHDB_INI_FILES: `${installed("lib/couchdb/etc/default.ini")} ${join(data, "local.ini")}`,
  });
  const get = (path) =>
    fetch(`http://127.0.0.1:${port}/${path}`, { headers: { authorization: `Basic ${btoa("admin:bench")}` } });
  while (!(await get("_up").catch(() => undefined))?.ok) await sleep(200);
  const all = (bucket) => get(`${bucket}/_all_docs?include_docs=true`);
  return {
    stop,
    url: `couchdb://admin:bench@127.0.0.1:${port}`,
    bytes: async (bucket) => (await all(bucket)).body.pipeTo(new WritableStream()),
    decoded: async (bucket) => (await (await all(bucket)).json()).rows.length,
  };
}

export async function mongodb() {
  const { port, data } = await place("mongodb");
  const kill = start("bin/mongod", ["--dbpath", data, "--bind_ip", "127.0.0.1", "--port", port, "--nounixsocket"]);
  const url = `mongodb://127.0.0.1:${port}/bench`;
  const client = await MongoClient.connect(url);
  const read = async (bucket, options) => {
    const cursor = client.db().collection(bucket).find({}, options);
    let count = 0;
    while (await cursor.hasNext()) count += cursor.readBufferedDocuments().length;
    return count;
  };
  return {
    stop: () => client.close().then(kill),
    url,
    bytes: (bucket) => read(bucket, { raw: true }),
    decoded: (bucket) => read(bucket, {}),
  };
}
