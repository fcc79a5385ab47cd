// Finding documents, loading a file of them, and going from a cause to its repair.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { visit, visitWithTokens } from "./visit.mjs";

const DOCUMENTS = "/buckets/demo/documents";

const link = (page, name) => page.getByRole("link", { name, exact: true });
const keys = (page) => page.locator(".sheet tbody th").allInnerTexts();

async function downloaded(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await download.path(), "utf8").trim().split("\n");
}

const choose = (within, name, text) =>
  within.getByLabel("Choose a file").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

test(
  "documents are searched, filtered, paged and exported, and the address holds it all",
  visit(async ({ page, button, inspect, see }) => {
    await page.goto(DOCUMENTS);
    await see("1–50 of 306 documents");
    await link(page, "Last").click();
    await see("301–306 of 306 documents");
    await link(page, "Previous").click();
    await see("Page 6 of 7");
    await inspect("all-documents");

    await page.getByRole("searchbox").fill("tamPERE");
    await page.getByLabel(/^Schema/).selectOption("hr-person");
    await see(/^45 documents$/);
    await button("Filter by field").click();
    await page.getByLabel("Field", { exact: true }).fill("grade");
    await page.getByLabel("Comparison").selectOption("is at least");
    await page.getByLabel("Value", { exact: true }).fill("8");
    await button("Add filter").click();
    await see(/^\d documents$/);
    await inspect("search");
    const found = await keys(page);
    await page.reload();
    await see(/^\d documents$/);
    assert.deepEqual(await keys(page), found);
    assert.equal(await page.getByRole("searchbox").inputValue(), "tamPERE");
    await page.getByRole("columnheader", { name: "contract" }).waitFor();

    const lines = (await downloaded(page, button("Export JSON Lines"))).map((line) => JSON.parse(line));
    assert.deepEqual(
      lines.map(({ _id, grade, address }) => [_id, grade >= 8, address.city]),
      found.map((key) => [key, true, "Tampere"]),
    );
    await link(page, "Remove grade >= 8").click();
    await see(/^45 documents$/);
    assert.equal((await downloaded(page, button("Export CSV"))).length, 46);
    await page.getByRole("searchbox").fill("<b>nobody</b>");
    await page.keyboard.press("Enter");
    await see("Nothing found");
    await page.goBack();
    await see(/^45 documents$/);
  }),
);

test(
  "rows show as they are found, before the search ends and the total is known",
  visit(async ({ page, hold, see }) => {
    let second;
    // A server answers like this when the matches are far apart.
    await page.route("**/search", async (route) => {
      const request = route.request().postDataJSON();
      if (request.after) return route.fallback();
      const response = await route.fetch({ postData: { ...request, limit: 2 } });
      second = await hold("POST", "**/search");
      return route.fulfill({ response });
    });
    const count = await hold("POST", "**/search/count");
    await page.goto(`${DOCUMENTS}?text=worker`);
    await link(page, "person-002").waitFor();
    await see("Searching…");
    await second.release();
    await see("1–50, counting the rest…");
    await count.release();
    await see("1–50 of 277 documents");
    assert.equal(new Set(await keys(page)).size, 50);
  }),
);

test(
  "a cause leads to all its documents, and to a fix that is previewed, run and undone",
  visit(async ({ page, api, button, inspect, see }) => {
    await page.goto(`${DOCUMENTS}?status=invalid`);
    await see(/^6 documents$/);
    await page.getByRole("navigation", { name: "Causes" }).getByRole("link", { name: "hired" }).click();
    await see(/^2 documents$/);
    await see("15/03/2019", page.locator(".faulty").first().locator(".."));
    await inspect("cause");
    assert.deepEqual(await keys(page), ["person-099", "person-203"]);

    await link(page, "Fix these").click();
    await see(/^Would be left2$/);
    assert.ok(await button("Fix 0 documents").isDisabled());
    await page.getByLabel("Argument").fill("'2019-03-15'");
    await page.keyboard.press("Enter");
    await see("2019-03-15", page.locator(".diff"));
    await inspect("fix");
    assert.equal((await api("GET", "demo/docs/person-099")).hired, "15/03/2019");
    await button("Fix 2 documents").click();
    await see("See 0 documents");
    assert.equal((await api("GET", "demo/docs/person-099")).hired, "2019-03-15");
    assert.notEqual((await api("GET", "demo/docs/person-017")).hired, "2019-03-15");
    await button("Undo").click();
    await see("Restored 2 documents");
    assert.equal((await api("GET", "demo/docs/person-203")).hired, "15/03/2019");
  }),
);

test(
  "a broken reference on the overview leads to its documents, and to their repair",
  visit(async ({ page, api, button, see }) => {
    await page.goto("/buckets/demo");
    const broken = page.getByRole("region", { name: "Broken references" });
    await broken.locator("summary").click();
    await link(broken, "See all documents").click();
    await see(/^2 documents$/);
    assert.deepEqual(await keys(page), ["person-077", "person-188"]);
    await link(page, "Fix these").click();
    // The proposal takes the key out, and the schema requires one.
    await see(/^Would be left2$/);
    await page.getByLabel("Operation").selectOption("Compute");
    await page.getByLabel("Argument").fill("'department-sales'");
    await page.keyboard.press("Enter");
    await button("Fix 2 documents").click();
    await see("See 0 documents");
    assert.equal((await api("POST", "demo/audit", {})).dangling, 0);
  }),
);

test(
  "a dropped table is previewed, given its schema and imported, and its bad rows are downloaded",
  visit(async ({ page, api, button, inspect, see }) => {
    const rows = Array.from({ length: 120 }, (_, n) => `P-${n};Part ${n};0${1000 + n};${n},5;01/02/2030`);
    const table = ["\ufeffsku;name;zip;price;since", ...rows, "P-x;cut short", ""].join("\r\n");
    await page.goto(DOCUMENTS);
    await link(page, "Load data").click();
    await see("Drop a file here");
    await inspect("load-empty");
    const dataTransfer = await page.evaluateHandle((text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "Parts.CSV"));
      return transfer;
    }, table);
    await page.locator(".drop").dispatchEvent("drop", { dataTransfer });
    await see("121 rows cannot be read");
    await page.getByLabel("Dates").selectOption("Day first");
    await see("The first 10 of 120 documents.");
    await see("1 row cannot be read");
    assert.equal(await page.getByLabel("Key").first().inputValue(), "sku");
    await page.getByLabel("Name of the schema").fill("part");
    await page.setViewportSize({ width: 1440, height: 1200 });
    await inspect("load");
    await button("Import 120 documents").click();
    await see("Imported 120 documents");
    await inspect("loaded");
    const [rejected] = await downloaded(page, button("Download the rejected rows"));
    assert.deepEqual([JSON.parse(rejected).line, JSON.parse(rejected).text], [122, '["P-x","cut short"]']);
    const { zip, price, since, docSchema } = await api("GET", "demo/docs/P-7");
    assert.deepEqual([zip, price, since, docSchema], ["01007", 7.5, "2030-02-01", "part"]);
    await link(page, "See the documents").click();
    await see("1–50 of 120 documents");
  }),
);

test(
  "records keyed by id, and pasted examples, are stored as documents",
  visit(async ({ page, api, button, dialog, see }) => {
    await page.goto("/buckets/demo");
    await button("Import").click();
    await choose(dialog, "books.json", '{"b1": {"title": "One", "type": "novel"}, "b2": {"title": "Two"}}');
    await see("looks like a document");
    assert.ok(await button("Publish all").isDisabled());
    await button("Load as documents").click();
    await button("Import 2 documents").click();
    await see("Imported 2 documents");
    assert.equal((await api("GET", "demo/docs/b2")).title, "Two");

    await page.goto("/buckets/demo");
    await button("New schema").click();
    await page.getByLabel("Example documents").fill('{"id": "b2", "guests": 2}\n{"id": "v2"}');
    await button("Store them as documents too").click();
    await button("Import 2 documents").click();
    await see("Left out 1 row.");
    assert.equal((await api("GET", "demo/docs/b2")).title, "Two");
  }),
);

test(
  "a writer loads a file under a published schema, and is offered no fix",
  visitWithTokens({ clerk: "demo=write" }, async ({ page, tokens, button, see, signIn }) => {
    await page.goto("/buckets/demo/load");
    await signIn(tokens.clerk);
    await see("Signed in as clerk");
    const lines = ['{"docType": "department", "name": "Stores", "budget": 1}', '{"name": 5}', "{oops"];
    await choose(page, "hr-department.jsonl", lines.join("\n"));
    await button("Import 2 documents").click();
    await see("Imported 1 document");
    assert.equal((await downloaded(page, button("Download the rejected rows"))).length, 2);
    await page.goto("/buckets/demo/fix?schema=hr-person&status=invalid");
    await see("Your token cannot publish");
  }),
);

const keyOf = (target) => ({ type: "string", "x-references": target });

test(
  "a form offers and checks the keys of another bucket, and reads numbers as any form does",
  visit(async ({ page, errors, api, button, see }) => {
    await api("PUT", "desks");
    const properties = { user: keyOf("demo/hr-person"), owner: keyOf("demo"), floor: { type: "integer" } };
    await api("POST", "desks/schemas/desk", { schema: { properties }, base: null });
    await page.goto("/buckets/desks/schemas/desk/form");
    const input = (name) => page.getByLabel(name, { exact: true });
    await input("user").pressSequentially("er 251");
    await page.locator("datalist option[value=person-251]").waitFor({ state: "attached" });
    await input("user").fill("person-251");
    await input("owner").fill("nobody");
    await see(/with the key "nobody"/);
    await input("owner").fill("department-legal");
    await input("floor").fill("+07");
    await see("Valid", page.locator(".notice.good"));
    await input("Key").fill("desk-1");
    await button("Save document").click();
    await see("Saved desk-1");
    assert.equal((await api("GET", "desks/docs/desk-1")).floor, 7);
    for (const error of errors.splice(0)) assert.match(error, /status of 404/);
  }),
);

test(
  "a fix has a step for its own cause, asks before its steps are left, and each run can be undone",
  visit(async ({ page, api, button, see, storeUnchecked }) => {
    const properties = { year: { type: "string", format: "date" }, doors: { type: "integer" } };
    await api("POST", "demo/schemas/car", { schema: { type: "object", properties }, base: null });
    await storeUnchecked("demo", "car", { a: { year: "1970-01-01", doors: "4" }, b: { year: "old", doors: "2" } });
    async function computeYear() {
      await page.getByLabel("Argument").last().fill("'1971-01-01'");
      await page.keyboard.press("Enter");
      await button("Fix 1 document").waitFor();
    }

    await page.goto("/buckets/demo/fix?schema=car&status=invalid&field=/year&keyword=format");
    await see(/^Would be left1$/);
    assert.equal(await page.getByLabel("Operation").count(), 2);
    await computeYear();
    const questions = [];
    page.once("dialog", (question) => question.dismiss(questions.push(question.message())));
    await link(page, "See 1 document").click();
    assert.deepEqual(questions, ["Leave without running these steps?"]);
    await button("Fix 1 document").click();
    await link(page, "See 0 documents").click();
    await see("Nothing found");
    await api("POST", "demo/fix", { name: "car", action: "undo", apply: true });

    await page.goto("/buckets/demo/fix?schema=car&status=invalid");
    await button("Fix 1 document").click();
    await see("See 1 document");
    await button("Add step").click();
    await page.getByLabel("Operation").last().selectOption("Compute");
    await page.getByLabel("Field", { exact: true }).last().fill("/year");
    await computeYear();
    await button("Fix 1 document").click();
    await see("See 0 documents");
    for (const left of ["See 1 document", "See 2 documents"]) {
      await button("Undo").click();
      await see(left);
    }
    assert.ok(await button("Undo").isHidden());
    assert.equal((await api("GET", "demo/docs/a")).doors, "4");
  }),
);
