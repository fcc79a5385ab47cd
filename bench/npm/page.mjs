// The benchmark's script in the browser.
import { compile as small } from "docschema";
import { compile as fast } from "docschema/fast";
import { measure } from "./measure.mjs";

globalThis.measure = (sample) => measure({ fast, small }, sample);
