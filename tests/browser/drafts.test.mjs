// Nothing that was done to a draft is lost, and nothing of anyone else's is published away.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loseReply, PERSON, visit } from "./visit.mjs";

const text = { type: "string" };
const closed = (properties) => ({ type: "object", properties, additionalProperties: false });
const variant = (by) => ({ type: "object", required: ["by"], properties: { by: { const: by } } });
const ORDER = closed({
  pay: { oneOf: [variant("cash"), variant("card")] },
  to: closed({ zip: text }),
  prices: { type: "object", additionalProperties: { type: "number" } },
  note: { ...text, description: "First line\r\nSecond line" },
  tel: text,
  fax: text,
  size: { type: "integer" },
});

/** Like `visit`, in the editor of a published schema named `order`. */
const editOrder = (steps) =>
  visit(async (given) => {
    await given.api("POST", "demo/schemas/order", { schema: ORDER, base: null });
    await given.page.goto("/buckets/demo/schemas/order");
    const stepsOf = async () => (await given.api("GET", "demo/migrations")).migrations[0]?.steps;
    await steps({ ...given, stepsOf });
  });

async function reviewMajor({ button, dialog }) {
  await button("Review and publish").click();
  await dialog.getByRole("checkbox").check();
  await button("Add step").waitFor();
}

async function addStep({ page, button }, operation, field, argument) {
  const steps = page.getByRole("list", { name: "Steps" }).getByRole("listitem");
  const step = steps.nth(await steps.count());
  await button("Add step").click();
  await step.getByLabel("Operation").selectOption(operation);
  await step.getByLabel("Field").fill(field);
  await step.getByLabel("Argument").fill(argument);
  await step.getByLabel("Argument").press("Enter");
  return step;
}

test(
  "each tab has its own draft, through reloads and the other's publish",
  visit(async ({ page, addField, api, button, inspect, newTab, publish, row, see }) => {
    await page.goto(PERSON);
    const other = await newTab(PERSON);
    await other.row("grade").waitFor();
    await addField("desk");
    await other.addField("locker");
    await page.reload();
    await row("desk").waitFor();
    assert.equal(await row("locker").count(), 0);
    await see("Another tab made a draft");
    await inspect("two-drafts");

    await publish("1.1.0");
    await other.page.getByRole("link", { name: "History" }).click();
    await other.page.reload();
    await other.page.getByRole("link", { name: "Edit" }).click();
    await other.row("locker").waitFor();

    await other.page.close();
    await button("Switch to it").click();
    await button("Merge").click();
    await button("Merge and review").click();
    await button("Publish 1.2.0").click();
    await see(/^Published .* 1\.2\.0$/);
    const { desk, locker } = (await api("GET", "demo/schemas/hr-person")).properties;
    assert.deepEqual([desk, locker], [text, text]);
    assert.equal(await page.locator(".banner, .note.draft").count(), 0);
  }),
);

test(
  "a new tab goes on with the last draft, and does not take it from an open tab",
  visit(async ({ page, newTab }) => {
    await page.goto("/");
    const first = await newTab(PERSON);
    await first.addField("desk");
    const second = await newTab(PERSON);
    await second.row("desk").waitFor();
    await second.button("Discard the draft").click();
    await second.see("Another tab made a draft");
    await Promise.all([first.page.close(), second.page.close()]);
    await (await newTab(PERSON)).row("desk").waitFor();
  }),
);

test(
  "text that is still in a setting reaches the review, and survives a reload",
  editOrder(async ({ page, button, row, setting }) => {
    await row("tel").click();
    await setting("Description").pressSequentially("Typed");
    await button("Review and publish").click();
    await button("Publish 1.0.1").waitFor();
    await page.keyboard.press("Escape");
    await setting("Title").pressSequentially("Phone");
    await page.reload();
    await row("tel").click();
    assert.equal(await setting("Title").inputValue(), "Phone");
  }),
);

test(
  "changes to different variants are merged",
  editOrder(async ({ addField, api, button, dialog, publishElsewhere, row, see }) => {
    await row("one of: card").click();
    await addField("last4");
    await publishElsewhere("order", ({ properties }) => (properties.pay.oneOf[0].properties.till = text));
    await button("Review and publish").click();
    await see("do not overlap", dialog);
    await button("Merge and review").click();
    await button("Publish 1.2.0").click();
    await see(/^Published .* 1\.2\.0$/);
    const { oneOf } = (await api("GET", "demo/schemas/order")).properties.pay;
    assert.deepEqual([oneOf[0].properties.till, oneOf[1].properties.last4], [text, text]);
  }),
);

test(
  "undoing a merge asks for it again, and the message waits through it all",
  visit(async ({ page, addField, api, button, dialog, errors, publishElsewhere, see }) => {
    await page.goto(PERSON);
    await addField("desk");
    await button("Review and publish").click();
    await dialog.getByLabel("Message").fill("Add a desk");
    await publishElsewhere("hr-person", ({ properties }) => (properties.phone = text));
    await button("Publish 1.1.0").click();
    await button("Merge and review").click();
    assert.match(errors.splice(0).join(), /status of 409/);
    await button("Publish 1.2.0").waitFor();
    await page.keyboard.press("Escape");
    await button("Undo").click();
    await see("1.1.0 was published meanwhile");
    await page.reload();
    await button("Review and publish").click();
    await button("Merge and review").click();
    await button("Publish 1.2.0").click();
    await see(/^Published .* 1\.2\.0$/);
    assert.ok(await button("Undo").isDisabled());
    const { desk, phone } = (await api("GET", "demo/schemas/hr-person")).properties;
    assert.deepEqual([desk, phone], [text, text]);
    assert.equal((await api("GET", "demo/history")).publications.at(-1).message, "Add a desk");
  }),
);

test(
  "building on a field that someone removed or retyped is a conflict",
  editOrder(async ({ api, button, dialog, inspect, publishElsewhere, row, see, set, setting }) => {
    await row("fax").click();
    await setting("Required").check();
    await row("size").click();
    await set("At most", "9");
    await publishElsewhere("order", ({ properties }) => Object.assign(properties, { fax: undefined, size: text }), true);
    await button("Review and publish").click();
    await see("You both changed 2 places", dialog);
    await inspect("contradiction");
    await dialog.getByRole("group", { name: "fax" }).getByRole("radio", { name: "Theirs" }).check();
    await dialog.getByRole("group", { name: "size" }).getByRole("radio", { name: "Yours" }).check();
    await button("Merge and review").click();
    await dialog.getByRole("checkbox").check();
    await button("Publish 3.0.0").click();
    await see("Published order 3.0.0");
    const { properties, required } = await api("GET", "demo/schemas/order");
    assert.deepEqual([properties.fax, required, properties.size], [undefined, undefined, { type: "integer", maximum: 9 }]);
  }),
);

test(
  "the steps of a review follow their draft, and end with it",
  editOrder(async (given) => {
    const { page, button, row, see, set, setting, stepsOf } = given;
    const steps = page.getByRole("list", { name: "Steps" }).getByRole("listitem");
    await row("tel").click();
    await set("Name", "phone");
    await reviewMajor(given);
    await addStep(given, "Fill in", "/note", "none");
    await page.keyboard.press("Escape");
    await button("Discard the draft").click();
    await button("Undo").click();
    await row("fax").click();
    await set("Name", "telefax");
    await reviewMajor(given);
    assert.equal(await steps.count(), 3);

    await page.keyboard.press("Escape");
    await button("Discard the draft").click();
    await row("size").click();
    await setting("Type").selectOption("Text");
    await reviewMajor(given);
    await button("Publish 2.0.0").click();
    await see("Published order 2.0.0");
    assert.deepEqual(await stepsOf(), [{ op: "convert", path: "/size", to: "string" }]);
  }),
);

test(
  "fields renamed in the tree keep their values, and only the steps on show are run",
  editOrder(async (given) => {
    const { page, api, button, inspect, row, see, set, stepsOf } = given;
    await api("PUT", "demo/docs/o", { docSchema: "order", docSchemaVersion: "1.0.0", tel: "1", fax: "2" });
    await row("tel").click();
    await set("Name", "phone");
    await row("fax").click();
    await set("Name", "telefax");
    await page.reload();
    await reviewMajor(given);
    await button("Publish 2.0.0").click();
    await button("Migrate 1 document").waitFor();

    const step = await addStep(given, "Fill in", "/note", "mine");
    await step.getByLabel("Operation").selectOption("Remove");
    await step.getByLabel("Operation").selectOption("Fill in");
    await page.reload();
    await see("The steps below are not saved");
    assert.ok(await button("Migrate 1 document").isDisabled());
    await inspect("unsaved-steps");
    await button("Save the steps").click();
    await page.getByText("not saved").first().waitFor({ state: "detached" });

    const steps = await stepsOf();
    assert.equal(steps.at(-1).value, "mine");
    steps.at(-1).value = "theirs";
    await api("POST", "demo/migrations", { schema: "order", from: "1.0.0", to: "2.0.0", steps });
    await button("Migrate 1 document").click();
    await see("The steps have changed");
    await button("Migrate 1 document").click();
    await see("Migrated 1 document");
    const { phone, telefax, note } = await api("GET", "demo/docs/o");
    assert.deepEqual([phone, telefax, note], ["1", "2", "theirs"]);
  }),
);

test(
  "menus and switches that are turned back leave the schema as it was",
  editOrder(async ({ button, row, setting }) => {
    await row("to").click();
    for (const key of ["ArrowDown", "ArrowUp"]) {
      for (let presses = 0; presses < 5; presses += 1) await setting("Type").press(key);
      await row("zip").waitFor({ state: key === "ArrowUp" ? "attached" : "detached" });
    }
    await row("prices").click();
    await setting("Refuse other fields").check();
    await row("any other field").waitFor({ state: "detached" });
    await setting("Refuse other fields").uncheck();
    await row("any other field").waitFor();
    assert.ok(await button("Discard the draft").isDisabled());
  }),
);

test(
  "line breaks in a description are kept, and can be entered",
  editOrder(async ({ page, api, inspect, publish, row, setting }) => {
    await row("note").click();
    await setting("Description").press("ControlOrMeta+End");
    await page.keyboard.type("!\nThird");
    await inspect("description");
    await row("tel").click();
    await setting("Description").fill("One");
    await setting("Description").press("Shift+Enter");
    await page.keyboard.type("Two");
    await publish("1.0.1");
    const { note, tel } = (await api("GET", "demo/schemas/order")).properties;
    assert.deepEqual([note.description, tel.description], ["First line\r\nSecond line!\r\nThird", "One\nTwo"]);
  }),
);

test(
  "a publish is seen through after Escape, and what is edited meanwhile stays",
  editOrder(async (given) => {
    const { page, addField, button, hold, row, see, set, stepsOf } = given;
    await row("tel").click();
    await set("Name", "phone");
    await reviewMajor(given);
    const { held, release } = await hold("POST", "**/schemas/order");
    await button("Publish 2.0.0").click();
    await held;
    await page.keyboard.press("Escape");
    await addField("later");
    await release();
    await see("Published order 2.0.0");
    await see("later", page.getByRole("region", { name: "Changes" }));
    assert.deepEqual(await stepsOf(), [{ op: "rename", path: "/tel", to: "phone" }]);
  }),
);

test(
  "a publish whose reply is lost is known as one's own",
  editOrder(async (given) => {
    const { button, errors, hold, row, see, set, stepsOf } = given;
    await row("tel").click();
    await set("Name", "phone");
    await reviewMajor(given);
    const { release } = await hold("POST", "**/schemas/order");
    await button("Publish 2.0.0").click();
    await release(loseReply);
    await see("Published order 2.0.0");
    assert.match(errors.splice(0).join(), /ERR_FAILED/);
    assert.deepEqual(await stepsOf(), [{ op: "rename", path: "/tel", to: "phone" }]);
  }),
);

test(
  "a rename in an open object takes a migration, or giving the values up",
  visit(async ({ page, api, button, dialog, inspect, row, see, set, setting }) => {
    await page.goto(PERSON);
    await row("grade").click();
    await set("Name", "level");
    await see("Depends on stored documents");
    await button("Review and publish").click();
    await see(/grade has a value in \d+ documents/, dialog);
    await inspect("rename");
    await button("Give up the values of grade").click();
    await button("Publish 1.1.0").waitFor();
    await page.keyboard.press("Escape");

    // With a new type and description as well, the schemas alone show no rename.
    await button("Discard the draft").click();
    await row("grade").click();
    await set("Name", "rank");
    await set("Description", "In words");
    await setting("Type").selectOption("Text");
    await button("Review and publish").click();
    await button("Make it a major version, with a migration").click();
    await button("Publish 2.0.0").click();
    await see("Published hr-person 2.0.0");
    assert.deepEqual((await api("GET", "demo/migrations")).migrations[0].steps, [
      { op: "rename", path: "/grade", to: "rank" },
      { op: "convert", path: "/rank", to: "string" },
    ]);
  }),
);
