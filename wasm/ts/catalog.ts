// A bucket's schemas at one moment, and a validator for each version that has been needed.

import { Catalog as Engine } from "#glue";
import { guarded, send } from "./engine.js";
import { InputError } from "./errors.js";
import { FORM_OPTIONS } from "./form.js";
import { hold } from "./handle.js";
import { parse, stringify } from "./json.js";
import { CALL_OPTIONS, messagesText } from "./messages.js";
import { checked } from "./options.js";
import type * as Public from "./types.js";
import { createValidator, liveText, result } from "./validator.js";

type Choice = Public.FormOptions & Public.CallOptions & { version?: string | undefined };

export class Catalog {
  readonly releases: readonly Public.Release[];
  readonly #engine: () => Engine;
  readonly #wording: string[];
  readonly #validators = new Map<string, Public.Validator>();

  /** `history` is the answer to `GET /history`. */
  constructor(history: string, wording: string[]) {
    this.#engine = guarded(() => hold(() => new Engine(history)));
    this.#wording = wording;
    this.releases = guarded(() => this.#engine().releases());
  }

  schema<Output, Input>(name: string, options?: Choice) {
    const choice = checked(options, { ...FORM_OPTIONS, ...CALL_OPTIONS, version: "string" });
    const { version, form } = choice;
    const own = messagesText(choice);
    const found = guarded(() => this.#engine().schema(`${name}`, version));
    const validator = createValidator<Output, Input>(
      { text: found.text, written: false },
      { stored: true, schemas: found.schemas },
      own ? [...this.#wording, own] : this.#wording,
      form,
    );
    return Object.assign(validator, { name, version: found.version as string });
  }

  /** Whether the document names a version that this catalog lacks. */
  lacksSchemaOf(document: unknown): boolean {
    return this.#resolve(document).issue !== undefined;
  }

  validate<Document>(document: Document, options?: Public.CallOptions) {
    const { release, issue } = this.#resolve(document);
    if (!release) return result<Document>(document, issue ? [issue] : []);
    const key = `${release.name}@${release.version}`;
    const validator = this.#validators.get(key) ?? this.schema(release.name, { version: release.version });
    this.#validators.set(key, validator);
    return { ...(validator.validate(document, options) as Public.Result<Document>), release };
  }

  stamp<Document extends object>(document: Document, name: string): Document & Public.Tags {
    const text = stringify(document);
    if (!text.startsWith("{")) throw new InputError("only an object can be stamped");
    const stamped = parse<Public.Tags>(guarded(() => this.#engine().stamp(send(text), `${name}`)));
    return { ...document, docSchema: stamped.docSchema, docSchemaVersion: stamped.docSchemaVersion };
  }

  #resolve(document: unknown): { release?: Public.Release; issue?: Public.Issue } {
    const text = liveText(document);
    return guarded(() => this.#engine().resolve(send(text)));
  }
}
