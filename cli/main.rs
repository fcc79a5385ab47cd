//! The `docschema` command.

mod adopt;
mod advise;
mod allocator;
mod apply;
mod audit;
mod check;
mod compact;
mod compile;
mod copy;
mod database;
mod enforce;
mod export;
mod files;
mod fix;
mod history;
mod home;
mod impact;
mod import;
mod infer;
mod init;
mod join;
mod layouts;
mod migrate;
mod migrations;
mod output;
mod overwrite;
mod plan;
mod progress;
mod project;
mod prompt;
mod publish;
mod pull;
mod references;
mod repair;
mod restore;
mod retire;
mod serve;
mod settings;
mod show;
mod target;
mod token;
mod types;
mod uninstall;
mod validate;
mod values;

use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};

use output::{Output, Status};

#[derive(Parser)]
#[command(version, about, after_help = output::STATUS_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the editor and the REST API
    Serve(serve::Arguments),
    /// Prove a change safe, or show a document that it breaks
    Check(check::Arguments),
    /// Start a project: write docschema.toml and schema files from a store
    Init(init::Arguments),
    /// Compare the project's files with a store, and change nothing
    Plan(plan::Arguments),
    /// Bring a store to what the project's files say
    Apply(apply::Arguments),
    /// Bring what was published elsewhere into the project's files
    Pull(pull::Arguments),
    /// Validate files of documents against a schema
    Validate(validate::Arguments),
    /// Write schemas as small JavaScript validators, with their types
    Compile(compile::Arguments),
    /// Publish a schema as its next version
    Publish(publish::Arguments),
    /// Publish an earlier version of a schema anew
    Restore(restore::Arguments),
    /// List the versions of a bucket's schemas
    History(history::Arguments),
    /// Print a schema from a bucket
    Show(show::Arguments),
    /// Show or change a bucket's kinds and policies
    Settings(settings::Arguments),
    /// Load documents into a bucket
    Import(import::Arguments),
    /// Print a bucket's documents as JSON Lines
    Export(export::Arguments),
    /// Validate a bucket's documents against the versions they name
    Audit(audit::Arguments),
    /// Mend the documents that fail their schema (a dry run without --apply)
    Fix(fix::Arguments),
    /// Find the stored documents that a draft would reject
    Impact(impact::Arguments),
    /// Convert a schema's documents to another stored form
    Compact(compact::Arguments),
    /// List, publish, compare and tie positional layouts
    Layouts(layouts::Arguments),
    /// Take stored documents to a later version (a dry run without --apply)
    Migrate(migrate::Arguments),
    /// List, propose and store migrations, and trace fields through them
    Migrations(migrations::Arguments),
    /// End a rollout: stop accepting a major version that has no documents left
    Retire(retire::Arguments),
    /// Work out a schema from files of documents, or from a bucket
    Infer(infer::Arguments),
    /// Infer, publish and apply schemas for a bucket's documents that have none
    Adopt(adopt::Arguments),
    /// Print parents with their children, or install the indexes for that
    Join(join::Arguments),
    /// Measure each relation, and say whether to embed, refer or list keys
    Advise(target::Target),
    /// Print TypeScript types for a bucket's schemas
    Types(types::Arguments),
    /// Show or install a validator that CouchDB or MongoDB runs on every write
    Enforce(enforce::Arguments),
    /// Copy a whole bucket, with its schemas and history, to another store
    Copy(copy::Arguments),
    /// Show where a bucket's schemas are kept, or move them out of it
    Home(home::Arguments),
    /// Remove all that docschema added to a bucket (a dry run without --apply)
    Uninstall(uninstall::Arguments),
    /// Print or replace a damaged schema set, or another of docschema's own documents
    Repair(repair::Arguments),
    /// Issue or revoke a token for the REST API
    Token(token::Arguments),
    /// Print a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

async fn run(command: Command, output: Output) -> anyhow::Result<Status> {
    // A limit on file size then fails the write, like a full disk, and does not end the program.
    #[cfg(unix)]
    drop(tokio::signal::unix::signal(libc::SIGXFSZ.into())?);
    match command {
        Command::Serve(arguments) => serve::run(arguments, output).await,
        Command::Check(arguments) => check::run(arguments, output).await,
        Command::Init(arguments) => init::run(arguments, output).await,
        Command::Plan(arguments) => plan::run(arguments, output).await,
        Command::Apply(arguments) => apply::run(arguments, output).await,
        Command::Pull(arguments) => pull::run(arguments, output).await,
        Command::Validate(arguments) => validate::run(arguments, output).await,
        Command::Compile(arguments) => compile::run(arguments, output).await,
        Command::Publish(arguments) => publish::run(arguments, output).await,
        Command::Restore(arguments) => restore::run(arguments, output).await,
        Command::History(arguments) => history::run(arguments, output).await,
        Command::Show(arguments) => show::run(arguments).await,
        Command::Settings(arguments) => settings::run(arguments, output).await,
        Command::Import(arguments) => import::run(arguments, output).await,
        Command::Export(arguments) => export::run(arguments).await,
        Command::Audit(arguments) => audit::run(arguments, output).await,
        Command::Fix(arguments) => fix::run(arguments, output).await,
        Command::Impact(arguments) => impact::run(arguments, output).await,
        Command::Compact(arguments) => compact::run(arguments, output).await,
        Command::Layouts(arguments) => layouts::run(arguments, output).await,
        Command::Migrate(arguments) => migrate::run(arguments, output).await,
        Command::Migrations(arguments) => migrations::run(arguments, output).await,
        Command::Retire(arguments) => retire::run(arguments, output).await,
        Command::Infer(arguments) => infer::run(arguments, output).await,
        Command::Adopt(arguments) => adopt::run(arguments, output).await,
        Command::Join(arguments) => join::run(arguments, output).await,
        Command::Advise(target) => advise::run(target, output).await,
        Command::Types(arguments) => types::run(arguments).await,
        Command::Enforce(arguments) => enforce::run(arguments, output).await,
        Command::Copy(arguments) => copy::run(arguments, output).await,
        Command::Home(arguments) => home::run(arguments, output).await,
        Command::Uninstall(arguments) => uninstall::run(arguments, output).await,
        Command::Repair(arguments) => repair::run(arguments, output).await,
        Command::Token(arguments) => token::run(arguments, output),
        Command::Completions { shell } => completions(shell),
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "docschema", &mut script);
    output::write(&script)?;
    Ok(Status::Fine)
}

fn main() -> ExitCode {
    allocator::release_memory_promptly();
    let Arguments { command, json } = Arguments::parse();
    let output = Output { json };
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(command, output));
        // Computing that nobody waits for any more must not keep the program.
        runtime.shutdown_timeout(Duration::from_secs(1));
        outcome
    });
    ExitCode::from(outcome.unwrap_or_else(|error| output.fail(&error)) as u8)
}
