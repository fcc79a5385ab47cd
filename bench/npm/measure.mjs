// Times docschema beside its peers. Runs unchanged in Node and in a browser.
import { ajv, ata, cfworker } from "./peers.mjs";

const WARM_UP_MS = 60;
const SAMPLE_MS = 12;
const ROUNDS = 5;

const decoder = new TextDecoder();

/** `builds` maps a name to a `compile`. Gives nanoseconds by contender for one schema. */
export async function measure(builds, { schemaText, lines }) {
  const schema = () => JSON.parse(schemaText);
  const peer = { ajv: ajv(schema()), ata: ata(schema()), cfworker: cfworker(schema()) };
  const calls = {
    "text ajv": (text) => peer.ajv(JSON.parse(text)),
    "text ata": (text) => peer.ata.isValidJSON(text),
    "bytes ajv": (bytes) => peer.ajv(JSON.parse(decoder.decode(bytes))),
    "bytes ata": (bytes) => peer.ata.isValidJSON(decoder.decode(bytes)),
    "object ajv": (value) => peer.ajv(value),
    "object ata": (value) => peer.ata.isValidObject(value),
    "object cfworker": (value) => peer.cfworker.validate(value).valid,
  };
  const firsts = {
    "first ajv": (fresh, value) => ajv(fresh)(value),
    "first ata": (fresh, value) => ata(fresh).isValidObject(value),
  };
  for (const [name, compile] of Object.entries(builds)) {
    const { isValid, isValidJson } = await compile(schema());
    calls[`text ${name}`] = calls[`bytes ${name}`] = isValidJson;
    calls[`object ${name}`] = isValid;
    firsts[`first ${name}`] = async (fresh, value) => (await compile(fresh)).isValid(value);
  }

  const all = lines.map((text) => ({
    text,
    bytes: new TextEncoder().encode(text),
    object: JSON.parse(text),
  }));
  const verdicts = (each) => Object.entries(calls).map(([name, call]) => call(each[inputOf(name)]));
  const agreed = all.filter((each) => new Set(verdicts(each)).size === 1);
  if (agreed.length === 0) throw new Error("the validators agree on no document");

  // What a live object costs before the runtime sees it.
  calls["object stringify"] = JSON.stringify;
  const passes = {};
  for (const [name, call] of Object.entries(calls)) {
    const inputs = agreed.map((each) => each[inputOf(name)]);
    passes[name] = (budget) => sampleCalls(call, inputs, budget);
  }
  for (const [name, first] of Object.entries(firsts)) {
    passes[name] = (budget) => sampleFirsts(first, schema, agreed[0].object, budget);
  }
  return { times: await bestTimes(passes), documents: all.length, agreed: agreed.length };
}

const inputOf = (name) => name.split(" ")[0];

/** Contenders take turns, so that a busy moment falls on all of them. */
async function bestTimes(passes) {
  const best = {};
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, pass] of Object.entries(passes)) {
      const time = await pass(round === 0 ? WARM_UP_MS : SAMPLE_MS);
      best[name] = Math.min(best[name] ?? Infinity, time * 1e6);
    }
  }
  return best;
}

function sampleCalls(call, inputs, budget) {
  const start = performance.now();
  let count = 0;
  while (performance.now() - start < budget) {
    for (const input of inputs) call(input);
    count += inputs.length;
  }
  return (performance.now() - start) / count;
}

let compiled = 0;

async function sampleFirsts(first, schema, value, budget) {
  let [spent, count] = [0, 0];
  for (; spent < budget; count++) {
    // Peers remember schemas they have seen, so each one is new.
    const fresh = { ...schema(), $comment: `${compiled++}` };
    const start = performance.now();
    await first(fresh, value);
    spent += performance.now() - start;
  }
  return spent / count;
}
