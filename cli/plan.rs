//! `docschema plan`

use anyhow::{Result, ensure};

use crate::output::{self, Output, Status};
use crate::project::plans::{Options, Plans};
use crate::project::report::Report;
use crate::publish;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the plan as a comment for a pull request
    #[arg(long)]
    markdown: bool,
    /// Write each computed version into the title of its file
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    options: Options,
}

pub async fn run(
    Arguments { markdown, write, options }: Arguments,
    output: Output,
) -> Result<Status> {
    ensure!(!(markdown && output.json), "give --markdown or --json, not both");
    let mut plans = Plans::make(&options).await?;
    if write {
        plans.require_buckets(options.create)?;
        tell(&plans.write_files()?);
    }
    let report = plans.report();
    print(&report, markdown, output)?;
    plans.require_buckets(options.create)?;
    Ok(publish::status(report.verdict()))
}

pub fn print(report: &Report<'_>, markdown: bool, output: Output) -> Result<()> {
    match markdown {
        true => Ok(output::write(report.markdown().as_bytes()).map(drop)?),
        false => output.print(&report.json(), || report.lines(true)),
    }
}

/// On standard error, which leaves the output to the plan.
pub fn tell(lines: &[String]) {
    lines.iter().for_each(|line| eprintln!("{}", output::printable(line)));
}
