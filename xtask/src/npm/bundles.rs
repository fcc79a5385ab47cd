//! Writes the package's JavaScript: each entry once for each way of loading WebAssembly.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::project::{Project, Run};

pub const CATALOGUES: &str = "core/src/validate/messages";
/// Kept out of the bundles, so that every entry has the same classes and forms need not
/// download what reads and writes documents.
const SHARED: [&str; 5] = ["errors", "json", "options", "documents", "mapper"];

/// The name of each entry and its source, in the order of the modules given to [`write`].
const ENTRIES: [(&str, &str); 5] = [
    ("validator", "index"),
    ("fast", "index"),
    ("tools", "tools"),
    ("compact", "compact"),
    ("migrate", "migrate"),
];

/// The conditions in package.json choose between these.
struct Platform {
    name: &'static str,
    format: &'static str,
    /// A file of wasm/ts/load.
    loader: &'static str,
    /// What follows the module's file name when it is imported.
    query: &'static str,
}

const BROWSER: Platform = Platform { name: "browser", format: "esm", loader: "fetched", query: "" };
const EMBEDDED: Platform = Platform { name: "embedded", loader: "embedded", ..BROWSER };
const PLATFORMS: [Platform; 5] = [
    BROWSER,
    EMBEDDED,
    Platform { format: "cjs", ..EMBEDDED },
    Platform { name: "workerd", loader: "imported", ..BROWSER },
    Platform { name: "edge", loader: "imported", query: "?module", ..BROWSER },
];

/// Each of `stems` is the path of a module's bindings, without the extension.
pub fn write(project: &Project, dist: &Path, stems: &[PathBuf; 5]) -> Result<()> {
    for format in ["esm", "cjs"] {
        let folder = dist.join(format);
        let shared = SHARED.map(|name| format!("wasm/ts/{name}.ts"));
        esbuild(project, format)?.args(shared).arg(option("outdir", &folder)).run()?;
        let mut catalogues = project.files(CATALOGUES)?;
        catalogues.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
        catalogues.retain(|file| !file.ends_with("en.json"));
        let locales = option("outdir", &folder.join("locales"));
        let as_text = ["--loader:.json=text", "--charset=utf8"];
        esbuild(project, format)?.args(catalogues).arg(locales).args(as_text).run()?;
    }
    fs::write(dist.join("cjs/package.json"), "{ \"type\": \"commonjs\" }\n")?;

    for ((name, source), stem) in ENTRIES.into_iter().zip(stems) {
        let module = dist.join(format!("{name}.wasm"));
        fs::copy(format!("{}_bg.wasm", stem.display()), &module)?;
        // Where the module is embedded nothing is downloaded, so the fast one stands in.
        let embeds = name != "validator";
        if embeds {
            let base64 = option("outfile", &dist.join(format!("{name}.base64.cjs")));
            esbuild(project, "cjs")?.arg(&module).args(["--loader:.wasm=base64", &base64]).run()?;
        }
        for platform in PLATFORMS.iter().filter(|platform| embeds || platform.name != "embedded") {
            let file = dist.join(format!("{}/{name}.{}.js", platform.format, platform.name));
            (bundle(project, platform, name, stem)?.arg(format!("wasm/ts/{source}.ts")))
                .args(SHARED.map(|name| format!("--external:*/{name}.js")))
                .arg("--alias:locales=./locales")
                .arg(option("outfile", &file))
                .run()?;
        }
    }

    let script = Platform { format: "iife", ..BROWSER };
    (bundle(project, &script, "validator", &stems[0])?.arg("wasm/ts/index.ts"))
        .args(["--minify", "--global-name=docschema", "--alias:locales=./locales"])
        .args(["--inject:wasm/ts/load/script-url.ts", "--define:import.meta.url=scriptUrl"])
        .arg(option("outfile", &dist.join("esm/script.js")))
        .run()
}

/// One entry by itself: `NAME.wasm` and `esm/NAME.js`.
pub fn write_for_browser(project: &Project, folder: &Path, name: &str, stem: &Path) -> Result<()> {
    let script = option("outfile", &folder.join(format!("esm/{name}.js")));
    bundle(project, &BROWSER, name, stem)?.arg(format!("wasm/ts/{name}.ts")).arg(script).run()?;
    fs::copy(format!("{}_bg.wasm", stem.display()), folder.join(format!("{name}.wasm")))?;
    Ok(())
}

fn bundle(project: &Project, platform: &Platform, name: &str, stem: &Path) -> Result<Command> {
    let Platform { format, loader, query, .. } = platform;
    let mut command = esbuild(project, format)?;
    command.args(["--bundle", "--external:./locales/*", "--external:*.cjs"]).args([
        format!("--alias:#glue={}.js", stem.display()),
        format!("--alias:#{name}={}.js", stem.display()),
        format!("--alias:#load=./wasm/ts/load/{loader}.ts"),
        format!("--define:WASM_FILE=\"../{name}.wasm\""),
        format!("--alias:wasm-base64=../{name}.base64.cjs"),
        format!("--alias:wasm-module=../{name}.wasm{query}"),
        format!("--external:*.wasm{query}"),
    ]);
    if *format == "cjs" {
        // Jest cannot run `import()` without an experimental flag.
        command.args(["--supported:dynamic-import=false", "--platform=node"]);
    }
    Ok(command)
}

fn esbuild(project: &Project, format: &str) -> Result<Command> {
    let mut command = project.npm_tool("esbuild")?;
    command.args(["--target=es2022", "--log-level=warning"]).arg(format!("--format={format}"));
    Ok(command)
}

fn option(name: &str, path: &Path) -> String {
    format!("--{name}={}", path.display())
}
