// The peers, each set up as its documentation advises for speed, and all asserting `format`.
import { Validator as CfWorker } from "@cfworker/json-schema";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import Ajv2020 from "ajv/dist/2020.js";
import { Validator as Ata } from "ata-validator";
// Without this, a browser interprets schemas until the page is idle.
import "ata-validator/codegen";

// One instance per draft, as in an application, so that the meta-schema is compiled only once.
const options = { strict: false, logger: false, addUsedSchema: false, unicodeRegExp: false };
const [ajv7, ajv2020] = [new Ajv(options), new Ajv2020(options)].map((each) => addFormats(each));
const is2020 = (schema) => schema.$schema?.includes("2020-12");

export function ajv(schema) {
  const instance = is2020(schema) ? ajv2020 : ajv7;
  const validate = instance.compile(schema);
  instance.removeSchema(schema);
  return validate;
}

export const ata = (schema) => new Ata(schema, { useDefaults: false, abortEarly: true });

export const cfworker = (schema) => new CfWorker(schema, is2020(schema) ? "2020-12" : "7", true);
