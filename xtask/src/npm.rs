//! Builds and packs the npm package.

mod bundles;

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::project::{Project, Run};
use crate::setup;
use crate::stamp::Step;
use crate::wasm::Module;

/// At the top of the checkout, where npm looks when it installs from a git URL.
const DIST: &str = "dist";
const STAGE: &str = "target/npm/package";
const TARBALL: &str = "target/npm/docschema.tgz";
const REPORT_TYPES: &str = "target/npm/reports.d.ts";
/// The sources whose declarations users see.
const PUBLIC_TYPES: [&str; 18] = [
    "index",
    "bucket",
    "compiler",
    "lazy",
    "tools",
    "infer",
    "mapper-types",
    "evolve",
    "compact",
    "migrate",
    "types",
    "errors",
    "json",
    "batch",
    "runtime/index",
    "runtime/validator",
    "build/plugin",
    "build/generate",
];

const TOOLS: Module<'_> = Module {
    name: "tools",
    package: "docschema-wasm",
    features: &["tools"],
    profile: "wasm",
    is_always_optimised: false,
    wasm_opt: &["-O2"],
    resettable: true,
    split: false,
};
const COMPACT: Module<'_> = Module { name: "compact", features: &["compact"], ..TOOLS };
const MIGRATE: Module<'_> = Module { name: "migrate", features: &["migrate"], ..TOOLS };
const COMPILER: Module<'_> = Module {
    name: "compiler",
    features: &["compiler"],
    profile: "wasm-small",
    is_always_optimised: true,
    wasm_opt: &[
        "-Oz",
        "--skip-pass=merge-similar-functions",
        "--reorder-functions-by-name",
        "--strip-debug",
    ],
    ..TOOLS
};
const SMALL_RUNTIME: Module<'_> = Module {
    name: "runtime-small",
    package: "docschema-runtime",
    features: &[],
    wasm_opt: FOR_DOWNLOAD,
    ..COMPILER
};
const FAST_RUNTIME: Module<'_> = Module {
    name: "runtime-fast",
    profile: "wasm",
    wasm_opt: &["-O3", "--strip-debug"],
    ..SMALL_RUNTIME
};

/// Functions that are alike compress best when they are left alike.
const FOR_DOWNLOAD: &[&str] = &[
    "-Oz",
    "--flatten",
    "--rereloop",
    "-Oz",
    "-Oz",
    "--skip-pass=merge-similar-functions",
    "--skip-pass=reorder-functions",
    "--zero-filled-memory",
    "--strip-debug",
    "--strip-producers",
];

/// Generates what the TypeScript sources import, and gives the stems of the modules they name.
fn generate_types(project: &Project) -> Result<[PathBuf; 4]> {
    let output = project.path(REPORT_TYPES);
    let step = Step {
        title: "Generating the types of reports",
        inputs: &[Path::new("core/src"), Path::new("wasm/examples")],
        settings: "",
        output: &output,
    };
    step.run(project, || {
        // With the whole workspace's features, this shares its dependencies with the tests.
        project.cargo().args(["build", "--workspace", "--example", "report_schema"]).run()?;
        let example = project.path(format!("target/debug/examples/report_schema{EXE_SUFFIX}"));
        let schema = output.with_file_name("reports.json");
        fs::create_dir_all(project.path(STAGE))?;
        fs::write(&schema, project.command(example).read()?)?;
        let banner = "// What the tools return. Generated from the engine's own types.";
        let options =
            ["--no-additionalProperties", "--unreachableDefinitions", "--bannerComment", banner];
        project.npm_tool("json2ts")?.arg(&schema).arg(&output).args(options).run()
    })?;
    Ok([
        stem(project, &COMPILER)?,
        stem(project, &TOOLS)?,
        stem(project, &COMPACT)?,
        stem(project, &MIGRATE)?,
    ])
}

/// Builds a module, and gives the path of its bindings without the extension.
fn stem(project: &Project, module: &Module<'_>) -> Result<PathBuf> {
    Ok(module.build(project)?.join(module.name))
}

/// Builds the package's files and gives its tarball.
pub fn pack(project: &Project) -> Result<PathBuf> {
    let [compiler, tools, compact, migrate] = generate_types(project)?;
    let small_runtime = SMALL_RUNTIME.build_unbound(project)?;
    let fast_runtime = FAST_RUNTIME.build_unbound(project)?;

    let sources = ["wasm", "xtask/src", "package.json", REPORT_TYPES].map(Path::new);
    let folders =
        [&compiler, &tools, &compact, &migrate].map(|stem| stem.parent().map(Path::to_owned));
    let mut inputs: Vec<PathBuf> =
        sources.map(Path::to_owned).into_iter().chain(folders.into_iter().flatten()).collect();
    inputs.extend([small_runtime.clone(), fast_runtime.clone()]);
    let inputs: Vec<&Path> = inputs.iter().map(PathBuf::as_path).collect();
    let modules =
        bundles::Modules { small_runtime, fast_runtime, compiler, tools, compact, migrate };
    let title = "Packing the npm package";
    let step = Step { title, inputs: &inputs, settings: "", output: Path::new(TARBALL) };
    step.run(project, || {
        let dist = project.cleared(DIST)?;
        bundles::write(project, &dist, &modules)?;
        declarations(project, &dist)?;
        tarball(project)
    })?;
    Ok(project.path(TARBALL))
}

/// Packs a copy, which has the package's own README and none of the checkout's tooling.
fn tarball(project: &Project) -> Result<()> {
    let stage = project.cleared(STAGE)?;
    for file in project.files(DIST)? {
        let copy = stage.join(file.strip_prefix(project.path(""))?);
        fs::create_dir_all(copy.parent().context("a file has no folder")?)?;
        fs::copy(file, copy)?;
    }
    for file in ["package.json", "wasm/README.md", "LICENSE"] {
        fs::copy(project.path(file), stage.join(file.trim_start_matches("wasm/")))?;
    }
    project.npm(STAGE)?.args(["pkg", "delete", "private", "scripts", "devDependencies"]).run()?;
    let packed = project.npm(STAGE)?.args(["pack", "--silent"]).read()?;
    Ok(fs::rename(stage.join(packed), project.path(TARBALL))?)
}

/// Checks the TypeScript, and the Rust that exists only for WebAssembly.
pub fn lint(project: &Project) -> Result<()> {
    // Apart, as the runtime must not get the standard library through a shared dependency.
    for package in [TOOLS.package, SMALL_RUNTIME.package] {
        setup::wasm_cargo(project)?
            .args(["clippy", "--target", setup::WASM_TARGET, "--package", package])
            .args(["--", "--deny", "warnings"])
            .run()?;
    }
    generate_types(project)?;
    emit_declarations(project)
}

fn emit_declarations(project: &Project) -> Result<()> {
    project.npm_tool("tsc")?.args(["--project", "wasm"]).run()
}

fn declarations(project: &Project, dist: &Path) -> Result<()> {
    emit_declarations(project)?;
    let emitted =
        PUBLIC_TYPES.map(|name| (name, project.path(format!("target/npm/types/{name}.d.ts"))));
    for (name, file) in emitted.into_iter().chain([("reports", project.path(REPORT_TYPES))]) {
        let text = fs::read_to_string(&file)?.replace("#reports", "./reports.js");
        for format in ["esm", "cjs"] {
            let copy = dist.join(format!("{format}/{name}.d.ts"));
            fs::create_dir_all(copy.parent().context("a declaration has no folder")?)?;
            fs::write(copy, &text)?;
        }
    }
    Ok(())
}

/// Installs a folder's own locked packages, and the tarball among them, as a user would.
pub fn install(project: &Project, folder: &str, tarball: &Path) -> Result<()> {
    setup::npm_packages(project, folder)?;
    let lock = Path::new(folder).join("package-lock.json");
    let step = Step {
        title: &format!("Installing docschema in {folder}"),
        inputs: &[&lock, tarball],
        settings: "",
        output: &Path::new(folder).join("node_modules/docschema"),
    };
    let options = ["install", "--no-save", "--no-audit", "--no-fund", "--prefer-offline"];
    step.run(project, || project.npm(folder)?.args(options).arg(tarball).run())
}

/// Builds only `docschema/compact`, as browsers get it.
pub fn compact_alone(project: &Project, folder: &str) -> Result<()> {
    let stem = stem(project, &COMPACT)?;
    bundles::write_for_browser(project, &project.cleared(folder)?, COMPACT.name, &stem)
}

/// Builds only `docschema/runtime`, as a bundler puts it in a page, and gives the script.
pub fn runtime_alone(project: &Project) -> Result<PathBuf> {
    let module = SMALL_RUNTIME.build_unbound(project)?;
    let script = module.with_extension("js");
    bundles::write_minified_runtime(project, &module, &script)?;
    Ok(script)
}
