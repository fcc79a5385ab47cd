// Completes and explains schema keywords, from the vocabulary that the page supplies.
import {
  autocompletion,
  type CompletionContext,
  type CompletionResult,
  snippetCompletion,
} from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EditorState, Extension } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";
import type { SyntaxNode } from "@lezer/common";

export interface Vocabulary {
  keywords: { name: string; help: string; snippet: string }[];
  /** The strings that suit each keyword's value. */
  values: Record<string, string[]>;
}

/** Keywords whose members are named by the author, and those that hold data. */
const NAMES = /^(properties|patternProperties|definitions|\$defs|dependen(cies|t\w+))$/;
const DATA = /^(const|default|enum|examples|x-.*)$/;

export function keywordHelp(vocabulary: () => Vocabulary): Extension {
  const source = (context: CompletionContext) => complete(context, vocabulary());
  const explain = hoverTooltip(({ state }, position) => {
    const node = syntaxTree(state).resolveInner(position, 1);
    const object = node.name === "PropertyName" ? node.parent?.parent : undefined;
    if (!object || !isSchema(state, object)) return null;
    const keyword = vocabulary().keywords.find(({ name }) => name === nameOf(state, node));
    if (!keyword) return null;
    const dom = Object.assign(document.createElement("div"), {
      className: "cm-help",
      textContent: keyword.help,
    });
    return { pos: node.from, end: node.to, above: true, create: () => ({ dom }) };
  });
  return [autocompletion({ override: [source], icons: false }), explain];
}

/** The member names and item positions that lead to `node`. */
export function pathTo(state: EditorState, node: SyntaxNode): string[] {
  const path: string[] = [];
  for (let at: SyntaxNode | null = node; at; at = at.parent) {
    if (at.name === "Property" && at.firstChild) path.unshift(nameOf(state, at.firstChild));
    if (at.name === "Object" && at.parent?.name === "Array") {
      const { from } = at;
      let position = 0;
      for (let item = at.parent.firstChild; item && item.from < from; item = item.nextSibling) {
        if (/^\w/.test(item.name)) position += 1;
      }
      path.unshift(String(position));
    }
  }
  return path;
}

function complete(context: CompletionContext, vocabulary: Vocabulary): CompletionResult | null {
  const { state, pos } = context;
  let object: SyntaxNode | null = syntaxTree(state).resolveInner(pos, -1);
  while (object && object.name !== "Object" && object.name !== "Array") object = object.parent;
  if (object?.name !== "Object" || !isSchema(state, object)) return null;

  const before = state.sliceDoc(Math.max(object.from, pos - 400), pos);
  const [, keyword, typedValue] = /"([^"]+)"\s*:\s*"([^"]*)$/.exec(before) ?? [];
  if (keyword !== undefined && typedValue !== undefined) {
    const values = Object.hasOwn(vocabulary.values, keyword) ? vocabulary.values[keyword] : [];
    const options = (values ?? []).map((value) => ({ label: JSON.stringify(value).slice(1, -1) }));
    return { from: pos - typedValue.length, options };
  }

  const typed = /[{,]\s*("?[\w$-]*)$/.exec(before)?.[1];
  if (typed === undefined || (typed === "" && !context.explicit)) return null;
  const members = object.getChildren("Property").filter(({ from, to }) => pos < from || pos > to);
  const present = members.map(({ firstChild }) => firstChild && nameOf(state, firstChild));
  const after = state.sliceDoc(pos, pos + 400);
  const closed = typed.startsWith('"') && after.startsWith('"');
  const rest = closed ? after.slice(1) : after;
  const comma = /^\s*"/.test(rest) ? "," : "";
  const word = typed.replace('"', "").toLowerCase();
  const options = vocabulary.keywords
    .filter(({ name }) => !present.includes(name) && name.toLowerCase().includes(word))
    .toSorted((a, b) => a.name.toLowerCase().indexOf(word) - b.name.toLowerCase().indexOf(word))
    .map(({ name, help, snippet }) => {
      const template = /^\s*:/.test(rest) ? `"${name}"` : `"${name}": ${snippet}${comma}`;
      return snippetCompletion(template, { label: name, info: help });
    });
  return { from: pos - typed.length, to: closed ? pos + 1 : pos, options, filter: false };
}

function isSchema(state: EditorState, object: SyntaxNode): boolean {
  let amongNames = false;
  for (const step of pathTo(state, object)) {
    if (!amongNames && DATA.test(step)) return false;
    amongNames = !amongNames && NAMES.test(step);
  }
  return !amongNames;
}

function nameOf(state: EditorState, node: SyntaxNode): string {
  const source = state.sliceDoc(node.from, node.to);
  try {
    return String(JSON.parse(source));
  } catch {
    return source;
  }
}
