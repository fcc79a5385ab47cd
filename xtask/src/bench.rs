//! The list of benchmarks.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::project::{Project, Run, progress};
use crate::{databases, dist, npm, peers, setup};

/// A name, and a function that builds what it needs and prints its figures.
type Benchmark = (&'static str, fn(&Project) -> Result<()>);

const BENCHMARKS: &[Benchmark] = &[
    // Schemas
    ("compat", |project| compat(project).run()),
    ("plan", |project| with_program(project, "backend/plan")?.run()),
    // Buckets
    ("audit", |project| with_program(project, "backend/audit")?.run()),
    ("scale", |project| with_program(project, "backend/scale")?.run()),
    ("rest", |project| with_program(project, "backend/rest")?.run()),
    ("infer", infer),
    ("relations", |project| with_program(project, "backend/relations")?.run()),
    ("encodings", |project| with_program(project, "backend/encodings")?.run()),
    ("stores", stores),
    // The npm package
    ("npm", |project| with_package(project, "npm/main")?.run()),
    ("npm-check", npm_check),
    ("batches", batches),
    // The editor
    ("editor", |project| with_editor(project, "editor")?.run()),
    ("search", |project| with_editor(project, "search")?.run()),
    // Every feature through every interface
    ("breadth", breadth),
];

const REAL_PAIRS: &str = "../shared/data/evolution";

fn compat(project: &Project) -> Command {
    let mut cargo = project.cargo();
    cargo.args(["bench", "--package", "docschema-core", "--bench", "compat", "--"]);
    cargo.arg(project.path(REAL_PAIRS));
    cargo
}

fn infer(project: &Project) -> Result<()> {
    let peers = [
        ("PYTHON", peers::python_with_genson(project)?),
        ("GENSON_RS", peers::genson_rs(project)?),
    ];
    with_program(project, "backend/infer")?.envs(peers).run()
}

fn stores(project: &Project) -> Result<()> {
    setup::npm_packages(project, "bench/stores")?;
    with_program(project, "stores/audit")?.envs(databases::variable(project)?).run()
}

/// `check` in WebAssembly, beside what the native benchmark measures.
fn npm_check(project: &Project) -> Result<()> {
    let pairs = project.path(REAL_PAIRS).join("real-pairs.jsonl");
    with_package(project, "npm/check")?.arg(pairs).arg(compat(project).read()?).run()
}

fn batches(project: &Project) -> Result<()> {
    npm::compact_alone(project, "target/bench/batches")?;
    script(project, "batches/main")?.env("CHROMIUM", setup::browser(project)?).run()
}

fn breadth(project: &Project) -> Result<()> {
    let program = dist::with_editor(project)?;
    with_package(project, "breadth/main")?.env("DOCSCHEMA", program).run()
}

fn script(project: &Project, name: &str) -> Result<Command> {
    let mut node = project.node()?;
    node.arg(format!("bench/{name}.mjs"));
    Ok(node)
}

fn with_program(project: &Project, name: &str) -> Result<Command> {
    let mut node = script(project, name)?;
    node.env("DOCSCHEMA", dist::program(project)?);
    Ok(node)
}

fn with_editor(project: &Project, name: &str) -> Result<Command> {
    let mut node = script(project, name)?;
    node.env("DOCSCHEMA", dist::with_editor(project)?).env("CHROMIUM", setup::browser(project)?);
    Ok(node)
}

fn with_package(project: &Project, name: &str) -> Result<Command> {
    npm::install(project, "bench/npm", &npm::pack(project)?)?;
    let mut node = script(project, name)?;
    node.env("CHROMIUM", setup::browser(project)?);
    Ok(node)
}

pub fn run(project: &Project, only: Option<&str>) -> Result<()> {
    ensure!(!project.quick, "unoptimised builds are not worth measuring: leave out --quick");
    let names: Vec<&str> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    if let Some(only) = only {
        ensure!(names.contains(&only), "no benchmark is named {only}: try {}", names.join(", "));
    }
    for (name, measure) in BENCHMARKS {
        if only.is_none_or(|only| only == *name) {
            progress(&format!("Benchmark: {name}"));
            measure(project)?;
        }
    }
    Ok(())
}
