// Hands each issue to its input, and lets the browser show it and hold back the form.

import { compile } from "docschema";
import { type Order, orderSchema } from "../shared/order.ts";

const form = document.querySelector("form") as HTMLFormElement;
const order = await compile<Order>(orderSchema, { locale: navigator.language });

function check() {
  const result = order.validate(new FormData(form));
  for (const input of form.querySelectorAll("input")) {
    const issue = result.issues.find(({ path }) => path.join(".") === input.name);
    input.setCustomValidity(issue?.message ?? "");
  }
  return result;
}

form.addEventListener("input", check);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { valid, value, issues } = check();
  const outcome = document.querySelector("#outcome") as HTMLElement;
  outcome.textContent = valid ? JSON.stringify(value) : issues.map((issue) => issue.message).join("\n");
});
check();
form.querySelector("button")?.removeAttribute("disabled");
