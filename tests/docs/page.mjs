// Builds the working folder's index.html with Vite, and opens it in Chromium for the `visit` that `given/PAGE.mjs` defines.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { launchChromium, openPage } from "../support/chromium.mjs";
import { serveFolder } from "../support/static.mjs";

execFileSync(process.execPath, ["node_modules/vite/bin/vite.js", "build"]);
const [server, browser] = await Promise.all([serveFolder("dist"), launchChromium()]);
try {
  const { page, errors } = await openPage(browser);
  await page.goto(server.url);
  await globalThis.visit(page);
  assert.deepEqual(errors, []);
} finally {
  server.stop();
  await browser.close();
}
