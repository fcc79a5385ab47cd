// `compile` from each build of the packed package.
import { readFileSync } from "node:fs";
import { mock } from "node:test";
import { compile as fast } from "docschema";

// The build that browsers get fetches its compiler from beside itself.
const headers = { "Content-Type": "application/wasm" };
const fetched = mock.method(globalThis, "fetch", async (url) => new Response(readFileSync(url), { headers }));
const { compile: small } = await import(new URL("validator.browser.js", import.meta.resolve("docschema")));
await small(true);
fetched.mock.restore();

export const builds = Object.entries({ fast, small });
