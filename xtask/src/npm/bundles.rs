//! Writes the package's JavaScript: each entry once for each way of loading WebAssembly.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::project::{Project, Run};

/// Kept out of the bundles, so that every entry has the same classes.
const SHARED: [&str; 4] = ["bytes", "errors", "json", "options"];

/// Each is the path of a module's bindings without the extension, or for a runtime the module.
pub struct Modules {
    pub small_runtime: PathBuf,
    pub fast_runtime: PathBuf,
    pub compiler: PathBuf,
    pub tools: PathBuf,
    pub compact: PathBuf,
    pub migrate: PathBuf,
}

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

impl Platform {
    /// Wherever bytes may be compiled, a runtime sits in its script.
    fn runtime_file(&self, build: &str) -> String {
        format!(
            "runtime.{build}.{}.js",
            if self.loader == "imported" { self.name } else { "inline" }
        )
    }
}

pub fn write(project: &Project, dist: &Path, modules: &Modules) -> Result<()> {
    for format in ["esm", "cjs"] {
        let shared = SHARED.map(|name| format!("wasm/ts/{name}.ts"));
        esbuild(project, format)?.args(shared).arg(option("outdir", &dist.join(format))).run()?;
    }
    fs::write(dist.join("cjs/package.json"), "{ \"type\": \"commonjs\" }\n")?;
    let Modules { small_runtime, fast_runtime, compiler, tools, compact, migrate } = modules;
    for (name, stem) in
        [("compiler", compiler), ("tools", tools), ("compact", compact), ("migrate", migrate)]
    {
        let module = dist.join(format!("{name}.wasm"));
        fs::copy(format!("{}_bg.wasm", stem.display()), &module)?;
        let base64 = option("outfile", &dist.join(format!("{name}.base64.cjs")));
        esbuild(project, "cjs")?.arg(&module).args(["--loader:.wasm=base64", &base64]).run()?;
        for platform in PLATFORMS.iter().filter(|_| name != "compiler") {
            let file = dist.join(format!("{}/{name}.{}.js", platform.format, platform.name));
            entry(bundle(project, platform, name, stem)?, name, &file).run()?;
        }
    }
    for (name, build, runtime) in
        [("validator", "small", small_runtime), ("fast", "fast", fast_runtime)]
    {
        fs::copy(runtime, dist.join(format!("runtime.{build}.wasm")))?;
        // Where the compiler is embedded nothing is downloaded, so only the fast build is wanted.
        for platform in PLATFORMS.iter().filter(|it| build == "fast" || it.name != "embedded") {
            let (folder, file) = (dist.join(platform.format), platform.runtime_file(build));
            let mut command = esbuild(project, platform.format)?;
            command.args(runtime_options(platform, build, runtime)?);
            entry(command, "runtime/index", &folder.join(&file)).run()?;
            let index = folder.join(format!("{name}.{}.js", platform.name));
            (entry(bundle(project, platform, "compiler", compiler)?, "index", &index))
                .args([format!("--alias:#runtime=./{file}"), format!("--external:./{file}")])
                .run()?;
        }
    }
    // The runtime's sources lie a folder deeper than the shared files that they import.
    for file in project.files(dist)?.iter().filter(|it| it.extension().is_some_and(|it| it == "js"))
    {
        let relocated = |text: String, name| {
            text.replace(&format!("\"../{name}.js\""), &format!("\"./{name}.js\""))
        };
        fs::write(file, SHARED.iter().fold(fs::read_to_string(file)?, relocated))?;
    }
    write_script(project, dist, modules)?;
    write_build_tools(project, dist)
}

/// For a `<script>` tag.
fn write_script(project: &Project, dist: &Path, modules: &Modules) -> Result<()> {
    let script = Platform { format: "iife", ..BROWSER };
    (bundle(project, &script, "compiler", &modules.compiler)?.arg("wasm/ts/index.ts"))
        .args(inline_runtime_options(&modules.small_runtime)?)
        .args([
            "--minify",
            "--global-name=docschema",
            "--alias:#runtime=./wasm/ts/runtime/index.ts",
        ])
        .args(["--inject:wasm/ts/load/script-url.ts", "--define:import.meta.url=scriptUrl"])
        .arg(option("outfile", &dist.join("esm/script.js")))
        .run()
}

/// `npx docschema` and `docschema/plugin`, which run in Node on the tools module.
fn write_build_tools(project: &Project, dist: &Path) -> Result<()> {
    for (format, name) in [("esm", "command"), ("esm", "plugin"), ("cjs", "plugin")] {
        (esbuild(project, format)?.arg(format!("wasm/ts/build/{name}.ts")))
            .args(["--bundle", "--platform=node", "--alias:#tools=./tools.embedded.js"])
            .args([
                "--external:./tools.embedded.js",
                &option("outfile", &dist.join(format!("{format}/{name}.js"))),
            ])
            .run()?;
    }
    Ok(())
}

/// One entry by itself: `NAME.wasm` and `esm/NAME.js`.
pub fn write_for_browser(project: &Project, folder: &Path, name: &str, stem: &Path) -> Result<()> {
    let script = option("outfile", &folder.join(format!("esm/{name}.js")));
    bundle(project, &BROWSER, name, stem)?.arg(format!("wasm/ts/{name}.ts")).arg(script).run()?;
    fs::copy(format!("{}_bg.wasm", stem.display()), folder.join(format!("{name}.wasm")))?;
    Ok(())
}

pub fn write_minified_runtime(project: &Project, module: &Path, script: &Path) -> Result<()> {
    (esbuild(project, "esm")?.args(inline_runtime_options(module)?))
        .args(["--bundle", "--minify", "wasm/ts/runtime/validator.ts", &option("outfile", script)])
        .run()
}

fn entry(mut command: Command, source: &str, file: &Path) -> Command {
    command.args(["--bundle", &format!("wasm/ts/{source}.ts"), &option("outfile", file)]);
    command.args(SHARED.map(|name| format!("--external:*/{name}.js")));
    command
}

fn runtime_options(platform: &Platform, build: &str, module: &Path) -> Result<Vec<String>> {
    let Platform { loader: "imported", query, .. } = platform else {
        return inline_runtime_options(module);
    };
    Ok(vec![
        "--alias:#runtime-module=./wasm/ts/load/runtime-imported.ts".to_owned(),
        format!("--alias:wasm-module=../runtime.{build}.wasm{query}"),
        format!("--external:*.wasm{query}"),
    ])
}

fn inline_runtime_options(module: &Path) -> Result<Vec<String>> {
    // As in wasm/ts/load/runtime-inline.ts.
    const FIRST: u8 = 35;
    const BASE: u8 = 88;
    let spell =
        |byte: u8| (byte >= BASE).then(|| BASE - 1 + byte / BASE).into_iter().chain([byte % BASE]);
    let text = module.with_extension("txt");
    fs::write(
        &text,
        Vec::from_iter(fs::read(module)?.into_iter().flat_map(spell).map(|digit| FIRST + digit)),
    )?;
    let loader = "--alias:#runtime-module=./wasm/ts/load/runtime-inline.ts".to_owned();
    Ok(vec![loader, format!("--alias:runtime-text={}", text.display())])
}

fn bundle(project: &Project, platform: &Platform, name: &str, stem: &Path) -> Result<Command> {
    let Platform { format, loader, query, .. } = platform;
    let mut command = esbuild(project, format)?;
    command.args(["--bundle", "--external:*.cjs"]).args([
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
