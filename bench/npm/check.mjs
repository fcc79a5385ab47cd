// Prints the time that `check` from `docschema/tools` takes on real pairs, beside the native time.
import { readFileSync } from "node:fs";
import { check } from "docschema/tools";

const ROUNDS = 3;
const TARGET = 3;

const [pairsFile, nativeOutput] = process.argv.slice(2);
const [, figure, unit] = /full reports\s+([\d.]+)(ms|s)/.exec(nativeOutput);
const native = figure * (unit === "s" ? 1000 : 1);

const pairs = readFileSync(pairsFile, "utf8").split("\n").filter(Boolean).map((line) => JSON.parse(line));
const best = pairs.map(() => Infinity);
for (let round = 0; round < ROUNDS; round++) {
  for (const [at, pair] of pairs.entries()) {
    const start = performance.now();
    await check(pair.old, pair.new, { stored: false });
    best[at] = Math.min(best[at], performance.now() - start);
  }
}

const total = best.reduce((sum, time) => sum + time);
console.log(`${pairs.length} real pairs, best of ${ROUNDS} runs for each pair`);
console.log(`  native, on parsed schemas             ${native} ms`);
console.log(`  WebAssembly, from objects to objects  ${total.toFixed(0)} ms`);
console.log(`  ratio                                 ${(total / native).toFixed(2)}, target at most ${TARGET}`);
