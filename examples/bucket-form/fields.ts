// Makes an input for each field that a schema declares in place.

export interface Shape {
  type?: string | string[];
  title?: string;
  enum?: unknown[];
  properties?: Record<string, Shape>;
}

/** The page fills these in. */
const TAGS = ["docSchema", "docSchemaVersion"];

export function fieldsOf(shape: Shape, prefix = ""): HTMLElement[] {
  return Object.entries(shape.properties ?? {}).flatMap(([key, field]) => {
    const name = prefix + key;
    if (TAGS.includes(name)) return [];
    if (field.properties) return fieldsOf(field, `${name}.`);
    const input = Object.assign(inputFor(field), { name });
    input.setAttribute("aria-describedby", `${name}-issue`);
    const label = document.createElement("label");
    label.append(field.title ?? key, input);
    const issue = Object.assign(document.createElement("p"), { id: `${name}-issue`, className: "issue" });
    return [label, issue];
  });
}

function inputFor(field: Shape): HTMLInputElement | HTMLSelectElement {
  if (field.enum) {
    const select = document.createElement("select");
    select.append(...["", ...field.enum].map((choice) => new Option(`${choice}`)));
    return select;
  }
  const type = field.type === "boolean" ? "checkbox" : "text";
  return Object.assign(document.createElement("input"), { type });
}
