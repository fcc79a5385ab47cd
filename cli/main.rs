//! The `docschema` command.

mod check;
mod export;
mod files;
mod history;
mod import;
mod output;
mod publish;
mod restore;
mod serve;
mod settings;
mod show;
mod target;
mod validate;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
    /// Validate files of documents against a schema
    Validate(validate::Arguments),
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
}

async fn run(command: Command, output: Output) -> anyhow::Result<Status> {
    match command {
        Command::Serve(arguments) => serve::run(arguments, output).await,
        Command::Check(arguments) => check::run(arguments, output).await,
        Command::Validate(arguments) => validate::run(arguments, output).await,
        Command::Publish(arguments) => publish::run(arguments, output).await,
        Command::Restore(arguments) => restore::run(arguments, output).await,
        Command::History(arguments) => history::run(arguments, output).await,
        Command::Show(arguments) => show::run(arguments).await,
        Command::Settings(arguments) => settings::run(arguments, output).await,
        Command::Import(arguments) => import::run(arguments, output).await,
        Command::Export(arguments) => export::run(arguments).await,
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    let output = Output { json };
    let status = run(command, output).await.unwrap_or_else(|error| output.fail(&error));
    ExitCode::from(status as u8)
}
