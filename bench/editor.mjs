// Measures the editor in Chromium: the weight of its first screen, and typing in large schemas.
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium, openPage } from "../tests/support/chromium.mjs";
import { startServer } from "../tests/support/server.mjs";
import { fields } from "./fields.mjs";

const SIZES = [10, 1000, 10_000];
const ROUNDS = 3;
/** Typed in bursts. The pause after each lets the tree and the verdicts catch up. */
const WORDS = ["quantity ", "ordered ", "from ", "the ", "warehouse "];

const schemaOf = (size) => ({ type: "object", properties: fields(size) });

/** Each address, with something that shows its view is complete. */
const SCREENS = {
  "/": ".health",
  "/buckets/demo": ".charts",
  "/buckets/demo/schemas/hr-person": ".cm-line",
  "/buckets/demo/documents/person-001": ".form",
};

async function firstScreen(browser, url, shown) {
  const { page } = await openPage(browser);
  // Never answered, which shows that the screen does not wait for the analysis module.
  await page.context().route("**/worker*.wasm", () => {});
  await page.goto(url);
  await page.locator(shown).first().waitFor();
  const loaded = await page.evaluate(async () => {
    await document.fonts.ready;
    const entries = ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type));
    return entries.map(({ name, encodedBodySize }) => ({ name, bytes: encodedBodySize }));
  });
  await page.context().close();
  const weight = (pattern) =>
    kilobytes(loaded.reduce((sum, { name, bytes }) => sum + (pattern.test(name) ? bytes : 0), 0));
  return { KB: weight(/./), wasm: weight(/\.wasm$/), js: weight(/\.js$/), fonts: weight(/\.woff2$/) };
}

/** Runs in the page. A key is timed from its event to the end of the frame that shows it. */
function watch() {
  const timings = (window.timings = { keys: [], tasks: [] });
  const note = (list) => timings.tasks.push(...list.getEntries().map(({ duration }) => duration));
  new PerformanceObserver(note).observe({ type: "longtask" });
  addEventListener("keydown", ({ timeStamp }) => {
    const painted = () => timings.keys.push(performance.now() - timeStamp);
    requestAnimationFrame(() => scheduler.postTask(painted, { priority: "user-blocking" }));
  });
}

async function typing(browser, url, size) {
  const { page } = await openPage(browser);
  const settled = () => page.locator(".consequences[aria-busy=false]").waitFor();
  await page.goto(`${url}/buckets/demo/schemas/fields-${size}`);
  await page.getByText("No changes yet").waitFor();
  await page.locator(".cm-line", { hasText: '"Field 1"' }).click();
  for (const key of ["End", "ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
  await page.evaluate(watch);
  for (const word of WORDS) {
    await page.keyboard.type(word, { delay: 70 });
    await sleep(300);
    await settled();
  }
  await page.getByLabel("At least").fill("5");
  const start = performance.now();
  await page.keyboard.press("Enter");
  await page.getByText("Depends on stored documents").waitFor();
  const verdict = performance.now() - start;
  const timings = await page.evaluate(() => window.timings);
  await page.context().close();
  return { ...timings, verdict };
}

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
const kilobytes = (bytes) => Math.round(bytes / 1000);
const rounded = (number) => Number(number.toFixed(2));

const [server, browser] = await Promise.all([startServer(), launchChromium()]);
try {
  const screens = {};
  for (const [path, shown] of Object.entries(SCREENS)) {
    screens[path] = await firstScreen(browser, server.url + path, shown);
  }
  console.table(screens);
  console.log("Target: a first screen of at most 600 KB as sent");

  for (const size of SIZES) {
    const body = JSON.stringify({ schema: schemaOf(size), base: null });
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body };
    await fetch(`${server.url}/api/buckets/demo/schemas/fields-${size}`, request);
  }
  const runs = SIZES.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, size] of SIZES.entries()) runs[index].push(await typing(browser, server.url, size));
  }
  const all = (index, name) => runs[index].flatMap((run) => run[name]);
  const row = (size, index) => ({
    fields: size,
    "key, median ms": rounded(quantile(all(index, "keys"), 0.5)),
    "key, p95 ms": rounded(quantile(all(index, "keys"), 0.95)),
    "against 10 fields": rounded(quantile(all(index, "keys"), 0.5) / quantile(all(0, "keys"), 0.5)),
    "tasks over 50 ms": all(index, "tasks").length,
    "longest ms": Math.max(0, ...all(index, "tasks")),
    "edit to verdict ms": Math.round(quantile(all(index, "verdict"), 0.5)),
  });
  console.table(SIZES.map(row));
  console.log("Target at 1,000 fields: at most 1.5 against 10 fields, and no task over 50 ms");
} finally {
  await browser.close();
  await server.stop();
}
