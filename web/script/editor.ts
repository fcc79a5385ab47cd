// The text editor behind web/src/ui/text/editor.rs.
import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import * as commands from "@codemirror/commands";
import { bracketMatching, foldGutter, indentOnInput, syntaxTree } from "@codemirror/language";
import { type Diagnostic, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView, keymap, type ViewUpdate } from "@codemirror/view";

import { keywordHelp, pathTo, type Vocabulary } from "./keywords.ts";
import { look, mount } from "./look.ts";

/** The page hears of typing only after this pause, so a keystroke costs the same in any schema. */
const PAUSE_MS = 160;
const MAX_MARKED_LINES = 30;
const NO_VOCABULARY = '{"keywords": [], "values": {}}';

/** Both count from 1, and columns count code points. */
interface Position {
  line: number;
  column: number;
}

interface Mark {
  start: Position;
  end: Position | null;
  severity: Diagnostic["severity"];
  message: string;
}

const choose = StateEffect.define<number[]>();
const chosenLine = Decoration.line({ class: "cm-chosen" });
const chosenLines = StateField.define({
  create: () => Decoration.none,
  update(lines, change) {
    const starts = change.effects.find((effect) => effect.is(choose))?.value as
      number[] | undefined;
    if (starts) return Decoration.set(starts.map((start) => chosenLine.range(start)));
    return change.docChanged || change.selection ? Decoration.none : lines;
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** What the page knows about the text, which is undone and redone with it. */
const setNote = StateEffect.define<string>();
const note = StateField.define({
  create: () => "",
  // Where undo takes back several changes at once, the earliest note comes last.
  update: (old, change) =>
    change.effects.reduce((last, effect) => (effect.is(setNote) ? effect.value : last), old),
});
const undoableNote = commands.invertedEffects.of(({ startState, state }) =>
  startState.field(note) === state.field(note) ? [] : [setNote.of(startState.field(note))],
);

/** Left to itself, Chromium does this with inline styles, which the security policy refuses. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    const { from, to } = state.selection.main;
    if (inputType !== "insertText" || !data || from === to) return false;
    const typed = { userEvent: "input.type", scrollIntoView: true };
    const insert = () => state.update(state.replaceSelection(data), typed);
    const handlers = state.facet(EditorView.inputHandler);
    if (!handlers.some((handle) => handle(view, from, to, data, insert))) view.dispatch(insert());
    return true;
  },
});

class TextEditor {
  readonly #view: EditorView;
  readonly #extensions: Extension;
  readonly #onText: (text: string, note: string) => void;
  readonly #onCursor: (path: string[]) => void;
  readonly #listeners = new AbortController();
  #timer: number | undefined;
  #textChanged = false;
  #cursorMoved = false;

  constructor(
    host: HTMLElement,
    text: string,
    firstNote: string,
    label: string,
    onText: (text: string, note: string) => void,
    onCursor: (path: string[]) => void,
    vocabulary: () => string | undefined,
  ) {
    this.#onText = onText;
    this.#onCursor = onCursor;
    const keys = [closeBracketsKeymap, commands.defaultKeymap, commands.historyKeymap];
    this.#extensions = [
      look(label),
      [commands.history(), foldGutter(), indentOnInput(), bracketMatching(), closeBrackets()],
      keymap.of([...keys, searchKeymap, lintKeymap].flat()),
      keywordHelp(() => JSON.parse(vocabulary() ?? NO_VOCABULARY) as Vocabulary),
      chosenLines,
      undoableNote,
      typeOverSelection,
      EditorView.updateListener.of((update) => this.#changed(update)),
    ];
    this.#view = new EditorView({ ...mount(host), state: this.#start(text, firstNote) });
    // Whatever the user turns to next must see the text as it stands.
    const options = { signal: this.#listeners.signal };
    this.#view.contentDOM.addEventListener(
      "blur",
      () => queueMicrotask(() => this.flush()),
      options,
    );
    for (const leaving of ["beforeunload", "pagehide", "popstate"]) {
      window.addEventListener(leaving, () => this.flush(), { ...options, capture: true });
    }
  }

  /** Changes only the part that differs, as one step to undo. */
  replace(text: string, nextNote: string): void {
    const old = this.#view.state.doc.toString();
    const next = this.#view.state.toText(text).toString();
    if (old === next && nextNote === this.#view.state.field(note))
      return this.#onText(next, nextNote);
    const shorter = Math.min(old.length, next.length);
    let from = 0;
    let tail = 0;
    while (from < shorter && old[from] === next[from]) from += 1;
    while (tail < shorter - from && old.at(-1 - tail) === next.at(-1 - tail)) tail += 1;
    this.#view.dispatch({
      changes: { from, to: old.length - tail, insert: next.slice(from, next.length - tail) },
      effects: setNote.of(nextNote),
      annotations: commands.isolateHistory.of("full"),
    });
    this.flush();
  }

  restart(text: string, nextNote: string): void {
    this.#view.setState(this.#start(text, nextNote));
    this.#textChanged = true;
    this.flush();
  }

  step(forward: boolean): void {
    (forward ? commands.redo : commands.undo)(this.#view);
    this.flush();
  }

  canStep(forward: boolean): boolean {
    return (forward ? commands.redoDepth : commands.undoDepth)(this.#view.state) > 0;
  }

  /** Scrolls to a range of lines, and tints it unless it is long. */
  reveal(first: number, last: number): void {
    const { doc } = this.#view.state;
    if (last > doc.lines) return;
    const count = last - first < MAX_MARKED_LINES ? last - first + 1 : 1;
    const starts = Array.from({ length: count }, (_, index) => doc.line(first + index).from);
    const scroll = EditorView.scrollIntoView(doc.line(first).from, { yMargin: 120 });
    this.#view.dispatch({ effects: [choose.of(starts), scroll] });
  }

  mark(marks: string): void {
    // Marks made for older text would land in the wrong places; newer ones are on their way.
    if (this.#textChanged) return;
    const { state } = this.#view;
    const diagnostics = (JSON.parse(marks) as Mark[]).map(({ start, end, severity, message }) => {
      const from = offsetOf(state.doc, start);
      const lineEnd = state.doc.lineAt(from).to;
      const to = end ? Math.min(offsetOf(state.doc, end), lineEnd) : lineEnd;
      return { from, to, severity, message };
    });
    this.#view.dispatch(setDiagnostics(state, diagnostics));
  }

  destroy(): void {
    clearTimeout(this.#timer);
    this.#textChanged = this.#cursorMoved = false;
    this.#listeners.abort();
    this.#view.destroy();
  }

  #start(doc: string, firstNote: string): EditorState {
    return EditorState.create({ doc, extensions: [this.#extensions, note.init(() => firstNote)] });
  }

  #changed({ docChanged, selectionSet, startState, state, view }: ViewUpdate): void {
    const isEdit = docChanged || startState.field(note) !== state.field(note);
    if (!isEdit && !selectionSet) return;
    this.#textChanged ||= isEdit;
    this.#cursorMoved ||= selectionSet && view.hasFocus;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), PAUSE_MS);
  }

  flush(): void {
    const { state } = this.#view;
    const [textChanged, cursorMoved] = [this.#textChanged, this.#cursorMoved];
    this.#textChanged = this.#cursorMoved = false;
    if (textChanged) this.#onText(state.doc.toString(), state.field(note));
    if (cursorMoved) {
      this.#onCursor(pathTo(state, syntaxTree(state).resolveInner(state.selection.main.head)));
    }
  }
}

export const open = (...parameters: ConstructorParameters<typeof TextEditor>) =>
  new TextEditor(...parameters);

function offsetOf(doc: Text, { line, column }: Position): number {
  const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return (
    from +
    Array.from(text)
      .slice(0, column - 1)
      .join("").length
  );
}
