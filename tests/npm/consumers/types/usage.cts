import { compile, type Validator } from "docschema";

export const compiled: Promise<Validator<number>> = compile<number>({ type: "number" });
