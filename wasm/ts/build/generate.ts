// Writes the modules of `docschema compile`, for Node's command and the bundlers' plugins.

import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { generateModule } from "#tools";
import { InputError, SchemaError } from "../errors.js";
import { checked } from "../options.js";

export interface BuildOptions {
  /** Schema files in JSON or YAML, each perhaps with a `#POINTER`. */
  schemas: string[];
  /** The folder that gets `NAME.js` and `NAME.d.ts` for each. */
  out: string;
  /** Read values as form fields. */
  form?: boolean | undefined;
  /** A language tag such as `de-CH`. A language without a catalogue gets English. */
  locale?: string | undefined;
  /** Whether `format` is asserted. Default: true. */
  formats?: boolean | undefined;
  /** The draft of a schema without `$schema`. Default: 2020-12. */
  draft?: string | number | undefined;
}

/** @internal */
export interface Reporter {
  /** Called with each file that is read or looked for, even if compiling then fails. */
  read(path: string): void;
  warn(message: string): void;
}

const KINDS = { schemas: "object", out: "string", form: "boolean", locale: "string", formats: "boolean", draft: "string or number" };
const EXTENSIONS = ["", ".json", ".jsonc", ".yaml", ".yml"];
/** A bundler or TypeScript takes `NAME.js` for a file with one of these, or the other way round. */
const SOURCE_EXTENSIONS = ["ts", "tsx", "mts", "jsx", "mjs"];

/** @internal Gives the paths of the modules. Nothing is written unless every schema compiles. */
export async function generate(options: BuildOptions, reporter: Reporter): Promise<string[]> {
  const { schemas, out, form = false, locale = "", formats = true, draft } = checked(options, KINDS);
  if (!Array.isArray(schemas) || schemas.length === 0 || !out) throw new InputError("name at least one schema, and the folder to write to");
  const read = (path: string) => {
    reporter.read(resolve(path));
    return { name: relative("", path), uri: pathToFileURL(path).href, text: readFileSync(path) };
  };
  // Under an `$id` on the web, the files still lie beside each other.
  const find = (holder: string, address: string, uri: string) => {
    const urls = [uri, URL.canParse(address, holder) ? new URL(address, holder).href : ""].filter((url) => url.startsWith("file:///"));
    const paths = urls.flatMap((url) => EXTENSIONS.map((extension) => fileURLToPath(url) + extension));
    const path = paths.find(isFile);
    if (path === undefined) paths.forEach(reporter.read);
    return path === undefined ? undefined : read(path);
  };

  const modules = new Map<string, Awaited<ReturnType<typeof generateModule>>>();
  for (const schema of schemas) {
    const [, path = schema, fragment = ""] = (!isFile(schema) && /^(.*?)#(.*)$/.exec(schema)) || [];
    reporter.read(resolve(path));
    if (!isFile(path)) throw new InputError(`${path}: ${existsSync(path) ? "this is a folder; name each schema file" : "there is no such file"}`);
    const module = await generateModule(read(path), find, { fragment, form, locale, formats, draft: draft?.toString() });
    if (modules.has(module.name.toLowerCase())) throw new SchemaError(`${schema}: another schema is also named ${module.name}`);
    const source = SOURCE_EXTENSIONS.map((extension) => join(out, `${module.name}.${extension}`)).find(isFile);
    if (source) throw new InputError(`an import could not tell ${module.name}.js from ${source}; compile into another folder`);
    module.warnings.forEach(reporter.warn);
    modules.set(module.name.toLowerCase(), module);
  }
  const files = [...modules.values()].flatMap(({ name, script, declarations }) => [
    { path: join(out, `${name}.js`), text: script },
    { path: join(out, `${name}.d.ts`), text: declarations },
  ]);
  // An untouched file sets off no watcher.
  const changed = files.filter(({ path, text }) => {
    const before = isFile(path) ? readFileSync(path, "utf8") : undefined;
    const mark = text.slice(0, text.indexOf("\n"));
    if (before?.startsWith(mark) === false) throw new InputError(`${path} was not written by docschema compile, and would be lost`);
    return before !== text;
  });
  mkdirSync(out, { recursive: true });
  for (const { path, text } of changed) writeFileSync(path, text);
  return files.map(({ path }) => path).filter((path) => path.endsWith(".js"));
}

const isFile = (path: string) => existsSync(path) && statSync(path).isFile();
