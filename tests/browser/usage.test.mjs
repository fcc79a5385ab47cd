// The code that the editor offers is copied into a project, built with the npm package, and used.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { commandsIn } from "../support/commands.mjs";
import { program } from "../support/server.mjs";
import { serveFolder } from "../support/static.mjs";
import { PERSON, visit } from "./visit.mjs";

const root = join(import.meta.dirname, "../..");
const shown = (page, name) => page.getByRole("figure", { name, exact: true }).locator("pre").textContent();

/** Makes a project of what the page shows, beside the examples' packages, and serves its two forms. */
async function project({ page, button, context }, stem) {
  const { folder } = commandsIn(context, join(root, "examples"));
  const write = (name, text) => writeFileSync(join(folder, name), text);
  mkdirSync(join(folder, "generated"));
  for (const name of [`${stem}.js`, `${stem}.d.ts`]) {
    const [download] = await Promise.all([page.waitForEvent("download"), button(name).click()]);
    await download.saveAs(join(folder, "generated", download.suggestedFilename()));
  }
  write("main.ts", await shown(page, "main.ts"));
  write("index.html", (await shown(page, "index.html")).replace("main.ts", "main.js"));
  await button("React").click();
  write("Form.tsx", await shown(page, "Form.tsx"));
  write("react.html", `<meta charset="utf-8"><main></main><script type="module" src="react.js"></script>`);
  write(
    "react.tsx",
    `import { createRoot } from "react-dom/client"; import { Form } from "./Form.js";
     createRoot(document.querySelector("main")!).render(<Form />);`,
  );
  const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, jsx: "react-jsx", module: "preserve", types: [] };
  write("tsconfig.json", JSON.stringify({ compilerOptions }));
  execFileSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc")], { cwd: folder, stdio: "inherit" });
  const entryPoints = ["main.ts", "react.tsx"];
  await build({ absWorkingDir: folder, entryPoints, outdir: ".", bundle: true, minify: true, format: "esm" });
  const site = await serveFolder(folder);
  context.after(site.stop);
  return { folder, pages: ["index.html", "react.html"].map((name) => `${site.url}/${name}`) };
}

async function submitted({ page, button }) {
  const [message] = await Promise.all([page.waitForEvent("console"), button("Save").click()]);
  return message.args()[0].jsonValue();
}

test(
  "the form for a schema works in HTML and React, and weighs what the editor says",
  visit(async (given) => {
    const { page, api, button, inspect, see } = given;
    await page.goto(PERSON);
    await page.getByRole("link", { name: "Use in your app" }).click();
    await page.getByLabel("Messages in").selectOption("German");
    await see("--locale de");
    const stated = parseFloat(await page.locator("dt:text-is('In all') + dd").textContent()) * 1000;
    assert.match(await shown(page, "hr-person.d.ts"), /grade\?: number/);
    await inspect("usage");
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await page.getByRole("figure", { name: "main.ts" }).getByRole("button", { name: "Copy" }).click();
    await see("Copied");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), await shown(page, "main.ts"));

    const { folder, pages } = await project(given, "hr-person");
    const weight = gzipSync(readFileSync(join(folder, "main.js"))).length;
    assert.ok(Math.abs(stated / weight - 1) < 0.02, `it says ${stated}, and the page weighs ${weight}`);
    const texts = { name: "A", email: "a@example.com", department: "department-sales", hired: "2024-01-31" };
    for (const address of pages) {
      await page.goto(address);
      await page.getByLabel("docType").selectOption("worker");
      for (const [name, text] of Object.entries({ ...texts, grade: "12", skills: "welding", city: "Lyon" })) {
        await page.getByLabel(name).fill(text);
      }
      await button("Save").click();
      await see(/höchstens 9/, page.getByRole("alert"));
      await page.getByLabel("grade").fill("3");
      const document = await submitted(given);
      const tags = { docType: "worker", docSchema: "hr-person", docSchemaVersion: "1.0.2" };
      assert.deepEqual(document, { ...tags, ...texts, grade: 3, skills: ["welding"], address: { city: "Lyon" } });
      await api("PUT", "demo/docs/new", document);
    }
  }),
);

const MARKUP = `</label>{x} & "y" PATH FIELDS`;
const variant = (by, own) => ({ required: ["by", own], properties: { by: { const: by }, [own]: { type: "string" } } });
const ORDER = {
  type: "object",
  required: ["type", "agreed"],
  properties: {
    type: { const: "order" },
    agreed: { type: "boolean" },
    [MARKUP]: { enum: [MARKUP, "two  spaces"] },
    pay: { oneOf: [variant("card", "last4"), variant("bank", "iban")] },
    lines: { type: "array", items: { properties: { quantity: { type: "integer" } } } },
    extras: { type: "array", items: { enum: [1, 2, 3] } },
    prices: { type: "object", additionalProperties: { type: "number" } },
  },
};

test("variants, lists and odd names get inputs, and the command writes the files that the editor saves", (context) => {
  const { folder: home } = commandsIn(context);
  const store = join(home, "store.db");
  return visit(
    async (given) => {
      const { page, api, see } = given;
      await api("PUT", "-shop");
      await api("POST", "-shop/schemas/order", { schema: ORDER, base: null });
      await api("PUT", "-shop/settings", { kind_field: "type", kinds: { order: "order" } });
      await page.goto("/buckets/-shop/schemas/order/use");
      await see(/need inputs of your ownprices$/);

      const command = (await shown(page, "Command")).replace("docschema", '"$0"');
      execFileSync("sh", ["-c", command, program], { cwd: home, env: { ...process.env, DOCSCHEMA_STORE: store } });
      const { folder, pages } = await project(given, "order");
      for (const file of ["generated/order.js", "generated/order.d.ts"]) {
        assert.equal(readFileSync(join(folder, file), "utf8"), readFileSync(join(home, file), "utf8"));
      }
      for (const address of pages) {
        await page.goto(address);
        await page.getByLabel(MARKUP).selectOption({ index: 2 });
        await page.getByLabel("pay: by").selectOption("bank");
        await page.getByLabel("iban").fill("DE02");
        await page.getByLabel("quantity").fill("2");
        await page.getByLabel("extras").selectOption(["1", "3"]);
        const filled = { pay: { by: "bank", iban: "DE02" }, lines: [{ quantity: 2 }], extras: [1, 3] };
        assert.deepEqual(await submitted(given), { type: "order", agreed: false, [MARKUP]: "two  spaces", ...filled });
      }
    },
    { demo: false, store },
  )(context);
});
