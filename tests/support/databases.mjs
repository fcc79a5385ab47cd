// Starts CouchDB or MongoDB on loopback, with its files in `folder`. Each ends with this process at the latest.
import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, listening } from "./ports.mjs";

const installed = (path) => join(process.env.DOCSCHEMA_DATABASES, path);

async function start(port, program, words, variables) {
  const child = spawn(installed(program), words, { stdio: "ignore", env: { ...process.env, ...variables } });
  const stop = () => child.kill("SIGKILL");
  process.prependListener("exit", stop);
  await listening(port, child);
  return stop;
}

export async function startCouchdb(folder) {
  const port = await freePort();
  mkdirSync(folder);
  writeFileSync(join(folder, "vm.args"), "+Bd -noinput +SDio 16");
  writeFileSync(
    join(folder, "local.ini"),
    `[couchdb]\nsingle_node = true\ndatabase_dir = ${folder}\nview_index_dir = ${folder}\n[smoosh]\nstate_dir = ${folder}\n` +
      `db_channels =\n[chttpd]\nbind_address = 127.0.0.1\nport = ${port}\n[admins]\nadmin = secret\n`,
  );
  const stop = await start(port, "bin/couchdb", [], {
    COUCHDB_ARGS_FILE: join(folder, "vm.args"),
    COUCHDB_INI_FILES: `${installed("lib/couchdb/etc/default.ini")} ${join(folder, "local.ini")}`,
  });
  return { host: `127.0.0.1:${port}`, login: "admin:secret", stop };
}

export async function startMongodb(folder) {
  const port = await freePort();
  mkdirSync(folder);
  const words = ["--dbpath", folder, "--bind_ip", "127.0.0.1", "--port", port, "--nounixsocket"];
  return { host: `127.0.0.1:${port}`, stop: await start(port, "bin/mongod", words) };
}
