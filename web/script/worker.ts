// Runs the engine for web/src/analyst.rs. Each message out is `[kind, text]`.
import start, { Analyst } from "generated-worker";

/** `bucket` is sent only when it differs from that of the question before. */
type Question = [name: string, question: string, bucket?: string];

const started = start({ module_or_path: "/assets/worker_bg.wasm" });
let analyst: Analyst | undefined;

function send(kind: "working" | "answer" | "failure", text = ""): void {
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a worker has no origin to name
  self.postMessage([kind, text]);
}

self.addEventListener(
  "message",
  async ({ data: [name, question, bucket] }: MessageEvent<Question>) => {
    try {
      await started;
      send("working");
      if (bucket !== undefined || !analyst) {
        analyst?.free();
        analyst = new Analyst(bucket);
      }
      send("answer", analyst.answer(name, question));
    } catch (error) {
      send("failure", error instanceof Error ? error.message : String(error));
    }
  },
);
