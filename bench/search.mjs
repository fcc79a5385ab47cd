// Searches a million documents on the embedded store, in Chromium: the wait for the first rows, and for the total.
import { join } from "node:path";
import { launchChromium, openPage } from "../tests/support/chromium.mjs";
import { startServer } from "../tests/support/server.mjs";
import { flights, folder, program, run, seconds, writeFiles } from "./backend/support.mjs";

const COUNT = Number(process.env.COUNT ?? 1e6);
const ROUNDS = 5;

/** Each with the text that is typed, and the rest of the address. The last two find only the last document. */
const SEARCHES = {
  "a common word": ["lax", "schema=flight"],
  "a word and a comparison": ["sfo", "where=delay>=120"],
  "one value, at the end": ["zzz", "schema=flight"],
  "one invalid document, at the end": ["", "status=invalid"],
};

const data = flights();
// Some real delays exceed it, and every flight is to be valid here.
delete data.schema.properties.delay.maximum;
writeFiles("flight", data, COUNT);
run(program, "publish", "flight", "flight.json", "--store", "store.db");
run(program, "import", "flight.jsonl", "--schema", "flight", "--store", "store.db");
const [server, browser] = await Promise.all([
  startServer({ demo: false, store: join(folder, "store.db") }),
  launchChromium(),
]);
try {
  const bucket = `${server.url}/api/buckets/default`;
  const put = (path, value) => fetch(`${bucket}/${path}`, { method: "PUT", body: JSON.stringify(value) });
  // It is stored before its kind has a schema, so it can be invalid.
  await put("docs/~last", { docType: "late", origin: "ZZZ" });
  await put("settings", { kinds: { late: "flight" } });

  const table = {};
  for (const [name, [text, query]] of Object.entries(SEARCHES)) {
    const times = { rows: [], total: [] };
    for (let round = 0; round < ROUNDS; round++) {
      const { page } = await openPage(browser);
      await page.goto(`${server.url}/buckets/default/documents?${query}&text=no+such+text`);
      await page.getByText("Nothing found").waitFor();
      await page.getByRole("searchbox").fill(text || " ");
      const rows = await seconds(async () => {
        await page.keyboard.press("Enter");
        await page.waitForFunction(() => document.querySelector(".sheet tbody tr"));
      });
      const rest = await seconds(() => page.waitForFunction(() => document.querySelector(".page[aria-busy=false]")));
      times.rows.push(rows);
      times.total.push(rows + rest);
      await page.context().close();
    }
    const median = (all) => Math.round(all.toSorted((a, b) => a - b)[ROUNDS >> 1] * 1000);
    table[name] = { "first rows, ms": median(times.rows), "total, ms": median(times.total) };
  }
  console.table(table);
  console.log(`Target: the first rows of ${COUNT.toLocaleString("en")} documents within 1,000 ms`);
} finally {
  await browser.close();
  await server.stop();
}
