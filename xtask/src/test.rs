//! Runs the linters and the tests.

use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

use crate::project::{Project, Run, progress};
use crate::{databases, dist, editor, npm, outside, setup};

const PRE_COMMIT: &str = "pre-commit==4.*";

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Part {
    /// rustfmt, clippy, oxlint, tsc and actionlint
    Lint,
    /// Every crate's tests
    Rust,
    /// The packed npm package, in Node
    Npm,
    /// The examples and links in the README and the manual
    Docs,
    /// The editor and the example form, in Chromium; its main paths also in Firefox and on each database
    Browser,
    /// The program's packages, the GitHub Action and the pre-commit hook, outside the checkout
    Install,
}

pub fn run(project: &Project, words: &[String]) -> Result<()> {
    let (parts, filter) = selection(words)?;
    for part in &parts {
        progress(&format!("Testing: {part:?}"));
        match part {
            Part::Lint => lint(project)?,
            Part::Rust => rust_tests(project, filter)?,
            Part::Npm => package_tests(project, "tests/npm", filter)?.run()?,
            Part::Docs => package_tests(project, "tests/docs", filter)?
                .envs(databases::variable(project)?)
                .run()?,
            Part::Browser => {
                editor::build(project)?;
                package_tests(project, "tests/browser", filter)?
                    .envs(databases::variable(project)?)
                    .envs(setup::firefox(project).map(|firefox| ("FIREFOX", firefox)))
                    .run()?;
            }
            Part::Install => node_tests(project, "tests/install", filter)?
                .env("DOCSCHEMA_DIST", dist::build(project, "target/dist-under-test")?)
                .env("PYTHON", setup::python_with(project, "pre-commit", PRE_COMMIT)?)
                .run()?,
        }
    }
    let needs_data = parts.iter().any(|it| matches!(it, Part::Rust | Part::Npm | Part::Browser));
    match outside::skipped(project).filter(|_| needs_data) {
        Some(skipped) => progress(&format!("All that ran passed. {skipped}")),
        None => progress("All passed"),
    }
    Ok(())
}

/// The parts that `words` name, or else all of them, and the filter that follows.
fn selection(words: &[String]) -> Result<(Vec<Part>, &str)> {
    let parts: Vec<_> = words.iter().map_while(|word| Part::from_str(word, true).ok()).collect();
    match &words[parts.len()..] {
        [] if parts.is_empty() => Ok((Part::value_variants().to_vec(), "")),
        [] => Ok((parts, "")),
        [filter] if parts.iter().any(|part| *part != Part::Lint) => Ok((parts, filter)),
        [word, ..] => bail!("`{word}` is not a part; see `cargo xtask test --help`"),
    }
}

fn rust_tests(project: &Project, filter: &str) -> Result<()> {
    // Some tests read the documents of `vega-datasets`.
    setup::npm_packages(project, "")?;
    let cargo_test = || {
        let mut cargo = project.cargo();
        cargo.args(["test", "--workspace"]).args((!filter.is_empty()).then_some(filter));
        cargo
    };
    // Cargo reports success when a filter matches nothing.
    if !filter.is_empty() {
        let listed = cargo_test().args(["--", "--list"]).stderr(Stdio::inherit()).read()?;
        ensure!(listed.contains(": test"), "no Rust test has `{filter}` in its name");
    }
    cargo_test().envs(databases::variable(project)?).run()
}

fn lint(project: &Project) -> Result<()> {
    const DENY_WARNINGS: [&str; 3] = ["--", "--deny", "warnings"];
    project.cargo().args(["fmt", "--all", "--check"]).run()?;
    project.cargo().args(["clippy", "--workspace", "--all-targets"]).args(DENY_WARNINGS).run()?;
    npm::lint(project)?;
    editor::lint(project)?;
    databases::check_bundle(project)?;
    lint_packaging(project)?;
    project.npm_tool("oxlint")?.arg("--deny-warnings").run()?;
    project.npm_tool("tsc")?.run()
}

/// The workflows, the script of the GitHub Action, and the npm package's launcher.
fn lint_packaging(project: &Project) -> Result<()> {
    let programs = setup::conda_packages(project, "linters", &["actionlint=1", "shellcheck"])?;
    let (shellcheck, workflows) =
        (programs.join("shellcheck"), project.files(".github/workflows")?);
    let mut actionlint = project.command(programs.join("actionlint"));
    actionlint.arg("-shellcheck").arg(&shellcheck).args(workflows).run()?;
    project.command(shellcheck).args(project.files("packaging/action")?).run()?;
    project.npm_tool("tsc")?.args(["--project", "packaging/npm"]).run()
}

fn node_tests(project: &Project, folder: &str, filter: &str) -> Result<Command> {
    let mut files = project.files(folder)?;
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".test.mjs") && name.contains(filter)
    });
    ensure!(!files.is_empty(), "no test file in {folder} has `{filter}` in its name");
    let mut node = project.node()?;
    node.args(["--test", "--test-reporter=spec", "--test-concurrency=2"]).args(files);
    Ok(node)
}

/// Node's tests with the npm package installed, told where the browser and the program are. See
/// tests/support.
fn package_tests(project: &Project, folder: &str, filter: &str) -> Result<Command> {
    let mut node = node_tests(project, folder, filter)?;
    let tarball = npm::pack(project)?;
    for user in ["tests/npm", "examples"] {
        npm::install(project, user, &tarball)?;
    }
    node.env("CHROMIUM", setup::browser(project)?).env("DOCSCHEMA", dist::program(project)?);
    Ok(node)
}

#[test]
fn a_filter_follows_the_parts() {
    let read = |line: &str| {
        let words: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
        selection(&words).ok().map(|(parts, filter)| (parts, filter.to_owned()))
    };
    assert_eq!(read(""), Some((Part::value_variants().to_vec(), String::new())));
    assert_eq!(read("rust npm"), Some((vec![Part::Rust, Part::Npm], String::new())));
    assert_eq!(read("rust audit"), Some((vec![Part::Rust], "audit".to_owned())));
    assert_eq!(["rsut", "lint audit", "rust audit npm"].map(read), [None, None, None]);
}
