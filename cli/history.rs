//! `docschema history`

use anyhow::Result;
use docschema_core::set::{Release, Unresolved};
use docschema_core::version::Version;
use docschema_store::IfMissing;
use serde::Serialize;

use crate::output::{Output, Status};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this schema
    name: Option<String>,
    #[command(flatten)]
    target: Target,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    version: Version,
    current: bool,
    time: Option<&'a str>,
    author: Option<&'a str>,
    message: Option<&'a str>,
}

pub async fn run(Arguments { name, target }: Arguments, output: Output) -> Result<Status> {
    let bucket = target.open_for(name.as_deref(), IfMissing::Fail).await?;
    let (snapshot, publications) = (bucket.snapshot().await?, bucket.publications().await?);
    let history = snapshot.catalog.history();
    let names: Vec<&str> = match &name {
        Some(name) if history.latest(name).is_none() => Err(Unresolved::Schema(name.clone()))?,
        Some(name) => vec![name],
        None => history.names().collect(),
    };
    let mut rows = Vec::new();
    for name in names {
        for &Release { version, .. } in history.releases(name) {
            let found =
                publications.binary_search_by_key(&(name, version), |it| (&it.name, it.version));
            let noted = found.ok().map(|index| &publications[index]);
            rows.push(Row {
                name,
                version,
                current: history.current(name).is_some_and(|now| now.version == version),
                time: noted.map(|noted| noted.time.as_str()),
                author: noted.and_then(|noted| noted.author.as_deref()),
                message: noted.and_then(|noted| noted.message.as_deref()),
            });
        }
    }
    let line = |Row { name, version, current, time, author, message }: &Row<'_>| {
        let (mark, schema) = (if *current { '*' } else { ' ' }, format!("{name}@{version}"));
        let [time, author, message] = [time, author, message].map(|it| it.unwrap_or_default());
        let line = format!("{mark} {schema:28} {time:20}  {author:12}  {message}");
        line.trim_end().to_owned()
    };
    output.print(&rows, || rows.iter().map(line).collect())?;
    Ok(Status::Fine)
}
