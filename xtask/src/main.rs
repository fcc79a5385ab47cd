//! The project's tasks. Each one sets up whatever it needs.

mod bench;
mod databases;
mod dist;
mod editor;
mod npm;
mod outside;
mod peers;
mod project;
mod setup;
mod stamp;
mod test;
mod wasm;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use project::{Project, Run, progress};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Arguments {
    /// Leave the code unoptimised: quick to build, slow to run
    #[arg(long, global = true, env = "DOCSCHEMA_QUICK")]
    quick: bool,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Start the editor on a demo bucket
    Serve {
        /// Optimise the program and the editor, which takes far longer to build
        #[arg(long)]
        optimised: bool,
        /// Passed on to `docschema serve`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        options: Vec<String>,
    },
    /// Lint and run every test, or only the named parts
    Test {
        /// Any of lint, rust, npm, docs, browser and install. A last word that is none of these
        /// picks the Rust tests, or the other parts' files, that have it in their names
        #[arg(value_name = "PART|FILTER")]
        words: Vec<String>,
        /// Also optimise the program, the editor and the npm tools, which takes far longer
        #[arg(long)]
        optimised: bool,
    },
    /// Run every benchmark, or only the named one
    Bench { name: Option<String> },
    /// Build only the editor, into target/web
    Editor,
    /// Build only the npm package, into dist and target/npm/docschema.tgz
    Pack,
    /// Build the program, its packages and the validator's npm package into target/dist
    Dist,
    /// Put a program that is already built, and perhaps signed, into packages in target/dist
    Package { program: PathBuf },
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(Arguments { quick, task }: Arguments) -> Result<()> {
    let is_quick_by_default =
        matches!(task, Task::Serve { optimised: false, .. } | Task::Test { optimised: false, .. });
    let project = &Project::locate(quick || is_quick_by_default)?;
    match task {
        Task::Serve { options, .. } => {
            let program = dist::with_editor(project)?;
            if project.quick {
                progress("This build is unoptimised. For full speed, add --optimised");
            }
            project.command(program).args(["serve", "--demo"]).args(options).run()
        }
        Task::Test { words, .. } => test::run(project, &words),
        Task::Bench { name } => bench::run(project, name.as_deref()),
        Task::Editor => editor::build(project),
        Task::Pack => npm::pack(project).map(drop),
        Task::Dist => dist::build(project, dist::FOLDER).map(drop),
        Task::Package { program } => dist::package(project, &program, &project.path(dist::FOLDER)),
    }
}
