// Starts the editor.
import start from "generated-editor";

const notice = document.getElementById("starting");
start({ module_or_path: "/assets/editor_bg.wasm" }).then(
  () => notice?.remove(),
  (error: unknown) => notice?.replaceChildren(`docschema could not start: ${String(error)}`),
);
