import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { program } from "../support/server.mjs";
import { PERSON, visit } from "./visit.mjs";

async function downloaded(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await download.path(), "utf8");
}

test("the overview charts the audit, and leads to the documents at fault", visit(async ({ page, button, inspect, see }) => {
  await page.goto("/buckets/demo");
  await see(/^Invalid6$/);
  const failures = page.getByRole("region", { name: "Failures by cause" });
  await failures.locator("summary", { hasText: "hired" }).click();
  await page.setViewportSize({ width: 1440, height: 1500 });
  await inspect("overview");
  assert.match(await downloaded(page, button("List all as CSV")), /^"person-058",/m);
  await failures.getByRole("link", { name: "person-203" }).click();
  await see("1 issue to settle");
}));

test("a long job shows its progress and can be cancelled", visit(async ({ page, button, inspect, see }) => {
  const job = { id: "j", kind: "audit", state: "running", done: 120_000, total: 500_000 };
  await page.route("**/audit", (route) => {
    job.state = "running";
    return route.fulfill({ status: 202, json: job });
  });
  await page.route("**/jobs/j", (route) => {
    if (route.request().method() === "DELETE") job.state = "cancelled";
    return route.fulfill({ json: job });
  });
  await page.goto("/buckets/demo");
  await see("waits for you to ask");
  await button("Audit all").click();
  await see("120,000 documents read");
  await button("Cancel").click();
  await see("waits for you to ask");
  assert.equal(job.state, "cancelled");
  await inspect("large-bucket");
}));

test("a downloaded set is imported into a new bucket", visit(async ({ page, api, button, dialog, inspect, see }) => {
  await page.goto("/buckets/demo");
  const set = await downloaded(page, button("Download"));
  await page.getByRole("link", { name: "Buckets" }).click();
  await button("New bucket").click();
  await page.getByLabel("Bucket name").fill("copy");
  await button("Create").click();
  await see("No schemas yet");
  await inspect("empty-bucket");
  await button("Import").click();
  const choose = (text) =>
    dialog.getByLabel("Choose a file").setInputFiles({ name: "set.json", mimeType: "application/json", buffer: Buffer.from(text) });
  await choose('{\n"a": }');
  await see(/line 2, column 6/i);
  await choose(`\ufeff${set.replaceAll("\n", "\r\n")}`);
  await button("Publish all").click();
  await see("Published as 1.0.2");
  await inspect("import");
  assert.deepEqual(await api("GET", "copy/schemas"), JSON.parse(set));
}));

test("a token signs in, and its holder is named in the history", async (context) => {
  const folder = mkdtempSync(join(tmpdir(), "docschema-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const options = ["--tokens", join(folder, "tokens.json")];
  const token = execFileSync(program, ["token", "release-job", "--grant", "demo=publish", ...options], { stdio: "pipe" });
  await visit(async ({ page, errors, addField, button, inspect, publish, see }) => {
    await page.goto(PERSON);
    await page.getByLabel("Token").fill("wrong");
    await button("Sign in").click();
    await see("does not know that token");
    await inspect("sign-in");
    await page.getByLabel("Token").fill(`${token}`.trim());
    await button("Sign in").click();
    await addField("desk");
    await publish("1.1.0");
    await page.goto(`${PERSON}/history`);
    await see("release-job");
    await button("Sign out").click();
    await page.reload();
    await see("This server needs a token");
    for (const error of errors.splice(0)) assert.match(error, /status of 401/);
  }, { options })(context);
});
