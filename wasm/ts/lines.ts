// Feeds JSON Lines to the engine a piece at a time.

import { type Compiled, Lines } from "#glue";
import { bytesOf, generation, guarded, send } from "./engine.js";
import { EngineError, InputError } from "./errors.js";
import { CALL_OPTIONS, messagesText } from "./messages.js";
import { checked } from "./options.js";
import type { Json, JsonStream, LineFailure, LinesOptions, LinesReport } from "./types.js";

const PIECE_BYTES = 1 << 16;

export class LineReader {
  readonly #generation = generation;
  readonly #failures: LineFailure[] = [];
  readonly #compiled: () => Compiled;
  readonly #options: LinesOptions;
  readonly #lines: Lines;

  constructor(compiled: () => Compiled, options?: LinesOptions) {
    this.#compiled = compiled;
    this.#options = checked(options, { ...CALL_OPTIONS, maxFailures: "number", onFailure: "function" });
    const messages = messagesText(this.#options);
    this.#lines = guarded(() => new Lines(compiled(), messages));
  }

  readAll(lines: Json): LinesReport {
    try {
      this.#push(lines);
      return this.#finish();
    } finally {
      this.#free();
    }
  }

  async readStream(stream: JsonStream): Promise<LinesReport> {
    try {
      for await (const chunk of withWholeCharacters(chunksOf(stream))) this.#push(chunk);
      return this.#finish();
    } finally {
      this.#free();
    }
  }

  #push(chunk: Json): void {
    const bytes = bytesOf(chunk);
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
      const piece = bytes.subarray(start, start + PIECE_BYTES);
      this.#report(this.#call((lines) => lines.push(this.#compiled(), send(piece))));
    }
  }

  #finish(): LinesReport {
    this.#report(this.#call((lines) => lines.finish(this.#compiled())));
    return this.#call(({ valid, invalid }) => ({ valid, invalid, failures: this.#failures }));
  }

  #call<T>(call: (lines: Lines) => T): T {
    if (this.#generation === generation) return guarded(() => call(this.#lines));
    throw new EngineError("the engine was restarted while these lines were being read");
  }

  #report(failures: LineFailure[]): void {
    const { onFailure, maxFailures = 1000 } = this.#options;
    for (const failure of failures) {
      onFailure?.(failure);
      if (this.#failures.length < maxFailures) this.#failures.push(failure);
    }
  }

  #free(): void {
    if (this.#generation === generation) this.#lines.free();
  }
}

async function* chunksOf(stream: JsonStream): AsyncIterable<Json> {
  if (Symbol.asyncIterator in Object(stream)) return yield* stream as AsyncIterable<Json>;
  if (!("getReader" in Object(stream))) throw new InputError("expected a stream of text or bytes");
  // Safari's streams cannot be iterated.
  const reader = (stream as ReadableStream<Json>).getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel();
  }
}

/** Text may be cut between the halves of a surrogate pair, and neither can be encoded alone. */
async function* withWholeCharacters(chunks: AsyncIterable<Json>): AsyncIterable<Json> {
  let half = "";
  for await (const chunk of chunks) {
    if (typeof chunk === "string") {
      const text = half + chunk;
      half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      yield text.slice(0, text.length - half.length);
    } else {
      if (half) yield half;
      half = "";
      yield chunk;
    }
  }
  if (half) yield half;
}
