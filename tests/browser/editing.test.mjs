import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PERSON, visit } from "./visit.mjs";

const REAL = join(import.meta.dirname, "../../../shared/data/documents");
const skip = !existsSync(REAL) && !process.env.CI && `${REAL} is missing`;

test(
  "a schema is built in the tree alone",
  visit(async ({ page, addField, api, button, inspect, publish, row, set, setting }) => {
    await page.goto("/buckets/demo");
    await button("New schema").click();
    await page.getByLabel("Schema name").fill("order");
    await button("Create").click();

    await addField("state");
    await setting("Required").check();
    await set("Allowed values", "open");
    await set("Allowed values", "paid");
    await addField("buyer");
    await setting("Key of").selectOption("hr-person");
    await addField("zip");
    await addField("to");
    await setting("Type").selectOption("Object");
    await row("zip").dragTo(row("to"), { targetPosition: { x: 120, y: 15 } });
    await row("to").click();
    await button("Make this a shared shape").click();
    await row("buyer").click();
    await page.getByRole("tree").press("Alt+ArrowUp");
    await page.getByRole("tree").press("Delete");
    await row("buyer").waitFor({ state: "detached" });
    await button("Undo").click();
    await row("state").click();
    await inspect("new-schema");
    await publish("1.0.0");

    const { properties, required, $defs } = await api("GET", "demo/schemas/order");
    assert.deepEqual(Object.entries(properties), [
      ["buyer", { type: "string", "x-references": "hr-person" }],
      ["state", { type: "string", enum: ["open", "paid"] }],
      ["to", { $ref: "#/$defs/to" }],
    ]);
    assert.deepEqual(required, ["state"]);
    assert.deepEqual($defs.to, { type: "object", properties: { zip: { type: "string" } } });
  }),
);

test(
  "the text completes keywords, marks faults and drives the tree",
  visit(async ({ page, button, inspect, replaceText, row, see }) => {
    await page.goto(PERSON);
    await replaceText("Schema text", '{\n"properties": {\n"size": {}}}');
    await row("size").waitFor();
    for (const key of Array(3).fill("ArrowLeft")) await page.keyboard.press(key);
    await page.keyboard.type('"maxL');
    await page.getByRole("option", { name: "maxLength" }).click();
    await page.keyboard.type("-1");
    await see(/fault at line 3.*maxLength/);
    await page.locator(".cm-lintRange-error").first().waitFor();
    assert.ok(await button("Review and publish").isDisabled());
    await inspect("fault");

    await page.setViewportSize({ width: 820, height: 1100 });
    await button("Discard the draft").click();
    await row("grade").click();
    await inspect("tablet");
    await button("Text").click();
    await page.getByRole("textbox", { name: "Schema text" }).waitFor();
  }),
);

test(
  "real schemas pass through the tree unchanged",
  { skip },
  visit(async ({ page, api, button, row, see }) => {
    const names = readdirSync(REAL);
    for (const name of names) {
      const schema = readFileSync(join(REAL, name, "schema.json"), "utf8");
      await api("POST", `demo/schemas/${name}`, `{"base": null, "schema": ${schema}}`);
    }
    await page.goto("/buckets/demo/documents");
    for (const name of names) {
      await page.getByRole("navigation").getByRole("link", { name }).click();
      await see(name, page.getByRole("heading", { level: 1 }));
      await row("document").first().click();
      for (const key of ["ArrowDown", "PageDown", "End", "Enter", "Tab", "Tab"])
        await page.keyboard.press(key);
      assert.ok(await button("Discard the draft").isDisabled(), name);
    }
  }),
);

test(
  "schemas are compared with no backend",
  visit(async ({ page, inspect, replaceText, see }) => {
    await page.route("**/api/**", (route) => route.abort());
    await page.goto("/compare");
    await see("A major version");
    await inspect("compare");
    await replaceText("Old schema", '{"enum": [1, 2]}');
    const file = {
      name: "new.json",
      mimeType: "application/json",
      buffer: Buffer.from('\ufeff{"enum":\r\n[2, 1]}'),
    };
    await page.getByRole("region", { name: "New schema" }).getByLabel("Open").setInputFiles(file);
    await see("A patch version");
  }),
);

test(
  "a field added to a full tree is scrolled into view",
  visit(async ({ page, addField, row }) => {
    await page.setViewportSize({ width: 1400, height: 800 });
    await page.goto(PERSON);
    await addField("nickname");
    const [added, tree] = [await row("nickname").boundingBox(), await page.getByRole("tree").boundingBox()];
    assert.ok(added.y + added.height <= tree.y + tree.height);
  }),
);

test(
  "a tablet's review shows the change that breaks",
  visit(async ({ page, button, dialog, row, see, setting }) => {
    await page.setViewportSize({ width: 820, height: 1100 });
    await page.goto(PERSON);
    await row("grade").click();
    await setting("Type").selectOption("Text");
    await see("Breaking change");
    await button("Review and publish").click();
    await see("stored documents affected", dialog);
    const change = await dialog.getByRole("region", { name: "Changes" }).boundingBox();
    const summary = await dialog.locator(".review > .scroll").first().boundingBox();
    assert.ok(change.y + change.height <= summary.y + summary.height + 1);
  }),
);

test(
  "a row lands at the edge it is dropped on, and a hidden one is not removed",
  visit(async ({ page, row }) => {
    const order = async () => (await page.locator(".tree .label").allInnerTexts()).slice(2, 5);
    await page.goto(PERSON);
    await row("name").dragTo(row("department"), { targetPosition: { x: 120, y: 3 } });
    await page.locator("#row-3", { hasText: "name" }).waitFor();
    assert.deepEqual(await order(), ["email", "name", "department"]);
    await row("department").dragTo(row("email"), { targetPosition: { x: 120, y: 27 } });
    await page.locator("#row-4", { hasText: "name" }).waitFor();
    assert.deepEqual(await order(), ["email", "department", "name"]);

    await page.getByLabel("Find a field").fill("grade");
    await row("department").waitFor({ state: "detached" });
    await page.getByRole("tree").press("Delete");
    await page.getByLabel("Find a field").clear();
    await row("department").waitFor();
  }),
);
