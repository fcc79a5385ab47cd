import assert from "node:assert/strict";
import { test } from "node:test";
import { visit } from "./visit.mjs";

const PRICE = { price: { type: "integer" } };
const KEYS = ["a", "b", "c"];

/** Like `visit`, on the Migration tab of three untagged products, whose next major is `schema`. */
const migrateTo = (schema, steps, act) =>
  visit(async (given) => {
    const { page, api } = given;
    page.on("dialog", (question) => question.accept());
    await api("PUT", "shop");
    await api("POST", "shop/schemas/product", { schema: { properties: PRICE }, base: null });
    await api("PUT", "shop/settings", { kind_field: "type", kinds: { product: "product" } });
    for (const key of KEYS) await api("PUT", `shop/docs/${key}`, { type: "product", price: 5 });
    await api("POST", "shop/schemas/product", { schema, base: "1.0.0", major: true });
    await api("POST", "shop/migrations", { schema: "product", from: "1.0.0", to: "2.0.0", steps });
    await page.goto("/buckets/shop/schemas/product/migration");
    await act(given);
  });

test(
  "untagged documents are migrated, a rollback tells what it leaves, and the old version is retired",
  migrateTo(
    { properties: { label: { type: "string" } }, required: ["label"] },
    [
      { op: "compute", path: "/label", expression: 'string(price) + " EUR"' },
      { op: "remove", path: "/price" },
    ],
    async ({ api, button, inspect, see }) => {
      await see(/^Can be migrated3$/);
      await button("Roll back").waitFor({ state: "hidden" });
      assert.ok(await button("Retire version 1").isDisabled());
      await button("Migrate 3 documents").click();
      await see(/^Up to date3$/);

      await api("PUT", "shop/docs/c", { type: "product", label: "free" });
      await button("Roll back").click();
      await see("Restored only 2 of 3 documents");
      await inspect("rollback");

      await button("Migrate 2 documents").click();
      await see(/^Up to date3$/);
      await button("Retire version 1").click();
      await see("Retired version 1");
      await button("Roll back").waitFor({ state: "hidden" });
      assert.deepEqual((await api("GET", "shop/settings")).retired, { product: 1 });
    },
  ),
);

test(
  "documents whose version cannot be told wait for an answer",
  migrateTo(
    { properties: PRICE, description: "In cents" },
    [{ op: "compute", path: "/price", expression: "price * 100" }],
    async ({ page, api, button, inspect, see }) => {
      await see(/^Version unclear3$/);
      await inspect("undecided");
      await page.getByLabel("They have").selectOption("1.0.0");
      await button("Migrate 3 documents").click();
      await see("Migrated 3 documents");
      assert.equal((await api("GET", "shop/docs/a")).price, 500);
    },
  ),
);
