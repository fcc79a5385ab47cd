// The bindings that `cargo xtask` generates, and that it names so for the bundler.

declare module "generated-editor" {
  export default function start(options: { module_or_path: string }): Promise<unknown>;
}

declare module "generated-worker" {
  export default function start(options: { module_or_path: string }): Promise<unknown>;
  export class Analyst {
    constructor(bucket?: string);
    answer(name: string, question: string): string;
    free(): void;
  }
}
