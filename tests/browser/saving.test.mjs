// Nothing that is typed into a document is lost, and what is stored is what was meant.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loseReply, PERSON, visit, visitWithTokens } from "./visit.mjs";

const WORKER = "/buckets/demo/documents/person-001";
const text = { type: "string" };
const variant = (by, own) => ({ type: "object", required: ["by"], properties: { by: { const: by }, [own]: text } });
const NOTE = {
  type: "object",
  properties: {
    pay: { oneOf: [variant("card", "last4"), variant("bank", "iban"), text] },
    lines: { type: "array", items: text },
    remark: { type: ["string", "null"] },
    country: text,
  },
  patternProperties: { "^zip": text },
  dependentRequired: { country: ["state"] },
};

const field = (page, name) => page.getByLabel(name, { exact: true });

/** Like `visit`, on a stored document of a schema named `note`. `saved` saves it and reads it back. */
const editNote = (document, steps) =>
  visit(async (given) => {
    const { page, api, button, see } = given;
    await api("POST", "demo/schemas/note", { schema: NOTE, base: null });
    await api("PUT", "demo/docs/n", { docSchema: "note", ...document });
    await page.goto("/buckets/demo/documents/n");
    async function saved() {
      await button("Save document").click();
      await see("Saved n");
      const { docSchema: _, ...data } = await api("GET", "demo/docs/n");
      return data;
    }
    await steps({ ...given, saved });
  });

const PAID = { pay: { by: "card", last4: "0042" }, remark: "Kept" };

test(
  "a variant menu or a null box that is turned back brings the value back",
  editNote(PAID, async ({ page, saved }) => {
    await page.getByLabel("Variant").press("ArrowDown");
    await field(page, "iban").waitFor();
    for (const key of ["ArrowDown", "ArrowUp", "ArrowUp"]) await page.getByLabel("Variant").press(key);
    await field(page, "remark is null").check();
    await field(page, "remark is null").uncheck();
    assert.deepEqual(await saved(), PAID);
  }),
);

test(
  "line breaks in a value are kept when it moves up a list, and can be entered",
  editNote({ lines: ["one", "two\r\nlines"] }, async ({ page, button, inspect, saved }) => {
    await button("Remove Item 1").click();
    await field(page, "Item 2").waitFor({ state: "detached" });
    await field(page, "Item 1").press("ControlOrMeta+End");
    await page.keyboard.type("!");
    await field(page, "remark").fill("a");
    await page.keyboard.press("Shift+Enter");
    await page.keyboard.type("b\nc");
    await inspect("line-breaks");
    assert.deepEqual(await saved(), { lines: ["two\r\nlines!"], remark: "a\nb\nc" });
  }),
);

test(
  "digits typed over text stay text, and a field that a condition requires has an input",
  editNote({ code: "A1", count: 1 }, async ({ page, saved }) => {
    await field(page, "code").clear();
    await field(page, "code").pressSequentially("10115");
    await field(page, "count").fill("2");
    await field(page, "country").fill("US");
    await field(page, "state").fill("NY");
    await page.getByLabel("Name of a new entry").fill(" zip2 ");
    await page.keyboard.press("Enter");
    await field(page, "zip2").fill("10117");
    assert.deepEqual(await saved(), { code: "10115", count: 2, country: "US", state: "NY", zip2: "10117" });
  }),
);

test(
  "what is typed while a save is under way stays, in a new document and in a stored one",
  editNote({}, async ({ page, api, button, hold, see }) => {
    await page.goto("/buckets/demo/schemas/note/form");
    await field(page, "Key").fill(" fresh ");
    for (const word of ["new", "stored"]) {
      await field(page, "remark").fill(word);
      const { held, release } = await hold("PUT", "**/docs/fresh");
      await page.keyboard.press("Enter");
      await held;
      await page.keyboard.type(" and");
      await release();
      await see("Saved fresh, but not what you typed since");
      await page.keyboard.type(" more");
      await button("Save document").click();
      await see(/^Saved fresh$/);
      assert.equal((await api("GET", "demo/docs/fresh")).remark, `${word} and more`);
      await button("Delete").waitFor();
    }
  }),
);

test(
  "a document that changed meanwhile is merged by field",
  visit(async ({ page, api, button, dialog, errors, inspect, see }) => {
    await page.goto(WORKER);
    await field(page, "name").fill("My name");
    await field(page, "email").fill("mine@example.com");
    const theirs = { ...(await api("GET", "demo/docs/person-001")), name: "Their name", grade: 2 };
    await api("PUT", "demo/docs/person-001", theirs);
    await button("Save document").click();
    await see("My name", dialog.getByRole("group", { name: "name" }));
    await dialog.getByRole("radio", { name: "Their name" }).check();
    await inspect("document-conflict");
    await button("Merge and review").click();
    await button("Save document").click();
    await see("Saved person-001");
    assert.deepEqual(await api("GET", "demo/docs/person-001"), { ...theirs, email: "mine@example.com" });
    assert.match(errors.splice(0).join(), /status of 412/);
  }),
);

test(
  "a save can be tried again after its reply is lost, or the document is deleted",
  editNote({}, async ({ page, api, button, errors, hold, saved, see }) => {
    await field(page, "remark").fill("one");
    const { release } = await hold("PUT", "**/docs/n");
    await button("Save document").click();
    await release(loseReply);
    await see("No connection");
    assert.deepEqual(await saved(), { remark: "one" });

    await api("DELETE", "demo/docs/n");
    await field(page, "remark").fill("two");
    await button("Save document").click();
    await see("Deleted meanwhile");
    await Promise.all([page.waitForResponse((it) => it.status() === 201), button("Save document").click()]);
    assert.equal((await api("GET", "demo/docs/n")).remark, "two");
    for (const error of errors.splice(0)) assert.match(error, /ERR_FAILED|status of (404|412)/);
  }),
);

test(
  "JSON pasted into a new document is checked and tagged",
  editNote({}, async ({ page, api, button, replaceText, see }) => {
    await page.goto("/buckets/demo/schemas/note/form");
    await button("JSON").click();
    await replaceText("Document text", '{"country": 1, "state": "NY"}');
    await see("1 issue to settle");
    await replaceText("Document text", '{"remark": "pasted"}');
    await field(page, "Key").fill("pasted");
    await button("Save document").click();
    await see("Saved pasted");
    const expected = { remark: "pasted", docSchema: "note", docSchemaVersion: "1.0.0" };
    assert.deepEqual(await api("GET", "demo/docs/pasted"), expected);
  }),
);

const unknownToken = (route) =>
  route.continue({ headers: { ...route.request().headers(), authorization: "Bearer revoked" } });

test(
  "typing waits while the user signs in again",
  visitWithTokens({ writer: "demo=publish" }, async ({ page, tokens, addField, button, hold, see, signIn }) => {
    await page.goto(WORKER);
    await signIn(tokens.writer);
    await field(page, "name").fill("Typed");
    const save = await hold("PUT", "**/docs/person-001");
    await button("Save document").click();
    await save.release(unknownToken);
    await signIn(tokens.writer);
    await button("Sign out").click();
    await field(page, "name").waitFor({ state: "hidden" });
    await signIn(tokens.writer);
    await button("Save document").click();
    await see("Saved person-001");
    await page.reload();
    assert.equal(await field(page, "name").inputValue(), "Typed");

    await page.goto(PERSON);
    await addField("desk");
    await button("Review and publish").click();
    await page.getByLabel("Message").fill("Add a desk");
    const publish = await hold("POST", "**/schemas/hr-person");
    await button("Publish 1.1.0").click();
    await publish.release(unknownToken);
    await signIn(tokens.writer);
    await button("Publish 1.1.0").click();
    await see("Published hr-person 1.1.0");
    await page.getByRole("link", { name: "History" }).click();
    await see("Add a desk");
  }),
);

test(
  "signing out reaches every tab",
  visitWithTokens({ writer: "demo=write" }, async ({ page, tokens, button, newTab, see, signIn }) => {
    await page.goto(WORKER);
    await signIn(tokens.writer);
    await field(page, "name").waitFor();
    const other = await newTab(WORKER);
    await other.signIn(tokens.writer);
    await other.button("Sign out").click();
    await see("This server needs a token");
    assert.equal(await field(page, "name").count(), 0);
    await page.reload();
    await button("Sign in").waitFor();
  }),
);

function renameRemark({ properties }) {
  properties.comment = properties.remark;
  delete properties.remark;
}

test(
  "an edit follows its field through a migration, and the list shows the old field until then",
  editNote({ docSchemaVersion: "1.0.0", remark: "Old" }, async ({ page, api, button, errors, newTab, publishElsewhere, saved }) => {
    await field(page, "remark").fill("Edited");
    await publishElsewhere("note", renameRemark, true);
    const steps = [{ op: "rename", path: "/remark", to: "comment" }];
    await api("POST", "demo/migrations", { schema: "note", from: "1.0.0", to: "2.0.0", steps });
    const list = await newTab("/buckets/demo/documents?schema=note");
    await list.see("Old", list.page.locator("td[data-label=remark]"));
    await list.page.close();

    await api("POST", "demo/migrate", { name: "note", apply: true });
    await button("Save document").click();
    await button("Merge and review").click();
    assert.deepEqual(await saved(), { docSchemaVersion: "2.0.0", comment: "Edited" });
    assert.match(errors.splice(0).join(), /status of 412/);
  }),
);
