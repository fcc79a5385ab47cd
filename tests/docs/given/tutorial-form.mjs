globalThis.visit = async (page) => {
  async function submit() {
    await page.getByRole("button", { name: "Sign up" }).click();
    return page.locator("output").allTextContents();
  }
  const required = ["Email is required", "", "Password is required", "Password again is required"];
  assert.deepEqual(await submit(), [...required, "Please accept the terms"]);

  const fields = { email: "ada@example.com", seats: "3", password: "long enough", again: "something else" };
  for (const [name, text] of Object.entries(fields)) await page.fill(`[name=${name}]`, text);
  await page.check("[name=terms]");
  assert.deepEqual(await submit(), ["", "", "", "The passwords must match", ""]);

  await page.fill("[name=again]", fields.password);
  assert.deepEqual(await submit(), ["", "", "", "", ""]);
  assert.deepEqual(JSON.parse(await page.textContent("pre")), { ...fields, seats: 3, again: fields.password, terms: true });
};
