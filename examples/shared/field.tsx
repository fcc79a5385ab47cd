// A labelled input with its message, and mounting a page.

import type { ComponentProps, ReactNode } from "react";
import { createRoot } from "react-dom/client";

type Props = ComponentProps<"input"> & { label: string; issue: string | undefined };

export function Field({ label, issue, ...input }: Props) {
  const id = `${input.name}-issue`;
  return (
    <div>
      <label>
        {label}
        <input aria-invalid={Boolean(issue)} aria-describedby={id} {...input} />
      </label>
      <p id={id} className="issue">
        {issue}
      </p>
    </div>
  );
}

export function mount(page: ReactNode) {
  createRoot(document.querySelector("#page") as HTMLElement).render(page);
}
