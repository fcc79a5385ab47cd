// What the editor's tests share: a browser, a server of their own, and a user's common actions.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import axe from "axe-core";
import { launchChromium, openPage } from "../support/chromium.mjs";
import { launchFirefox } from "../support/firefox.mjs";
import { program, startServer } from "../support/server.mjs";
import { startStore } from "../support/stores.mjs";

export const PERSON = "/buckets/demo/schemas/hr-person";
const SMALL = { narrow: { width: 700, height: 900 }, phone: { width: 390, height: 844 } };

// These choose another browser or store; see elsewhere.test.mjs.
const { TEST_BROWSER, TEST_STORE } = process.env;
const [browser, database] = await Promise.all([
  TEST_BROWSER === "firefox" ? launchFirefox() : launchChromium(),
  TEST_STORE && startStore(TEST_STORE),
]);
after(() => Promise.all([browser.close(), database && database.stop()]));

/** Runs `steps` on a fresh server, and fails on any error or warning in the console. */
export const visit = (steps, options) => async (context) => {
  const onDatabase = database && { demo: false, store: await database.fresh(options?.demo ?? true) };
  const server = await startServer({ ...options, ...onDatabase });
  const { page, errors } = await openPage(browser, { baseURL: server.url });
  // Unoptimised builds warn of signals that are read where nothing follows them.
  page.on("console", (message) => {
    if (message.type() === "warning") errors.push(message.text());
  });
  // Chromium logs a refused request itself.
  page.on("response", (response) => {
    if (TEST_BROWSER && response.status() >= 400) errors.push(`${response.url()}: status of ${response.status()}`);
  });
  async function newTab(path) {
    const tab = await page.context().newPage();
    tab.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    await tab.goto(path);
    return { ...actions(tab, server), page: tab };
  }
  try {
    await steps({ ...actions(page, server), page, server, errors, context, newTab });
    assert.deepEqual(errors, []);
  } catch (error) {
    context.diagnostic([...errors, await page.locator("body").innerText()].join("\n"));
    throw error;
  } finally {
    await page.context().close();
    await server.stop();
  }
};

/** Like `visit`, on a server that asks for a token. `tokens` has one for each holder in `grants`. */
export const visitWithTokens = (grants, steps) => async (context) => {
  const folder = mkdtempSync(join(tmpdir(), "docschema-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const options = ["--tokens", join(folder, "tokens.json")];
  const make = ([name, grant]) => {
    const token = execFileSync(program, ["token", name, "--grant", grant, ...options], { stdio: "pipe" });
    return [name, `${token}`.trim()];
  };
  const tokens = Object.fromEntries(Object.entries(grants).map(make));
  await visit(
    async (given) => {
      await steps({ ...given, tokens });
      for (const error of given.errors.splice(0)) assert.match(error, /status of 401/);
    },
    { options },
  )(context);
};

/** Lets a request reach the server, and loses its reply. */
export async function loseReply(route) {
  await route.fetch();
  await route.abort();
}

/** For inputs that wait for `change`, which Firefox sends only after real keys. */
async function type(input, text) {
  await input.clear();
  await input.pressSequentially(text);
}

function actions(page, server) {
  const button = (name) => page.getByRole("button", { name, exact: true });
  const see = (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor();
  const setting = (label) => page.locator(".inspector").getByLabel(label, { exact: true });
  const row = (name) => page.getByRole("treeitem").filter({ has: page.getByText(name, { exact: true }) });

  async function set(label, text) {
    await type(setting(label), text);
    await setting(label).press("Enter");
  }

  async function addField(name) {
    await button("Add field").click();
    await page.locator("#field-name:focus").waitFor();
    await set("Name", name);
    await row(name).waitFor();
  }

  async function signIn(token) {
    await page.getByLabel("Token").fill(token);
    await button("Sign in").click();
  }

  async function replaceText(label, text) {
    await page.getByRole("textbox", { name: label }).press("ControlOrMeta+a");
    await page.keyboard.insertText(text);
  }

  async function publish(version) {
    await button("Review and publish").click();
    await button(`Publish ${version}`).click();
    await see(new RegExp(`^Published .* ${version}$`));
    await see("No changes yet");
  }

  /** A request to `/api/buckets/PATH`, as another client would make it. */
  async function api(method, path, value) {
    const body = typeof value === "string" ? value : JSON.stringify(value);
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(`${server.url}/api/buckets/${path}`, { method, headers, body });
    const text = await response.text();
    assert.ok(response.ok, text);
    // CouchDB's revision is no part of what a test compares.
    return text && JSON.parse(text, (name, member) => (name === "_rev" ? undefined : member));
  }

  /** Publishes what `change` makes of the current version, as someone else would. */
  async function publishElsewhere(name, change, major = false) {
    const schema = await api("GET", `demo/schemas/${name}`);
    const base = schema.title.split(" | ")[1];
    change(schema);
    await api("POST", `demo/schemas/${name}`, { schema, base, major });
  }

  /** Stores documents, given by key, before their kind is mapped to `schema`. So they need not match it. */
  async function storeUnchecked(bucket, schema, documents) {
    const settings = await api("GET", `${bucket}/settings`);
    await api("PUT", `${bucket}/settings`, { ...settings, kinds: {} });
    for (const [key, document] of Object.entries(documents)) {
      await api("PUT", `${bucket}/docs/${key}`, { [settings.kind_field]: schema, ...document });
    }
    await api("PUT", `${bucket}/settings`, { ...settings, kinds: { ...settings.kinds, [schema]: schema } });
  }

  /** Holds back the next request of a kind. `release` lets it through, or does what it is given. */
  async function hold(method, url) {
    let resolve;
    const held = new Promise((given) => (resolve = given));
    let isHeld = false;
    await page.route(url, (route) => {
      if (isHeld || route.request().method() !== method) return route.fallback();
      isHeld = true;
      return resolve(route);
    });
    return { held, release: async (act = (route) => route.continue()) => act(await held) };
  }

  async function picture(name) {
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
  }

  /** Checks accessibility in both themes, and the fit in a narrow window and on a phone. */
  async function inspect(name) {
    // No store changes the look, and only Chromium lets a test choose the theme.
    if (TEST_BROWSER || TEST_STORE) return;
    await page.waitForFunction(() => !document.querySelector("[aria-busy=true], .waiting"));
    await page.evaluate(axe.source);
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await picture(`${name}-${colorScheme}`);
      const only = colorScheme === "dark" ? { runOnly: ["color-contrast"] } : {};
      const { violations } = await page.evaluate((options) => window.axe.run(options), only);
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      const places = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      assert.deepEqual(places, [], `${name}, ${colorScheme}`);
    }
    const size = page.viewportSize();
    for (const [screen, small] of Object.entries(SMALL)) {
      await page.setViewportSize(small);
      await picture(`${name}-${screen}`);
      const cut = await page
        .locator("html, .page, dialog[open]")
        .evaluateAll((all) => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.localName));
      const cramped = await page
        .locator("input:not([type]), textarea, select, [role=tree]")
        .evaluateAll((all) => all.filter((it) => it.offsetWidth && it.offsetWidth < 60).map((it) => it.outerHTML));
      assert.deepEqual([...cut, ...cramped], [], `${name}, ${screen}`);
    }
    await page.setViewportSize(size);
  }

  const dialog = page.getByRole("dialog");
  const others = { api, hold, publishElsewhere, signIn, storeUnchecked };
  return { ...others, addField, button, dialog, inspect, publish, replaceText, row, see, set, setting, type };
}
