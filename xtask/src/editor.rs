//! Builds the editor into target/web, from where the server takes it.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::npm;
use crate::project::{Project, Run};
use crate::setup::{self, WASM_TARGET};
use crate::stamp::Step;
use crate::wasm::{self, Module};

const SITE: &str = "target/web";

/// The first screen waits for this one, so it is built for size.
const VIEWS: Module<'_> = Module {
    name: "editor",
    package: "docschema-web",
    features: &[],
    profile: "wasm-small",
    is_always_optimised: false,
    wasm_opt: &["-Oz", "--skip-pass=merge-similar-functions", "--reorder-functions-by-name"],
    resettable: false,
    split: true,
};
const WORKER: Module<'_> =
    Module { name: "worker", package: "docschema-web-worker", split: false, ..VIEWS };

const BUNDLE: &[&str] = &[
    "main=web/script/main.ts",
    "theme=web/script/theme.ts",
    "worker=web/script/worker.ts",
    "style=web/style/main.css",
    "--bundle",
    "--splitting",
    "--minify",
    "--format=esm",
    "--target=es2022",
    "--log-level=warning",
    // The bindings name the loader of the parts once for each of them.
    "--log-override:duplicate-object-key=silent",
    "--alias:generated-editor=./target/modules/editor/editor.js",
    "--alias:generated-worker=./target/modules/worker/worker.js",
    "--alias:editor-text=./web/script/text.ts",
    "--loader:.svg=dataurl",
    "--loader:.woff2=file",
];

/// Replaces each file named with its `.br`.
const COMPRESS: &str = "for (const file of process.argv.slice(1)) { \
    fs.writeFileSync(`${file}.br`, zlib.brotliCompressSync(fs.readFileSync(file))); fs.rmSync(file) }";

pub fn build(project: &Project) -> Result<()> {
    let modules = [VIEWS.build(project)?, WORKER.build(project)?];
    let sources = ["index.html", "web/script", "web/style", "package-lock.json"].map(Path::new);
    // The editor weighs it, to say what a form downloads.
    let runtime = npm::runtime_alone(project)?;
    let built = modules.iter().chain([&runtime]);
    let inputs: Vec<&Path> = built.map(AsRef::as_ref).chain(sources).collect();
    let site = project.path(SITE);
    let settings = &format!("{BUNDLE:?} {}", project.quick);
    let output = &site.join("index.html");
    Step { title: "Bundling the editor", inputs: &inputs, settings, output }.run(project, || {
        let assets = project.cleared(site.join("assets"))?;
        project.npm_tool("esbuild")?.args(BUNDLE).arg(format!("--outdir={SITE}/assets")).run()?;
        for folder in &modules {
            for module in wasm::modules_in(project, folder)? {
                fs::copy(&module, assets.join(module.strip_prefix(folder)?))?;
            }
        }
        fs::copy(&runtime, assets.join("runtime.js"))?;
        fs::copy(project.path("web/style/icon.svg"), assets.join("icon.svg"))?;
        fs::copy(project.path("index.html"), output)?;
        if project.quick { Ok(()) } else { compress(project, &assets) }
    })
}

fn compress(project: &Project, assets: &Path) -> Result<()> {
    let mut files = project.files(assets)?;
    files.retain(|file| file.extension().is_some_and(|extension| extension != "woff2"));
    project.node()?.args(["--eval", COMPRESS]).args(files).run()
}

/// The views are compiled only for WebAssembly, so the workspace's own lint passes them by.
pub fn lint(project: &Project) -> Result<()> {
    setup::wasm_cargo(project)?
        .args(["clippy", "--target", WASM_TARGET, "--package", VIEWS.package])
        .args(["--", "--deny", "warnings"])
        .run()
}
