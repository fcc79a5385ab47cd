import assert from "node:assert/strict";
import { test } from "node:test";
import { visit } from "./visit.mjs";

const variant = (by, own) => ({
  type: "object",
  required: ["by", ...Object.keys(own)],
  properties: { by: { const: by }, ...own },
});

const ORDER = {
  type: "object",
  required: ["buyer", "lines", "pay"],
  properties: {
    buyer: { type: "string", "x-references": "hr-person", description: "Who placed the order." },
    state: { enum: ["open", "paid"], default: "open" },
    lines: {
      type: "array",
      items: {
        type: "object",
        required: ["quantity"],
        properties: { quantity: { type: "integer", minimum: 1 } },
      },
    },
    pay: { oneOf: [variant("cash", {}), variant("card", { last4: { type: "string", minLength: 4 } })] },
  },
};

test(
  "a generated form validates as it is filled in, and saves",
  visit(async ({ page, server, errors, api, button, inspect, see }) => {
    await api("POST", "demo/schemas/order", { schema: ORDER, base: null });
    await page.goto("/buckets/demo/schemas/order/form");
    await page.getByLabel("buyer", { exact: true }).fill("person-00");
    await page.locator("datalist option[value=person-007]").waitFor({ state: "attached" });
    await page.getByLabel("buyer", { exact: true }).fill("person-007");
    await button("Add item").click();
    await page.getByLabel("quantity", { exact: true }).fill("0");
    await see(/at least 1/, page.locator(".form"));
    await page.getByLabel("Variant").selectOption("card");
    await page.getByLabel("last4", { exact: true }).fill("0042");
    await inspect("form");
    await page.getByLabel("quantity", { exact: true }).fill("9007199254740993");
    await see("Valid", page.locator(".notice.good"));
    await page.getByLabel("Key", { exact: true }).fill("person-001");
    await button("Save document").click();
    await see("The key is taken");
    assert.match(errors.splice(0).join(), /status of 412/);
    await page.getByLabel("Key", { exact: true }).fill("order/1");
    await button("Save document").click();
    await see("Saved order/1");

    const text = await (await fetch(`${server.url}/api/buckets/demo/docs/order%2F1`)).text();
    assert.match(text, /"quantity": ?9007199254740993/);
    const { buyer, state, pay, docSchemaVersion } = JSON.parse(text);
    assert.deepEqual(
      [buyer, state, pay, docSchemaVersion],
      ["person-007", "open", { by: "card", last4: "0042" }, "1.0.0"],
    );
  }),
);

test(
  "a drifted document is found, mended and deleted",
  visit(async ({ page, api, button, dialog, inspect, see }) => {
    await page.goto("/buckets/demo/documents?schema=hr-person");
    await see("1 issue", page.getByRole("row", { name: "person-017" }));
    await inspect("documents");
    await page.getByRole("link", { name: "Next" }).click();
    await page.getByRole("link", { name: "person-058" }).click();
    await see("1 issue to settle");
    await inspect("document");
    await page.getByLabel("email", { exact: true }).fill("worker58@example.com");
    await see("Valid", page.locator(".notice.good"));
    await button("Save document").click();
    await see("Saved person-058");
    assert.equal((await api("GET", "demo/docs/person-058")).email, "worker58@example.com");

    await button("Delete").click();
    await dialog.getByRole("button", { name: "Delete" }).click();
    await see("Deleted person-058");
    await assert.rejects(api("GET", "demo/docs/person-058"), /404/);
  }),
);

test(
  "a document is offered no version that takes a migration",
  visit(async ({ page, api, button, see }) => {
    await api("POST", "demo/schemas/hr-person", { schema: { required: ["id"] }, base: "1.0.2", major: true });
    await page.goto("/buckets/demo/documents/person-001");
    await button("Move to version 1.0.2").click();
    await see("Checked against hr-person 1.0.2");
    assert.equal(await page.getByText("Move to version").count(), 0);
  }),
);

test(
  "Back asks before it drops unsaved edits",
  visit(async ({ page, see }) => {
    const name = page.getByLabel("name", { exact: true });
    const back = async (answer) => {
      const asked = page.waitForEvent("dialog");
      await page.evaluate(() => history.back());
      await (await asked)[answer]();
    };
    await page.goto("/buckets/demo/documents?schema=hr-person");
    await page.getByRole("link", { name: "person-001" }).click();
    await name.fill("Edited");
    await back("dismiss");
    await page.waitForURL(/person-001$/);
    assert.equal(await name.inputValue(), "Edited");
    await back("accept");
    await see("of 300 documents");
    await page.goForward();
    assert.equal(await name.inputValue(), "Sample Worker 1");
  }),
);

test(
  "in a narrow window, a message does not cover the page",
  visit(async ({ page, button, see }) => {
    await page.setViewportSize({ width: 700, height: 600 });
    await page.goto("/buckets/demo/documents/person-001");
    await button("Save document").click();
    await see("Saved person-001");
    const [main, toast] = await Promise.all(["main", ".toast"].map((it) => page.locator(it).boundingBox()));
    assert.ok(toast.y >= main.y + main.height);
  }),
);

test(
  "a refusal is titled by its cause",
  visit(async ({ page, errors, button, see }) => {
    await page.goto("/buckets/demo/documents/person-001");
    await page.getByLabel("department", { exact: true }).fill("department-none");
    await button("Save document").click();
    await see(/The document is not valid.*no hr-department with the key "department-none"/);
    assert.match(errors.splice(0).join(), /status of 422/);
  }),
);

test(
  "a key that leads nowhere is marked, and another is found by its name",
  visit(async ({ page, api, button, see }) => {
    await page.goto("/buckets/demo/documents/person-077");
    await see("1 issue to settle");
    await see(/no hr-department with the key/, page.locator(".form"));
    await button("JSON").click();
    await see("department-marketing", page.locator(".cm-lintRange-error"));

    const properties = { name: { type: "string" }, boss: { type: "integer", "x-references": "staff" } };
    await api("POST", "demo/schemas/staff", { schema: { properties }, base: null });
    await api("PUT", "demo/docs/42", { docSchema: "staff", name: "Night Porter (east)" });
    await page.goto("/buckets/demo/schemas/staff/form");
    const boss = page.getByLabel("boss", { exact: true });
    await boss.click();
    await page.locator("datalist option").waitFor({ state: "attached" });
    const searched = page.waitForResponse((it) => it.request().postData()?.includes("pattern"));
    await boss.fill("porter (");
    assert.equal((await (await searched).json()).documents.length, 1);
    await page.locator('datalist option[value="42"]').waitFor({ state: "attached" });
    await boss.fill("42");
    await see("Valid", page.locator(".notice.good"));
  }),
);

test(
  "a key of dots is refused, and the message for a long one leaves Save free",
  visit(async ({ page, api, button, see }) => {
    await api("POST", "demo/schemas/any", { schema: {}, base: null });
    await page.goto("/buckets/demo/schemas/any/form");
    await page.getByLabel("Key", { exact: true }).fill("..");
    await button("Save document").click();
    await see("Choose another key");
    await page.getByLabel("Key", { exact: true }).fill("k".repeat(240));
    await button("Save document").click();
    await see("Saved kkk");
    const toast = await page.locator(".toast").boundingBox();
    await button("Delete").waitFor();
    assert.ok(toast.x + toast.width <= (await button("Save document").boundingBox()).x);
  }),
);

test(
  "the text editor is fetched only when it is shown",
  visit(async ({ page, button }) => {
    const scripts = [];
    page.on("request", (request) => scripts.push(request.url()));
    const isFetched = () => scripts.some((url) => /editor-\w+\.js$/.test(url));
    await page.goto("/buckets/demo/documents/person-001");
    await button("Save document").waitFor();
    assert.ok(!isFetched());
    await button("JSON").click();
    await page.locator(".cm-line", { hasText: "Sample Worker 1" }).waitFor();
    assert.ok(isFetched());
  }),
);

test(
  "related documents lead both ways, and guard against deletion",
  visit(async ({ page, errors, button, dialog, inspect, see }) => {
    const related = page.getByRole("region", { name: "Related" });
    await page.goto("/buckets/demo/documents/person-077");
    await see("department-marketing is missing", related);
    await page.goto("/buckets/demo/documents/person-004");
    await related.getByRole("link", { name: "department-sales" }).click();
    await related.getByText("hr-person.department").click();
    await related.getByRole("link", { name: "person-010" }).waitFor();
    await inspect("related");
    await button("Delete").click();
    await dialog.getByRole("button", { name: "Delete" }).click();
    await see(/^\d\d documents$/, dialog);
    await dialog.getByRole("button", { name: "Show all" }).click();
    await dialog.getByRole("link", { name: /^person-29\d$/ }).first().waitFor();
    await inspect("deletion");
    assert.match(errors.splice(0).join(), /status of 409/);
    await button("Delete anyway").click();
    await see("Deleted department-sales");
  }),
);

test(
  "savings are measured, and a converted document reads as before",
  visit(async ({ page, api, button, inspect, see }) => {
    page.on("dialog", (question) => question.accept());
    await page.goto("/buckets/demo/storage?name=hr-person");
    await see(/% less/, page.getByRole("row", { name: "Positional" }));
    await inspect("storage");
    await button("Convert to Positional").click();
    await see("in use", page.getByRole("row", { name: "Positional" }));
    assert.equal((await api("GET", "demo/docs/person-001?raw=true")).datatype, "hr-person/v1");
    await page.goto("/buckets/demo/documents/person-001");
    await see("Positional in hr-person/v1");
    assert.equal(await page.getByLabel("name", { exact: true }).inputValue(), "Sample Worker 1");
  }),
);

test(
  "a positional layout has a form",
  visit(async ({ page, api, button, inspect, see }) => {
    await api("POST", "demo/layouts/point", { fields: ["x", "y"] });
    await api("POST", "demo/layouts/route", { fields: ["label", ["point/v1"]] });
    await page.goto("/buckets/demo/storage");
    await page.getByRole("row", { name: "route/v1" }).getByRole("link").click();
    await button("Add point").click();
    for (const [name, text] of Object.entries({ label: "home", x: "1.5", y: "2", Key: "route-1" })) {
      await page.getByLabel(name, { exact: true }).fill(text);
    }
    await button("Save document").click();
    await page.getByText("Positional in route/v1").click();
    await see('"datatype"');
    await inspect("layout");
    assert.deepEqual(await api("GET", "demo/docs/route-1?raw=true"), {
      datatype: "route/v1",
      data: ["home", [[1.5, 2]]],
    });
  }),
);

test(
  "markup in titles, keys and values shows as text",
  visit(async ({ page, api, see }) => {
    const markup = "<img src=x id=planted>";
    const schema = { description: markup, properties: { [markup]: { title: markup, enum: [markup] } } };
    const name = encodeURIComponent(markup);
    await api("POST", `demo/schemas/${name}`, { schema, base: null, message: markup });
    await api("PUT", `demo/docs/${name}`, { docSchema: markup, [markup]: markup });
    for (const path of [
      "",
      "fields?kind=" + name,
      "documents",
      `documents/${name}`,
      ...["", "/history", "/lineage", "/form"].map((tab) => `schemas/${name}${tab}`),
    ]) {
      await page.goto(`/buckets/demo/${path}`);
      await see(markup, page.locator(".page, .panes"));
      assert.equal(await page.locator("#planted").count(), 0, path);
    }
  }),
);
