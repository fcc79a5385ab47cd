import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { PERSON, visit, visitWithTokens } from "./visit.mjs";

async function downloaded(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await download.path(), "utf8");
}

test(
  "the overview charts the audit, and leads to the documents at fault",
  visit(async ({ page, button, inspect, see }) => {
    await page.goto("/buckets/demo");
    await see(/^Invalid6$/);
    await see("2 dangling", page.getByRole("region", { name: "Relations" }));
    const failures = page.getByRole("region", { name: "Failures by cause" });
    await failures.locator("summary", { hasText: "hired" }).click();
    await page.setViewportSize({ width: 1440, height: 1500 });
    await inspect("overview");
    assert.match(await downloaded(page, button("Download the whole list")), /^"person-058",/m);
    await failures.getByRole("link", { name: "person-203" }).click();
    await see("1 issue to settle");
  }),
);

test(
  "a bucket of untagged documents is surveyed and adopted",
  visit(async ({ page, api, button, dialog, inspect, row, see }) => {
    await api("PUT", "library");
    const authors = Array.from({ length: 12 }, (_, n) => ({
      key: `author-${n}`,
      type: "author",
      name: `Author ${n}`,
    }));
    const books = Array.from({ length: 40 }, (_, n) => ({
      key: `book-${n}`,
      type: "book",
      title: n === 7 ? 1984 : `Volume ${n}`,
      author: `author-${n % 12}`,
      ...(n % 4 && { printed: `2020-01-${10 + (n % 9)}` }),
    }));
    await Promise.all(
      [...authors, ...books].map(({ key, ...document }) => api("PUT", `library/docs/${key}`, document)),
    );

    await page.goto("/buckets/library");
    await see(/^No schema52$/);
    await button("Infer schemas").click();
    await see("Publish book 1.0.0", dialog);
    await see("title has 1 number among 39 strings", dialog);
    await inspect("adoption");
    await button("Adopt").click();
    // Where values have BSON types, the one title that is a number stays out of the schema.
    await see(process.env.TEST_STORE === "mongodb" ? /^Valid51$/ : /^Valid52$/);
    assert.deepEqual((await api("GET", "library/settings")).kinds, { author: "author", book: "book" });
    await page.getByRole("link", { name: "Fields" }).click();
    await see("75%", page.getByRole("row", { name: "printed" }));
    await inspect("fields");
    await page.getByRole("navigation").getByRole("link", { name: "book 1.0.0" }).click();
    await see("key of author", row("author"));
  }),
);

test(
  "a schema is inferred from pasted documents",
  visit(async ({ page, api, button, inspect, publish, see }) => {
    await page.goto("/buckets/demo");
    await button("New schema").click();
    await page.getByLabel("Schema name").fill("visit");
    await page
      .getByLabel("Example documents")
      .fill('{"at": "2024-05-01", "guests": 2}\n{"at": "2024-05-02"}');
    await see("Inferred from 2 documents");
    await inspect("pasted");
    await button("Create").click();
    await publish("1.0.0");
    const { properties, required } = await api("GET", "demo/schemas/visit");
    assert.deepEqual([properties.guests.type, required], ["integer", ["at"]]);
  }),
);

test(
  "a long job shows its progress and can be cancelled",
  visit(async ({ page, button, inspect, see }) => {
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
  }),
);

test(
  "a downloaded set is imported into a new bucket",
  visit(async ({ page, api, button, dialog, inspect, see }) => {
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
      dialog
        .getByLabel("Choose a file")
        .setInputFiles({ name: "set.json", mimeType: "application/json", buffer: Buffer.from(text) });
    await choose('{\n"a": }');
    await see(/line 2, column 6/i);
    await choose(`\ufeff${set.replaceAll("\n", "\r\n")}`);
    await button("Publish all").click();
    await see("Published as 1.0.2");
    await inspect("import");
    assert.deepEqual(await api("GET", "copy/schemas"), JSON.parse(set));
  }),
);

test(
  "a token signs in, and its holder is named in the history",
  visitWithTokens(
    { "release-job": "demo=publish" },
    async ({ page, tokens, addField, button, inspect, publish, see, signIn }) => {
      await page.goto(PERSON);
      await signIn("wrong");
      await see("does not know that token");
      await inspect("sign-in");
      await signIn(tokens["release-job"]);
      await addField("desk");
      await publish("1.1.0");
      await page.goto(`${PERSON}/history`);
      await see("release-job");
      await button("Sign out").click();
      await page.reload();
      await see("This server needs a token");
    },
  ),
);

test(
  "a setting never overwrites one that someone saved meanwhile",
  visit(async ({ page, api, button, errors, see }) => {
    const addKind = async (kind) => {
      await page.getByLabel("Kind", { exact: true }).fill(kind);
      await page.getByLabel("Its schema").selectOption("hr-person");
      await button("Add kind").click();
    };
    const kinds = async () => Object.keys((await api("GET", "demo/settings")).kinds);
    await page.goto("/buckets/demo");
    await addKind("staff");
    await see("Settings saved");
    assert.ok((await kinds()).includes("staff"));

    await page.route("**/settings", async (route) => {
      if (route.request().method() === "PUT") await api("PUT", "demo/settings", { kinds: { theirs: "hr-person" } });
      await route.continue();
    });
    await addKind("mine");
    await see("Changed meanwhile");
    assert.deepEqual(await kinds(), ["theirs"]);
    assert.match(errors.pop(), /412/);
  }),
);

test(
  "adoption takes a kind field, and its plan lists all that stamping rewrites",
  visit(async ({ page, api, button, dialog, see }) => {
    await api("PUT", "zoo");
    await api("PUT", "zoo/settings", {});
    for (const key of ["a", "b", "c"]) await api("PUT", `zoo/docs/${key}`, { type: "animal", species: "cat" });
    await page.goto("/buckets/zoo/fields");
    await see("animal", page.getByRole("navigation", { name: "Kinds" }));
    await page.getByRole("link", { name: "Overview" }).click();
    await see("seem to keep their kind in type");
    await button("Infer schemas").click();
    await see("Publish animal 1.0.0", dialog);
    await dialog.getByLabel("The kind is in the field").fill("species ");
    await page.keyboard.press("Enter");
    await see("Publish cat 1.0.0", dialog);
    await button("Adopt").click();
    await see(/^Valid3$/);

    const field = page.getByRole("region", { name: "Kinds", exact: true }).getByLabel("in the field");
    await field.fill("species ");
    await field.press("Enter");
    assert.equal(await field.inputValue(), "species");

    await api("POST", "zoo/schemas/zoo", { schema: {}, base: null });
    await api("PUT", "zoo/settings", { kind_field: "species", kinds: { cat: "cat" } });
    await api("PUT", "zoo/docs/d", { note: "No kind" });
    await page.reload();
    await see(/^No schema1$/);
    await button("Infer schemas").click();
    await dialog.getByRole("checkbox").check();
    await see(/^3$/, dialog.getByRole("row", { name: "cat" }));
    await button("Adopt").click();
    await see(/^Valid4$/);
  }),
);

test(
  "a reader is told their role, and offered no Save",
  visitWithTokens({ auditor: "demo=read" }, async ({ page, tokens, inspect, see, signIn }) => {
    await page.goto("/buckets/demo/documents/person-001");
    await signIn(tokens.auditor);
    await see("Signed in as auditor, can read");
    await page.getByRole("button", { name: "Save document", disabled: true }).waitFor();
    await page.getByRole("button", { name: "Delete", disabled: true }).waitFor();
    await inspect("reader");
  }),
);

test(
  "a job that rewrites documents asks before it is left, and says when it was stopped",
  visit(async ({ page, button, see }) => {
    const job = { id: "j", kind: "compact", state: "running", done: 186_000, total: 500_000 };
    await page.route("**/compact", (route) =>
      route.request().postDataJSON().dry_run ? route.continue() : route.fulfill({ status: 202, json: job }),
    );
    await page.route("**/jobs/j", (route) => {
      if (route.request().method() === "DELETE") job.state = "cancelled";
      return route.fulfill({ json: job });
    });
    await page.goto("/buckets/demo/storage?name=hr-department");
    page.once("dialog", (question) => question.accept());
    await button("Convert to Positional").click();
    await see("186,000 documents read");
    const questions = [];
    page.once("dialog", (question) => question.dismiss(questions.push(question.message())));
    await page.getByRole("link", { name: "Overview" }).click();
    assert.match(questions.join(), /Leaving stops the job/);
    const measured = page.waitForRequest("**/compact");
    await button("Cancel").click();
    await see("changed so far stay changed");
    await measured;
  }),
);
