// Times each feature through each interface, on a usual bucket and on three that are ten times as large.
// An argument is a pattern that chooses among the rows.
import { strictEqual } from "node:assert";
import { launchChromium, openPage } from "../../tests/support/chromium.mjs";
import { program, run, seconds } from "../backend/support.mjs";
import { serveBucket } from "./buckets.mjs";
import { FEATURES } from "./features.mjs";

const USUAL = { schemas: 20, documents: 5000, fields: 100 };
/** Each figure is the best of up to this many rounds, or of as many as begin within the time. */
const [ROUNDS, SECONDS] = [10, 0.3];
const CHOSEN = new RegExp(process.argv[2] ?? "");

const browser = await launchChromium();

const isShown = (sign) => (sign.startsWith(".") ? document.querySelector(sign) : document.body.textContent.includes(sign));

/** Each gives the seconds that one use takes. */
const INTERFACES = {
  cli(line, { file }) {
    const ran = run("env", "-C", file(""), "DOCSCHEMA_STORE=store.db", program, ...line.split(" "));
    // Only the draft is meant to be rejected.
    strictEqual(ran.status, Number(line.includes("draft.json")), `${line}: ${ran.out.slice(-1000)}${ran.error}`);
    return ran.seconds;
  },
  rest: (request, { send }) => seconds(() => send(...request)),
  npm: seconds,
  async editor([path, shown], { url }) {
    const { page } = await openPage(browser);
    const taken = await seconds(async () => {
      await page.goto(`${url}/buckets/default${path}`);
      // Looks in each frame. Waiting for a locator looks ever more rarely.
      await page.waitForFunction(isShown, shown);
    });
    await page.context().close();
    return taken;
  },
};

async function milliseconds(name, ask, bucket) {
  const [times, end] = [[], performance.now() + SECONDS * 1000];
  while (times.length < ROUNDS && performance.now() < end) {
    times.push(await INTERFACES[name](typeof ask === "function" ? await ask(bucket) : ask, bucket));
  }
  return Math.min(...times) * 1000;
}

const buckets = {};
try {
  buckets.usual = await serveBucket("usual", USUAL);
  for (const [measure, count] of Object.entries(USUAL)) {
    buckets[`10x ${measure}`] = await serveBucket(measure, { ...USUAL, [measure]: count * 10 });
  }
  const table = {};
  for (const [feature, asks] of Object.entries(FEATURES)) {
    for (const [name, ask] of Object.entries(asks)) {
      const row = `${feature}, ${name}`;
      if (!CHOSEN.test(row)) continue;
      // Loads and warms whatever this process needs.
      if (name === "npm") await milliseconds(name, ask, buckets.usual);
      let usual;
      for (const [size, bucket] of Object.entries(buckets)) {
        const taken = await milliseconds(name, ask, bucket);
        const ratio = usual ? `, ${(taken / usual).toFixed(1)}x` : "";
        usual ??= taken;
        (table[row] ??= {})[size] = `${taken.toFixed(taken < 10 ? 1 : 0)} ms${ratio}`;
      }
    }
  }
  console.table(table);
} finally {
  await Promise.all([browser.close(), ...Object.values(buckets).map((bucket) => bucket.stop())]);
}
