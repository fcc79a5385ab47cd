// A bucket's plans at one moment, and a validator for each version that has been needed.

import { createValidator, result } from "#runtime";
import { InputError } from "./errors.js";
import { stringify } from "./json.js";
import { CALL_OPTIONS, checked } from "./options.js";
import type * as Public from "./types.js";

/** The answer to `GET /plans`. */
interface Plans {
  kind_field: string;
  kinds: Record<string, string>;
  versions: Version[];
}

interface Version extends Public.Release {
  standing: "current" | "open" | "earlier" | "retired";
  /** The fields that tell a document of another open version, as lists of names. */
  foreign: string[][];
  plan?: Public.Plan;
  error?: string;
}

type Choice = Public.FormOptions & Public.CallOptions & { version?: string | undefined };
type Fields = Record<string, unknown>;

const releaseOf = ({ name, version }: Version) => ({ name, version });

export class Catalog {
  readonly releases: readonly Public.Release[];
  readonly #plans: Plans;
  readonly #messages: Public.Messages | undefined;
  readonly #validators = new Map<Version, Public.Validator>();

  constructor(text: string, messages: Public.Messages | undefined) {
    this.#plans = JSON.parse(text);
    this.#messages = messages;
    this.releases = this.#plans.versions.filter(({ standing }) => standing === "current").map(releaseOf);
  }

  schema<Output, Input>(name: string, options?: Choice) {
    const { version, form, messages } = checked(options, { form: "boolean or object", ...CALL_OPTIONS, version: "string" });
    const found = this.#require(name, version);
    return Object.assign(this.#compile<Output, Input>(found, form, messages), releaseOf(found));
  }

  /** Whether the document names a version that this catalog lacks. */
  lacksSchemaOf(document: unknown): boolean {
    return "message" in this.#candidates(document);
  }

  validate<Document>(document: Document, options?: Public.CallOptions) {
    const candidates = this.#candidates(document);
    if ("message" in candidates) return result<Document>(document, [candidates]);
    // During a rollout the content tells the version: the one that it comes closest to, the latest first.
    const fits = candidates.map((version) => {
      if (!this.#validators.has(version)) this.#validators.set(version, this.#compile(version));
      const found = this.#validators.get(version)!.validate(document, options) as Public.Result<Document>;
      const foreign = version.foreign.filter((path) => holds(document, path)).length;
      return { distance: found.valid ? Math.min(foreign, 1) : 1000 * foreign + found.issues.length + 1, found: { ...found, release: releaseOf(version) } };
    });
    return fits.reduce((best, fit) => (fit.distance <= best!.distance ? fit : best), fits[0])?.found ?? result<Document>(document, []);
  }

  stamp<Document extends object>(document: Document, name: string): Document & Public.Tags {
    if (!stringify(document).startsWith("{")) throw new InputError("only an object can be stamped");
    const { version } = this.#require(name);
    const { docSchema, docSchemaVersion = version } = document as Partial<Public.Tags>;
    return (docSchema === undefined ? { ...document, docSchema: `${name}`, docSchemaVersion } : { ...document }) as Document & Public.Tags;
  }

  #compile<Output, Input>({ name, version, plan, error }: Version, form?: Choice["form"], messages?: Public.Messages) {
    if (!plan) throw new InputError(`the stored schema ${name}@${version} is invalid: ${error}`);
    return createValidator<Output, Input>(plan, { form, messages: overlaid(this.#messages, messages) });
  }

  #require(name: string, version?: string): Version {
    const found = this.#find(`${name}`, version);
    if ("message" in found) throw new InputError(found.message);
    return found;
  }

  #find(name: string, version?: string): Version | Public.Issue {
    const versions = this.#plans.versions.filter((own) => own.name === name);
    // People who keep sets without a tool also write `2`, `1.1` and `v1.0.4`.
    const whole = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?$/i.exec(`${version}`)?.slice(1).map((part) => BigInt(part ?? 0)).join(".");
    const found = versions.find((own) => (version === undefined ? own.standing === "current" : own.version === whole));
    const [tag, message] =
      version === undefined || versions.length === 0
        ? ["docSchema", `the bucket has no schema named ${JSON.stringify(name)}`]
        : ["docSchemaVersion", `the schema ${JSON.stringify(name)} has no version ${JSON.stringify(version)}`];
    return found ?? { path: [tag], keyword: tag, message };
  }

  /** The versions that a document may answer to, oldest first. */
  #candidates(document: unknown): Version[] | Public.Issue {
    const { kind_field: kindField, kinds, versions } = this.#plans;
    // A tag that is not a string reads as its JSON text.
    const tag = (field: string) => {
      const value = Object.hasOwn(Object(document), field) ? (document as Fields)[field] : undefined;
      return value === undefined || typeof value === "string" ? value : stringify(value);
    };
    const [kind, version] = [tag(kindField), tag("docSchemaVersion")];
    const name = tag("docSchema") ?? kinds[kind !== undefined && Object.hasOwn(kinds, kind) ? kind : "*"];
    if (name === undefined) return [];
    const found = this.#find(name, version);
    if ("message" in found) return found;
    if (version !== undefined && found.standing !== "retired") return [found];
    return versions.filter((own) => own.name === name && (own.standing === "open" || own.standing === "current"));
  }
}

/** `over`'s general keys must also beat `under`'s keys for their cases, such as `format.email`. */
function overlaid(under: Public.Messages = {}, over: Public.Messages = {}): Public.Messages {
  const kept = Object.entries(under).filter(([key]) => key.includes(":") || !("*" in over || key.replace(/\..*/, "") in over));
  return { ...Object.fromEntries(kept), ...over };
}

/** `*` stands for any item or entry. */
function holds(value: unknown, [name, ...rest]: string[]): boolean {
  if (name === undefined) return value !== undefined;
  const children = typeof value === "object" && value ? Object.entries(value) : [];
  return children.some(([own, child]) => (name === "*" || name === own) && holds(child, rest));
}
