// The form examples in Chromium, built from the packed package and served without 'unsafe-eval'.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { compile } from "docschema";
import { launchChromium, openPage } from "../support/chromium.mjs";
import { serveExample } from "../support/package.mjs";
import { startServer } from "../support/server.mjs";

const examples = join(import.meta.dirname, "../../examples");
let site, browser;
before(async () => ([site, browser] = await Promise.all([serveExample(), launchChromium()])));
after(() => Promise.all([site.stop(), browser.close()]));

async function visit(path, options) {
  const { page, errors } = await openPage(browser, options);
  site.requests.length = 0;
  await page.goto(`${site.url}/${path}`);
  const shown = (id) => page.locator(`[id="${id}"]:not(:empty)`).textContent();
  return { page, errors, shown, fill: (name, value) => page.fill(`[name="${name}"]`, value) };
}

test("the examples pass strict type checks against the package's declarations", () => {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { cwd: examples, stdio: "inherit" });
});

for (const library of ["react-hook-form", "tanstack-form"]) {
  test(`${library} shows issues at their fields and submits converted values`, async () => {
    const { page, errors, shown, fill } = await visit(`${library}/`);
    await fill("quantity", "7x");
    await fill("gift.note", "Enjoy");
    await page.click("button");
    assert.match(await shown("name-issue"), /Name/);
    assert.match(await shown("quantity-issue"), /Quantity/);
    assert.match(await shown("gift.to-issue"), /Gift for/);
    assert.equal(await page.textContent("#email-issue"), "");

    await fill("name", "Ada");
    await fill("quantity", "7");
    await fill("gift.note", "");
    await page.click("button");
    assert.deepEqual(JSON.parse(await shown("outcome")), { name: "Ada", quantity: 7 });
    assert.deepEqual(errors, []);
    assert.deepEqual(site.requests.filter((path) => /\/(tools|fast)\b/.test(path)), []);
  });
}

test("react-hook-form says so when the download is blocked, and submits once it is not", async () => {
  const { page, shown, fill } = await visit("react-hook-form/");
  await page.route("**/*.wasm", (route) => route.abort());
  await fill("name", "Ada");
  await fill("quantity", "7");
  await page.click("button");
  assert.match(await shown("form-issue"), /could not be checked/);
  await page.unrouteAll();
  await page.click("button");
  assert.deepEqual(JSON.parse(await shown("outcome")), { name: "Ada", quantity: 7 });
});

test("a compiled form fetches no module, adds the browser's zone and holds to its rule", async () => {
  const { page, errors, shown, fill } = await visit("compiled-form/", { timezoneId: "Asia/Kolkata" });
  const typed = { name: "Ada", email: "ada@example.com", username: "ada", password: "engine1843", again: "engine", born: "1990-12-10" };
  const fields = { ...typed, call: "2030-01-15T14:30", "payment.card": "4".repeat(16) };
  for (const [name, value] of Object.entries(fields)) await fill(name, value);
  await page.click("button");
  assert.equal(await shown("outcome"), "Terms must be checked");
  await page.check("[name=terms]");
  await page.click("button");
  assert.equal(await shown("outcome"), "The passwords must match");
  await fill("again", typed.password);
  await page.click("button");
  assert.equal(JSON.parse(await shown("outcome")).call, "2030-01-15T14:30:00+05:30");
  assert.deepEqual([errors, site.requests.filter((path) => path.endsWith(".wasm"))], [[], []]);
});

test("react-hook-form does not submit when the only issue is one it would discard", async () => {
  const require = createRequire(join(examples, "package.json"));
  const { standardSchemaResolver } = require("@hookform/resolvers/standard-schema");
  const schemas = [{ minProperties: 2 }, ...["constructor", "root", "__proto__"].map((name) => ({ required: [name] }))];
  for (const schema of schemas) {
    const resolver = standardSchemaResolver(await compile(schema));
    const form = require("react-hook-form").createFormControl({ resolver, defaultValues: { a: 1 } });
    const outcomes = [];
    await form.handleSubmit(() => outcomes.push("submitted"), () => outcomes.push("held"))();
    assert.deepEqual(outcomes, ["held"], JSON.stringify(schema));
  }
});

test("a plain form is held back by the browser, in the browser's language", async () => {
  const { page, errors, shown, fill } = await visit("plain-form/", { locale: "de-DE" });
  await page.click("button");
  const german = await compile({ required: ["a"], properties: { a: { title: "Name" } } }, { locale: "de" });
  const message = await page.$eval("input:focus:invalid", (input) => input.validationMessage);
  assert.equal(message, german.validate({}).issues[0].message);
  assert.equal(await page.textContent("#outcome"), "");

  await fill("name", "Ada");
  await fill("quantity", "2");
  await fill("gift.to", "Bo");
  await page.click("button");
  assert.deepEqual(JSON.parse(await shown("outcome")), { name: "Ada", quantity: 2, gift: { to: "Bo" } });
  assert.deepEqual(errors, []);
});

test("the bucket form follows a server at another origin, once that allows it", async (context) => {
  const servers = await Promise.all([startServer(), startServer({ options: ["--allow-origin", site.url] })]);
  context.after(() => Promise.all(servers.map((server) => server.stop())));
  const refused = await visit(`?server=${servers[0].url}`);
  await refused.page.getByText("--allow-origin").waitFor();

  const { page, errors, shown, fill } = await visit(`?server=${servers[1].url}`);
  await fill("email", "nobody");
  await page.click("button");
  assert.match(await shown("release"), /^hr-person \d/);
  assert.match(await shown("email-issue"), /must be an email address/);
  assert.match(await shown("name-issue"), /is required/);
  assert.equal(await shown("outcome"), "Invalid");

  const fields = { name: "Ada", email: "ada@example.com", department: "sales", hired: "2020-02-29", grade: "3" };
  for (const [name, value] of Object.entries(fields)) await fill(name, value);
  await page.selectOption("[name=docType]", "worker");
  await page.click("button");
  assert.deepEqual(site.requests.filter((path) => path.endsWith(".wasm")), []);
  assert.match(await shown("outcome"), /^Valid\n.*"grade":3.*"docSchema":"hr-person"/);
  assert.deepEqual(errors, []);
});
