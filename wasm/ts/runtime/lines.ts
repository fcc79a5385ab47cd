// Validates JSON Lines that arrive in pieces, which may end anywhere.

import { bytesOf } from "../bytes.js";
import { InputError } from "../errors.js";
import { CALL_OPTIONS, checked, messagesText } from "../options.js";
import type { Issue, Json, JsonStream, LineFailure, LinesOptions, LinesReport } from "../types.js";

/** A longer line is refused unread, so that input without line breaks cannot fill the memory. */
const MAX_LINE_BYTES = 64 << 20;
const [TAB, LF, CR, SPACE] = [9, 10, 13, 32];

type CheckLine = (line: Uint8Array, messages: string) => Issue[];

export function readLines(checkLine: CheckLine, lines: Json, options?: LinesOptions): LinesReport {
  const [push, report] = reader(checkLine, options);
  push(lines);
  push("\n");
  return report;
}

export async function readStream(checkLine: CheckLine, stream: JsonStream, options?: LinesOptions): Promise<LinesReport> {
  const [push, report] = reader(checkLine, options);
  // Text may be cut between the halves of a surrogate pair, and neither can be encoded alone.
  let half = "";
  for await (const chunk of chunksOf(stream)) {
    const text = typeof chunk === "string" ? half + chunk : half;
    half = typeof chunk === "string" && /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
    push(text.slice(0, text.length - half.length));
    if (typeof chunk !== "string") push(chunk);
  }
  push(`${half}\n`);
  return report;
}

const malformed = (line: number, column: number, message: string) => ({ line, column, issues: [{ path: [], keyword: "syntax", message }] });

/** A line ends in LF, CRLF or CR, and blank ones are skipped. */
function reader(checkLine: CheckLine, options?: LinesOptions): [(chunk: Json) => void, LinesReport] {
  const chosen = checked(options, { ...CALL_OPTIONS, maxFailures: "number", onFailure: "function" });
  const [{ onFailure, maxFailures = 1000 }, messages] = [chosen, messagesText(chosen)];
  const report: LinesReport = { valid: 0, invalid: 0, failures: [] };
  let [line, held, length, previous] = [0, new Uint8Array(), 0, 0];

  function hold(part: Uint8Array): void {
    if (length + part.length <= MAX_LINE_BYTES) {
      if (length + part.length > held.length) {
        const smaller = held;
        (held = new Uint8Array(2 * length + part.length)).set(smaller);
      }
      held.set(part, length);
    }
    length += part.length;
  }

  function failureOf(text: Uint8Array): LineFailure | undefined {
    if (Math.max(length, text.length) > MAX_LINE_BYTES) return malformed(line, 1, "the line is longer than 64 MiB");
    const start = text[0] === 0xef && text[1] === 0xbb && text[2] === 0xbf ? 3 : 0;
    if (text.every((byte, at) => at < start || byte === SPACE || byte === TAB)) return undefined;
    try {
      const issues = checkLine(text, messages);
      if (issues.length > 0) return { line, issues };
    } catch (error) {
      if (!(error instanceof InputError && error.column)) throw error;
      return malformed(line, error.column, error.message.replace(/^.*?: /, ""));
    }
    report.valid++;
    return undefined;
  }

  function push(chunk: Json): void {
    const bytes = bytesOf(chunk);
    const next = (byte: number, from: number) => bytes.indexOf(byte, from) >>> 0;
    let [start, feed, back] = [0, next(LF, 0), next(CR, 0)];
    for (let end; (end = Math.min(feed, back)) < bytes.length; start = end + 1) {
      if (end === feed) feed = next(LF, end + 1);
      else back = next(CR, end + 1);
      if (bytes[end] === LF && (bytes[end - 1] ?? previous) === CR) continue;
      if (length > 0) hold(bytes.subarray(start, end));
      line++;
      const failure = failureOf(length > 0 ? held.subarray(0, length) : bytes.subarray(start, end));
      length = 0;
      if (!failure) continue;
      if (report.invalid++ < maxFailures) report.failures.push(failure);
      onFailure?.(failure);
    }
    hold(bytes.subarray(start));
    previous = bytes.at(-1) ?? previous;
  }
  return [push, report];
}

async function* chunksOf(stream: JsonStream): AsyncIterable<Json> {
  if (Symbol.asyncIterator in Object(stream)) return yield* stream as AsyncIterable<Json>;
  if (!("getReader" in Object(stream))) throw new InputError("expected a stream of text or bytes");
  // Safari's streams cannot be iterated.
  const source = (stream as ReadableStream<Json>).getReader();
  try {
    for (let next = await source.read(); !next.done; next = await source.read()) yield next.value;
  } finally {
    await source.cancel();
  }
}
