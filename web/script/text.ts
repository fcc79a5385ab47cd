// Fetches CodeMirror for web/src/ui/text, so that pages without it do not wait for it.
export const loadEditor = () => import("./editor.ts");
export const loadDiff = () => import("./diff.ts");
