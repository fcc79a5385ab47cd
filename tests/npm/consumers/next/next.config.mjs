import { join } from "node:path";

const root = join(import.meta.dirname, "../..");

export default { turbopack: { root }, outputFileTracingRoot: root, experimental: { cpus: 1 } };
