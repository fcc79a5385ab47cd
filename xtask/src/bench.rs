//! The list of benchmarks.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::peers;
use crate::project::{Project, Run, progress};

/// A name, and a function that builds what it needs and prints its figures.
type Benchmark = (&'static str, fn(&Project) -> Result<()>);

const BENCHMARKS: &[Benchmark] = &[
    // Schemas
    ("compat", compat),
    // Buckets
    ("audit", |project| backend(project, "audit")),
    ("scale", |project| backend(project, "scale")),
    ("rest", |project| backend(project, "rest")),
    ("infer", infer),
    ("relations", |project| backend(project, "relations")),
    ("forms", |project| backend(project, "forms")),
    ("stores", crate::databases::bench),
    // The npm package
    ("npm", crate::npm::bench),
    ("npm-check", crate::npm::bench_check),
    ("batches", crate::npm::bench_batches),
    // The editor
    ("editor", crate::editor::bench),
];

fn compat(project: &Project) -> Result<()> {
    let arguments = ["bench", "--package", "docschema-core", "--bench", "compat", "--"];
    project.cargo().args(arguments).arg(project.path("../shared/data/evolution")).run()
}

fn backend(project: &Project, script: &str) -> Result<()> {
    backend_command(project, script)?.run()
}

fn infer(project: &Project) -> Result<()> {
    let peers = [
        ("PYTHON", peers::python_with_genson(project)?),
        ("GENSON_RS", peers::genson_rs(project)?),
    ];
    backend_command(project, "infer")?.envs(peers).run()
}

fn backend_command(project: &Project, script: &str) -> Result<Command> {
    project.cargo().args(["build", "--release"]).run()?;
    let program = project.path(format!("target/release/docschema{}", std::env::consts::EXE_SUFFIX));
    let mut node = project.node()?;
    node.env("DOCSCHEMA", program).arg(format!("bench/backend/{script}.mjs"));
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
