// Lists the pages, and compiles the schema of one of them.

import * as docschema from "docschema/plugin";
import { defineConfig } from "vite";

const PAGES = ["bucket-form", "compiled-form", "plain-form", "react-hook-form", "tanstack-form"];

export default defineConfig({
  plugins: [docschema.vite({ schemas: ["compiled-form/signup.json"], out: "compiled-form/generated", form: true })],
  build: {
    outDir: "../target/npm/examples",
    emptyOutDir: true,
    rolldownOptions: { input: PAGES.map((page) => `${page}/index.html`) },
  },
});
