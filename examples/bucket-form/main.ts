// Fetches a bucket's current schema and validates a form with it, as the server would.

import { type Issue, openBucket, stringify } from "docschema";
import { fieldsOf, type Shape } from "./fields.ts";

const server = new URLSearchParams(location.search).get("server") ?? "http://127.0.0.1:8080";
const form = document.querySelector("form") as HTMLFormElement;
const element = (id: string) => document.getElementById(id) as HTMLElement;
const inputs = () => [...form.querySelectorAll<HTMLInputElement>("[name]")];
/** A field is not called wrong before the user has been there. */
const visited = new Set<unknown>();

function show(issues: Issue[]) {
  const unplaced = new Set(issues);
  for (const input of inputs()) {
    const own = issues.filter(({ path }) => `${path.join(".")}.`.startsWith(`${input.name}.`));
    own.forEach((issue) => unplaced.delete(issue));
    const message = visited.has(input) ? own[0]?.message : undefined;
    element(`${input.name}-issue`).textContent = message ?? "";
    input.ariaInvalid = `${Boolean(message)}`;
  }
  const others = visited.has(form) ? [...unplaced] : [];
  element("form-issue").textContent = others.map((issue) => issue.message).join(" ");
}

try {
  const bucket = await openBucket(server, "demo", { locale: navigator.language });
  const person = bucket.schema("hr-person", { form: true });
  element("release").textContent = `${person.name} ${person.version}`;
  element("fields").append(...fieldsOf(person.schema as Shape));
  form.hidden = false;

  const check = () => {
    const fields = new FormData(form);
    fields.set("docSchema", person.name);
    fields.set("docSchemaVersion", person.version);
    const result = person.validate(fields);
    show(result.issues);
    return result;
  };
  form.addEventListener("input", check);
  form.addEventListener("focusout", (event) => {
    visited.add(event.target);
    check();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    for (const part of [form, ...inputs()]) visited.add(part);
    const { valid, value } = check();
    element("outcome").textContent = valid ? `Valid\n${stringify(value)}` : "Invalid";
  });
} catch (error) {
  element("release").textContent = (error as Error).message;
}
