// The `docschema/plugin` entry: runs `docschema compile` before each build, and again on change.

import { existsSync } from "node:fs";
import { type BuildOptions, generate } from "./generate.js";

export type { BuildOptions };

// The little that we use of each bundler, so that the package depends on none of them.
interface RollupContext {
  addWatchFile(path: string): void;
  warn(message: string): void;
}

interface ViteServer {
  watcher: { add(path: string): unknown; on(event: "change" | "add" | "unlink", listener: (path: string) => void): unknown };
  config: { logger: { warn(message: string): void; error(message: string): void } };
  ws: { send(payload: ViteError | { type: "full-reload" }): void; on(event: "connection", listener: () => void): unknown };
}

interface ViteError {
  type: "error";
  err: { message: string; stack: string };
}

interface WebpackCompiler {
  hooks: {
    beforeCompile: { tapPromise(name: string, run: () => Promise<void>): void };
    thisCompilation: { tap(name: string, run: (compilation: WebpackCompilation) => void): void };
  };
}

interface WebpackCompilation {
  fileDependencies: { add(path: string): unknown };
  missingDependencies: { add(path: string): unknown };
  errors: Error[];
  warnings: Error[];
}

const name = "docschema";

export function rollup(options: BuildOptions) {
  return {
    name,
    async buildStart(this: RollupContext): Promise<void> {
      await generate(options, { read: (path) => this.addWatchFile(path), warn: (message) => this.warn(message) });
    },
  };
}

export function vite(options: BuildOptions) {
  const sources = new Set<string>();
  let server: ViteServer | undefined;
  let failure: ViteError | undefined;
  // A development server starts one build, and must outlive a schema that is saved half edited.
  async function serve({ watcher, config, ws }: ViteServer): Promise<void> {
    const read = (path: string) => sources.add(path) && watcher.add(path);
    try {
      await generate(options, { read, warn: (message) => config.logger.warn(message) });
      // Undoing a mistake changes no module, so nothing else would take the error off the page.
      if (failure) ws.send({ type: "full-reload" });
      failure = undefined;
    } catch (error) {
      const { message } = error as Error;
      failure = { type: "error", err: { message, stack: "" } };
      config.logger.error(message);
      ws.send(failure);
    }
  }
  return {
    name,
    async configureServer(own: ViteServer): Promise<void> {
      server = own;
      for (const event of ["change", "add", "unlink"] as const) own.watcher.on(event, (path) => sources.has(path) && serve(own));
      // A page that is opened or reloaded would otherwise run the last good module without a word.
      own.ws.on("connection", () => failure && own.ws.send(failure));
      await serve(own);
    },
    async buildStart(this: RollupContext): Promise<void> {
      if (!server) await rollup(options).buildStart.call(this);
    },
  };
}

export function webpack(options: BuildOptions) {
  return {
    apply({ hooks }: WebpackCompiler): void {
      let [sources, warnings, errors]: [string[], Error[], Error[]] = [[], [], []];
      hooks.beforeCompile.tapPromise(name, async () => {
        [sources, warnings, errors] = [[], [], []];
        const reporter = { read: (path: string) => sources.push(path), warn: (message: string) => warnings.push(new Error(message)) };
        await generate(options, reporter).catch((error: Error) => errors.push(error));
      });
      hooks.thisCompilation.tap(name, (compilation) => {
        for (const path of sources) compilation[existsSync(path) ? "fileDependencies" : "missingDependencies"].add(path);
        compilation.warnings.push(...warnings);
        compilation.errors.push(...errors);
      });
    },
  };
}
