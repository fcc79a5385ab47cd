// Lists the pages. docschema itself needs no configuration.

import { defineConfig } from "vite";

const PAGES = ["bucket-form", "plain-form", "react-hook-form", "tanstack-form"];

export default defineConfig({
  build: {
    outDir: "../target/npm/examples",
    emptyOutDir: true,
    rolldownOptions: { input: PAGES.map((page) => `${page}/index.html`) },
  },
});
