// How every CodeMirror view looks. Its colours are the page's variables.
import { json } from "@codemirror/lang-json";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--code-name)" },
  { tag: tags.string, color: "var(--code-string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--code-literal)" },
  { tag: tags.punctuation, color: "var(--muted)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "12.5px", color: "var(--text)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "20px", fontVariantLigatures: "none" },
  ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "40px", fontSize: "11px" },
  ".cm-foldPlaceholder": { background: "var(--sunken)", color: "var(--muted)", border: "none" },
  ".cm-activeLine, .cm-chosen": { background: "var(--accent-wash)" },
  "&.cm-focused .cm-matchingBracket": { background: "var(--line)" },
  ".cm-tooltip, .cm-panels": {
    background: "var(--surface)",
    color: "var(--text)",
    border: "1px solid var(--line)",
    fontFamily: "var(--sans)",
  },
  ".cm-tooltip": { borderRadius: "8px", boxShadow: "var(--shadow)", maxWidth: "340px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)", borderRadius: "7px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 10px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": {
    background: "var(--accent)",
    color: "var(--on-accent)",
  },
  ".cm-help, .cm-tooltip.cm-completionInfo, .cm-diagnostic": { padding: "8px 10px" },
  ".cm-button, .cm-textfield": { background: "var(--sunken)", borderColor: "var(--line)" },
  "&.cm-merge-a .cm-changedLine": { background: "var(--bad-wash)" },
  "&.cm-merge-b .cm-changedLine": { background: "var(--good-wash)" },
  "&.cm-merge-a .cm-changedText": { background: "var(--bad-line)", color: "var(--text)" },
  "&.cm-merge-b .cm-changedText": { background: "var(--good-line)", color: "var(--text)" },
  ".cm-changedText *": { color: "inherit" },
  "& .cm-collapsedLines": {
    background: "var(--sunken)",
    color: "var(--muted)",
    fontFamily: "var(--sans)",
    padding: "2px 12px",
  },
  ".cm-collapsedLines:before, .cm-collapsedLines:after": { display: "none" },
});

export function look(label: string): Extension {
  const named = EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" });
  return [
    json(),
    lineNumbers(),
    EditorView.lineWrapping,
    syntaxHighlighting(colours),
    theme,
    named,
  ];
}

/**
 * In a document CodeMirror adds a `<style>` element, which a strict content security policy
 * refuses. In a shadow root it adopts a style sheet, which the policy allows.
 */
export function mount(host: HTMLElement): { root: ShadowRoot; parent: ShadowRoot } {
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  return { root, parent: root };
}
