// Checks the options that callers pass, since a misspelt one would change a verdict unnoticed.

import { InputError } from "./errors.js";
import type { CallOptions } from "./types.js";

export const CALL_OPTIONS = { messages: "object" };

/** For each option, what `typeof` may give for it. */
export type Kinds<Options> = Record<keyof Options, string>;

/** A copy without the options that are `null` or `undefined`. Both also stand for no options. */
export function checked<Options extends object>(given: Options | null | undefined, kinds: Kinds<Options>): Options {
  const options: Record<string, unknown> = {};
  // A number passes, as `list.map(validate)` gives each index.
  if (typeof given === "string") throw new InputError("options must be an object, not a string");
  for (const [name, value] of Object.entries(given ?? {})) {
    if (!Object.hasOwn(kinds, name)) {
      throw new InputError(`there is no option "${name}", only ${Object.keys(kinds).join(", ")}`);
    }
    if (value === undefined || value === null) continue;
    const kind = kinds[name as keyof Options];
    if (!kind.includes(typeof value)) {
      throw new InputError(`the option "${name}" must be of type ${kind}, not ${typeof value}`);
    }
    options[name] = value;
  }
  return options as Options;
}

/** The text of the caller's catalogue, if there is one. */
export function messagesText({ messages }: CallOptions): string {
  for (const [key, template] of Object.entries(messages ?? {})) {
    if (template !== undefined && typeof ((template as { other?: unknown } | null)?.other ?? template) !== "string") {
      throw new InputError(`invalid messages: the message "${key}" must be text, or plural forms that include "other"`);
    }
  }
  return messages ? JSON.stringify(messages) : "";
}

export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}
