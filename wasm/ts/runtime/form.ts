// Takes form values to the engine and back, files included.

import { encodeCarefully, parse } from "../json.js";
import { kindOf } from "../options.js";
import type { Issue } from "../types.js";

type Entries = Iterable<[string, unknown]>;

export function hasEntries(value: unknown): value is Entries {
  if (typeof value !== "object" || value === null || !(Symbol.iterator in value)) return false;
  return ["FormData", "URLSearchParams"].includes(kindOf(value));
}

/**
 * `check` reads the text of the fields, or of a list of entries. It gives the issues, and the text of
 * the document that the form stands for, in which a file is its name.
 */
export function readForm(
  value: unknown,
  check: (text: string, entries: boolean) => [Issue[], string],
): [value: unknown, issues: Issue[]] {
  const entries = hasEntries(value);
  const fields = entries ? [...value] : value;
  const readWith = (label: (file: File) => string) => {
    const substitute = (found: unknown) => {
      if (typeof found === "number") return String(found);
      if (!(found instanceof Blob)) return "null";
      const file = found as File;
      return JSON.stringify(file.name === "" && file.size === 0 ? "" : label(file));
    };
    return check(encodeCarefully(fields, substitute), entries);
  };

  const markers = new Map<File, string>();
  const [issues, text] = readWith((file) => {
    markers.set(file, `file ${Math.random()}`);
    return file.name || "blob";
  });
  if (markers.size === 0) return [parse(text), issues];
  // Names need not be unique, so a second reading with markers shows where each file went.
  const marked = parse(readWith((file) => markers.get(file) ?? "")[1]);
  const files = new Map([...markers].map(([file, marker]) => [marker, file]));
  return [withFiles(parse(text), marked, files), issues];
}

function withFiles(value: unknown, marked: unknown, files: Map<unknown, File>): unknown {
  if (typeof value === "object" && value && typeof marked === "object" && marked) {
    const members = value as Record<string, unknown>;
    for (const [name, each] of Object.entries(marked)) {
      if (Object.hasOwn(members, name)) members[name] = withFiles(members[name], each, files);
    }
  }
  return files.get(marked) ?? value;
}
