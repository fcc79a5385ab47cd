// The caller's messages, and catalogues that are fetched only when their language is asked for.

import { EngineError } from "./errors.js";
import type { CallOptions, WordingOptions } from "./types.js";

export const CALL_OPTIONS = { messages: "object" };
export const WORDING_OPTIONS = { ...CALL_OPTIONS, locale: "string" };

// Written out, so that every bundler sees them and gives each a chunk of its own.
const CATALOGUES = new Map([
  ["de", () => import("locales/de.js")],
  ["es", () => import("locales/es.js")],
  ["fr", () => import("locales/fr.js")],
  ["ja", () => import("locales/ja.js")],
  ["pt", () => import("locales/pt.js")],
]);

/** The JSON text of each set of messages, the weakest first. English is built into the engine. */
export async function wordingOf(options: WordingOptions): Promise<string[]> {
  const { locale } = options;
  const own = messagesText(options);
  const language = /^[a-z]*/.exec(`${locale}`.toLowerCase())?.[0] ?? "";
  const catalogue = await CATALOGUES.get(language)?.().catch((cause) => {
    throw new EngineError(`cannot load the messages for ${locale}: ${cause?.message}`, { cause });
  });
  return [catalogue?.default, own].filter((text) => text !== undefined);
}

export function messagesText({ messages }: CallOptions): string | undefined {
  return messages && JSON.stringify(messages);
}
