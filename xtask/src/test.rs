//! Runs the linters and the tests.

use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;

use crate::project::{Project, Run, progress};
use crate::{databases, dist, editor, npm, setup};

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Part {
    /// rustfmt, clippy, oxlint and tsc
    Lint,
    /// Every crate's tests
    Rust,
    /// The packed npm package, in Node
    Npm,
    /// The examples and links in the README and the manual
    Docs,
    /// The editor and the example form, in Chromium
    Browser,
}

pub fn run(project: &Project, parts: &[Part]) -> Result<()> {
    let parts = if parts.is_empty() { Part::value_variants() } else { parts };
    for part in parts {
        progress(&format!("Testing: {part:?}"));
        match part {
            Part::Lint => lint(project)?,
            Part::Rust => {
                let servers = databases::variable(project)?;
                project.cargo().args(["test", "--workspace"]).envs(servers).run()?;
            }
            Part::Npm => node_tests(project, "tests/npm")?.run()?,
            Part::Docs => {
                node_tests(project, "tests/docs")?.envs(databases::variable(project)?).run()?
            }
            Part::Browser => {
                editor::build(project)?;
                node_tests(project, "tests/browser")?.run()?;
            }
        }
    }
    progress("All passed");
    Ok(())
}

fn lint(project: &Project) -> Result<()> {
    const DENY_WARNINGS: [&str; 3] = ["--", "--deny", "warnings"];
    project.cargo().args(["fmt", "--all", "--check"]).run()?;
    project.cargo().args(["clippy", "--workspace", "--all-targets"]).args(DENY_WARNINGS).run()?;
    npm::lint(project)?;
    editor::lint(project)?;
    databases::check_bundle(project)?;
    project.npm_tool("oxlint")?.arg("--deny-warnings").run()?;
    project.npm_tool("tsc")?.run()
}

/// Node's test runner, told where the browser and the program are. See tests/support.
fn node_tests(project: &Project, folder: &str) -> Result<Command> {
    let tarball = npm::pack(project)?;
    for user in ["tests/npm", "examples"] {
        npm::install(project, user, &tarball)?;
    }
    let mut files = project.files(folder)?;
    files.retain(|file| file.to_string_lossy().ends_with(".test.mjs"));
    let mut node = project.node()?;
    node.env("CHROMIUM", setup::browser(project)?).env("DOCSCHEMA", dist::program(project)?);
    node.args(["--test", "--test-reporter=spec", "--test-concurrency=1"]).args(files);
    Ok(node)
}
