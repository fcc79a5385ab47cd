// Runs `docschema serve` on a free loopback port.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const program =
  process.env.DOCSCHEMA ?? fileURLToPath(new URL("../../target/debug/docschema", import.meta.url));

/** Serves the demo bucket, or with `demo: false` `store` or a new empty one. `options` go to the command. */
export async function startServer({ demo = true, store: file, options = [] } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "docschema-"));
  const store = demo ? ["--demo"] : ["--store", file ?? join(folder, "store.db")];
  const command = ["serve", "--listen", "127.0.0.1:0", ...store, ...options];
  const server = spawn(program, command, { cwd: folder });
  const url = await announcedUrl(server);
  const exited = once(server, "exit");

  async function stop() {
    server.kill();
    await exited;
    await rm(folder, { recursive: true, force: true });
  }
  return { url, stop };
}

export function announcedUrl(server) {
  return new Promise((resolve, reject) => {
    let output = "";
    const watch = (chunk) => {
      output = output.slice(-4096) + chunk;
      const found = /(http:\/\/127\.0\.0\.1:[1-9]\d*)\D/.exec(output);
      if (found) resolve(found[1]);
    };
    server.stdout.on("data", watch);
    server.stderr.on("data", watch);
    server.on("error", reject);
    server.on("exit", () => reject(new Error(`the server stopped: ${output}`)));
  });
}
