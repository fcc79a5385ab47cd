// Checks the options that callers pass, since a misspelt one would change a verdict unnoticed.

import { InputError } from "./errors.js";

/** For each option, what `typeof` may give for it. */
export type Kinds<Options> = Record<keyof Options, string>;

/** A copy without the options that are `null` or `undefined`. Both also stand for no options. */
export function checked<Options extends object>(given: Options | null | undefined, kinds: Kinds<Options>): Options {
  const options: Record<string, unknown> = {};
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
