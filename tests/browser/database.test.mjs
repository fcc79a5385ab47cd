// The first page: the health of every bucket, the references between them, and adopting them all.
import assert from "node:assert/strict";
import { test } from "node:test";
import { visit, visitWithTokens } from "./visit.mjs";

const rowOf = (page, bucket) => page.getByRole("row").filter({ has: page.getByRole("link", { name: bucket, exact: true }) });

test(
  "all buckets are adopted, and their health and references are followed",
  visit(async ({ page, api, button, dialog, inspect, row, see, setting }) => {
    for (const bucket of ["users", "orders", "archive"]) await api("PUT", bucket);
    for (let n = 0; n < 12; n++) {
      await api("PUT", `users/docs/user-${n}`, { name: `User ${n}` });
      await api("PUT", `orders/docs/order-${n}`, { userId: `user-${n}`, total: n });
    }
    await page.goto("/");
    await see(/^Documents330$/);
    await see("6 failing", rowOf(page, "demo"));
    await see("12 without a schema", rowOf(page, "orders"));
    await see("empty", rowOf(page, "archive"));
    assert.deepEqual((await api("GET", "demo/audits")).audits, []);

    await button("Adopt all buckets").click();
    await see("Publish users 1.0.0", dialog);
    await inspect("adopt-all");
    await button("Adopt 2 buckets").click();
    await see("all valid", rowOf(page, "orders"));
    const references = page.getByRole("region", { name: "References across buckets" });
    await see(/userId refers to users/, references);

    await api("DELETE", "users/docs/user-3?force=true");
    await button("Audit all buckets").click();
    await see("1 broken reference", rowOf(page, "orders"));
    await see("1 more", rowOf(page, "orders"));
    await see("1 dangling", references);
    await page.reload();
    await see("1 more", rowOf(page, "orders"));
    await inspect("database");

    await references.getByRole("link", { name: "orders" }).click();
    await see("All other documents");
    await inspect("collection");
    await page.getByRole("region", { name: "Relations" }).getByRole("link", { name: "users" }).click();
    await page.getByRole("heading", { name: "users", level: 1 }).waitFor();

    await page.goto("/buckets/orders/schemas/orders");
    await row("userId").click();
    await setting("Key of").selectOption("the bucket archive");
    await see("key of archive", row("userId"));

    // These documents carry no tags, and so a form adds none.
    await page.goto("/buckets/orders/schemas/orders/use");
    assert.doesNotMatch(await page.getByRole("figure", { name: "index.html" }).textContent(), /hidden|docType/);
  }),
);

test(
  "a bucket that takes long is not audited unasked, and one that fails hides no other",
  visit(async ({ page, api, button, errors, see }) => {
    for (const bucket of ["broken", "large"]) await api("PUT", bucket);
    const job = { id: "j", kind: "audit", state: "running", done: 120_000, total: 500_000 };
    await page.route("**/broken/audits", (route) => route.fulfill({ status: 502, json: { title: "Bad Gateway", status: 502, detail: "the database is away" } }));
    await page.route("**/large/audit", (route) => route.fulfill({ status: 202, json: Object.assign(job, { state: "running" }) }));
    await page.route("**/jobs/j", (route) => {
      if (route.request().method() === "DELETE") job.state = "cancelled";
      return route.fulfill({ json: job });
    });
    await page.goto("/");
    await see("The database is away", rowOf(page, "broken"));
    await see("Not audited yet", rowOf(page, "large"));
    await see("leave out 2 buckets");
    await see(/^Valid300$/);
    await button("Audit all buckets").click();
    await see("120,000 documents read");
    await button("Cancel").click();
    await see("leave out 2 buckets");
    assert.equal(job.state, "cancelled");
    for (const error of errors.splice(0)) assert.match(error, /status of 502/);
  }),
);

test(
  "a reader sees the health, and their audit is not recorded",
  visitWithTokens({ auditor: "demo=read" }, async ({ page, tokens, button, see, signIn }) => {
    await page.goto("/");
    await signIn(tokens.auditor);
    await see("6 failing");
    const audited = page.waitForResponse("**/demo/audit");
    await button("Audit all buckets").click();
    await audited;
    await see("On this visit");
  }),
);
