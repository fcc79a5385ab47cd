// The two texts side by side behind web/src/ui/text/diff.rs.
import { MergeView } from "@codemirror/merge";
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

import { look, mount } from "./look.ts";

export function open(host: HTMLElement, old: string, next: string): MergeView {
  const fixed = [EditorState.readOnly.of(true), EditorView.editable.of(false)];
  return new MergeView({
    ...mount(host),
    a: { doc: old, extensions: [look("Before"), fixed] },
    b: { doc: next, extensions: [look("After"), fixed] },
    collapseUnchanged: { margin: 2, minSize: 5 },
    diffConfig: { scanLimit: 5000, timeout: 30 },
  });
}
