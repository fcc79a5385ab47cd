// The peer: what a team would write in Node to validate a JSON Lines file with Ajv.
import { createReadStream, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { once } from "node:events";
import Ajv7 from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

const [schemaPath, documentsPath] = process.argv.slice(2);
const schema = JSON.parse(readFileSync(schemaPath, "utf8"));
const Ajv = schema.$schema?.includes("draft-07") ? Ajv7 : Ajv2020;
const validate = addFormats(new Ajv({ strict: false, logger: false, unicodeRegExp: false })).compile(schema);

const counts = { valid: 0, invalid: 0 };
const lines = createInterface({ input: createReadStream(documentsPath), crlfDelay: Infinity });
lines.on("line", (line) => counts[validate(JSON.parse(line)) ? "valid" : "invalid"]++);
await once(lines, "close");
console.log(JSON.stringify(counts));
