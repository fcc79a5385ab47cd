// Recorded audits, on a bucket's page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { visit } from "./visit.mjs";

test(
  "recorded audits are charted, and each cause has the time of the first that found it",
  visit(async ({ page, api, button, inspect, see, storeUnchecked }) => {
    const trend = page.getByRole("region", { name: "Trend" });
    await api("PUT", "shop");
    const properties = { price: { type: "integer" }, name: { type: "string" } };
    await api("POST", "shop/schemas/item", { schema: { properties }, base: null });
    await storeUnchecked("shop", "item", { a: { price: 1 }, b: { price: "free" } });
    await page.goto("/buckets/shop");
    await see(/^Invalid1$/);
    await see("Record an audit now and then", trend);
    assert.deepEqual((await api("GET", "shop/audits")).audits, []);
    await button("Record an audit").click();
    await see("starts with the second", trend);

    // Audits are timed to the second.
    await sleep(1000);
    await storeUnchecked("shop", "item", { c: { name: 1 }, d: { name: 2 } });
    await button("Record an audit").click();
    await see("Failing documents: from 1 to 3", trend);
    await see(/^Invalid3$/);
    const [first, second] = (await api("GET", "shop/audits")).audits.map(({ time }) => new Date(time * 1000).toISOString());
    const causes = await trend
      .locator(".appearances li")
      .evaluateAll((rows) => rows.map((row) => [row.querySelector("code").textContent, row.querySelector("time").dateTime]));
    assert.deepEqual(causes, [["name", second], ["price", first]]);
    await trend.scrollIntoViewIfNeeded();
    await inspect("trend");
  }),
);
