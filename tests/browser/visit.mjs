// What the editor's tests share: a browser, a server of their own, and a user's common actions.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after } from "node:test";
import axe from "axe-core";
import { launchChromium, openPage } from "../support/chromium.mjs";
import { startServer } from "../support/server.mjs";

export const PERSON = "/buckets/demo/schemas/hr-person";
const NARROW = { width: 700, height: 900 };

const browser = await launchChromium();
after(() => browser.close());

/** Runs `steps` on a fresh server, and fails on any error or warning in the console. */
export const visit = (steps, options) => async (context) => {
  const server = await startServer(options);
  const { page, errors } = await openPage(browser, { baseURL: server.url });
  // Unoptimised builds warn of signals that are read where nothing follows them.
  page.on("console", (message) => {
    if (message.type() === "warning") errors.push(message.text());
  });
  try {
    await steps({ ...actions(page, server), page, server, errors, context });
    assert.deepEqual(errors, []);
  } catch (error) {
    context.diagnostic([...errors, await page.locator("body").innerText()].join("\n"));
    throw error;
  } finally {
    await page.context().close();
    await server.stop();
  }
};

function actions(page, server) {
  const button = (name) => page.getByRole("button", { name, exact: true });
  const see = (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor();
  const setting = (label) => page.locator(".inspector").getByLabel(label, { exact: true });
  const row = (name) => page.getByRole("treeitem").filter({ has: page.getByText(name, { exact: true }) });

  async function set(label, text) {
    await setting(label).fill(text);
    await setting(label).press("Enter");
  }

  async function addField(name) {
    await button("Add field").click();
    await page.locator("#field-name:focus").waitFor();
    await set("Name", name);
    await row(name).waitFor();
  }

  async function replaceText(label, text) {
    await page.getByRole("textbox", { name: label }).press("ControlOrMeta+a");
    await page.keyboard.insertText(text);
  }

  async function publish(version) {
    await button("Review and publish").click();
    await button(`Publish ${version}`).click();
    await see("No changes yet");
  }

  /** A request to `/api/buckets/PATH`, as another client would make it. */
  async function api(method, path, value) {
    const body = typeof value === "string" ? value : JSON.stringify(value);
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(`${server.url}/api/buckets/${path}`, { method, headers, body });
    const text = await response.text();
    assert.ok(response.ok, text);
    return text && JSON.parse(text);
  }

  async function picture(name) {
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
  }

  /** Checks accessibility in both themes, and the fit in a narrow window. */
  async function inspect(name) {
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
    await page.setViewportSize(NARROW);
    await picture(`${name}-narrow`);
    const isCut = await page
      .locator("html, .page")
      .evaluateAll((boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth));
    assert.ok(!isCut, `${name} is wider than a narrow window`);
    await page.setViewportSize(size);
  }

  const dialog = page.getByRole("dialog");
  return { addField, api, button, dialog, inspect, publish, replaceText, row, see, set, setting };
}
