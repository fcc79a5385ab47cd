import assert from "node:assert/strict";
import { test } from "node:test";
import { serveExample } from "../support/package.mjs";
import { PERSON, visit } from "./visit.mjs";

test("a safe change is published, a breaking one refused, and a form follows", async (context) => {
  const example = await serveExample();
  context.after(example.stop);
  await visit(
    async ({ page, server, addField, api, button, dialog, inspect, row, see, set, setting }) => {
      await page.goto("/");
      await inspect("buckets");
      await page.getByRole("link", { name: "demo" }).click();
      await page.getByRole("main").getByRole("link", { name: "hr-person", exact: true }).first().click();
      await see("No changes yet");

      await addField("nickname");
      await set("Longest", "8");
      await see("Yes, for declared fields");
      await inspect("safe-change");
      await button("Review and publish").click();
      await see(/^0 of 300 stored/, dialog);
      await dialog.getByLabel("Message").fill("Add a nickname");
      await inspect("review");
      await button("Publish 1.1.0").click();
      await see("No changes yet");

      await row("grade").click();
      await setting("Type").selectOption("Text");
      await see("Breaking change");
      await page.getByRole("region", { name: "Changes" }).locator(".muted").first().waitFor();
      await button("Check stored documents").click();
      await see(/^253 of 300 stored/);
      await inspect("breaking-change");
      await button("Review and publish").click();
      await see("253 stored hr-person documents would no longer match", dialog);
      assert.ok(await button("Publish 2.0.0").isDisabled());
      await inspect("refusal");
      assert.equal((await api("GET", "demo/schemas/hr-person")).title, "hr-person | 1.1.0");

      await page.goto(`${example.url}/?server=${server.url}`);
      await see("hr-person 1.1.0");
      await page.locator("[name=docType]").selectOption("worker");
      const fields = {
        name: "A",
        email: "a@example.com",
        department: "department-sales",
        hired: "2024-01-31",
      };
      for (const [name, text] of Object.entries({ ...fields, nickname: "far too long" })) {
        await page.locator(`[name=${name}]`).fill(text);
      }
      await button("Check").click();
      await see(/at most 8/, page.locator("#nickname-issue"));
      await page.locator("[name=nickname]").fill("short");
      await button("Check").click();
      await see(/^Valid.*"docSchemaVersion": ?"1\.1\.0"/s);
    },
    { options: ["--allow-origin", example.url] },
  )(context);
});

test(
  "a breaking change is published with a migration, which is run and undone",
  visit(async ({ page, api, button, dialog, inspect, row, see, set, setting, type }) => {
    page.on("dialog", (question) => question.accept());
    const before = await api("GET", "demo/docs/person-001");
    await page.goto(PERSON);
    await row("hired").click();
    await set("Name", "started");
    await row("grade").click();
    await setting("Type").selectOption("Text");
    await button("Review and publish").click();
    await dialog.getByRole("checkbox").check();
    await button("Add step").click();
    const step = page.getByRole("list", { name: "Steps" }).getByRole("listitem").nth(2);
    await step.getByLabel("Operation").selectOption("Compute");
    await type(step.getByLabel("Field"), "/name");
    await type(step.getByLabel("Argument"), 'name + "!"');
    await step.getByLabel("Argument").press("Tab");
    await see("Sample Worker 1!", page.getByRole("region", { name: "Preview" }));
    await inspect("migration-review");
    await button("Publish 2.0.0").click();

    await see("4 documents cannot be changed");
    await inspect("migration");
    await button("Migrate 296 documents").click();
    await see("Migrated 296 documents");
    const { hired, ...kept } = before;
    const expected = {
      ...kept,
      started: hired,
      grade: "6",
      name: "Sample Worker 1!",
      docSchemaVersion: "2.0.0",
    };
    assert.deepEqual(await api("GET", "demo/docs/person-001"), expected);
    await button("Roll back").click();
    await see("Restored 296 documents");
    assert.deepEqual(await api("GET", "demo/docs/person-001"), before);

    await page.getByRole("link", { name: "Lineage" }).click();
    await see("renamed from hired", page.getByRole("row", { name: "started" }));
    await inspect("lineage");

    await page.getByRole("link", { name: "History" }).click();
    const changes = page.getByRole("region", { name: "Changes" });
    await see("grade", changes);
    assert.equal(await changes.locator(".muted").count(), 0, "advice on what is already published");
  }),
);

test(
  "a draft survives a reload and a lost connection",
  visit(async ({ page, errors, addField, button, dialog, row, see }) => {
    await page.goto(PERSON);
    await addField("desk");
    await page.reload();
    await row("desk").waitFor();
    await see("Yes, for declared fields");

    await page.context().setOffline(true);
    await addField("locker");
    await see("locker", page.getByRole("region", { name: "Changes" }));
    await button("Review and publish").click();
    await see("No connection", dialog);
    assert.match(errors.splice(0).join(), /ERR_INTERNET_DISCONNECTED/);
    await page.context().setOffline(false);
    await button("Try again").click();
    await button("Publish 1.1.0").click();
    await see("Published hr-person 1.1.0");
  }),
);

test(
  "a version published meanwhile is merged, never overwritten",
  visit(async ({ page, addField, api, button, dialog, inspect, row, see, set }) => {
    await page.goto(PERSON);
    await addField("desk");
    await row("grade").click();
    await set("Description", "Mine");

    const schema = await api("GET", "demo/schemas/hr-person");
    schema.properties.grade.description = "Theirs";
    schema.properties.phone = { type: "string" };
    await api("POST", "demo/schemas/hr-person", { schema, base: "1.0.2" });

    await button("Review and publish").click();
    await see("Someone published 1.1.0 first", dialog);
    assert.ok(await button("Merge and review").isDisabled());
    await dialog.getByRole("radio", { name: "Yours" }).check();
    await inspect("conflict");
    await button("Merge and review").click();
    await button("Publish 1.2.0").click();
    await see("No changes yet");
    const { grade, desk, phone } = (await api("GET", "demo/schemas/hr-person")).properties;
    assert.deepEqual([grade.description, desk, phone], ["Mine", { type: "string" }, { type: "string" }]);
  }),
);

test(
  "two versions are compared, and an old one restored",
  visit(async ({ page, api, button, inspect, publish, see }) => {
    await page.goto(`${PERSON}/history?from=1.0.0&to=1.0.1`);
    await see("Describe the fields");
    await see("Yes, proved");
    await inspect("history");
    await button("Restore 1.0.1").click();
    await publish("1.0.3");
    const [old, restored] = await Promise.all(
      ["1.0.1", "1.0.3"].map((it) => api("GET", `demo/schemas/hr-person/${it}`)),
    );
    assert.deepEqual(restored, { ...old, title: "hr-person | 1.0.3" });
  }),
);
