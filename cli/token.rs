//! `docschema token`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use docschema_server::{Role, Tokens};
use serde_json::json;

use crate::output::{Output, Status};
use crate::{files, values};

#[derive(clap::Args)]
pub struct Arguments {
    /// Who holds the token, as history will name them
    name: String,
    /// A role (read, write or publish) in a bucket, or with * in all of them (repeatable)
    #[arg(long, value_name = "BUCKET=ROLE", value_parser = grant,
        required_unless_present = "revoke")]
    grant: Vec<(String, Role)>,
    /// Remove the token
    #[arg(long, conflicts_with = "grant")]
    revoke: bool,
    /// The file that `serve --tokens` reads; it is made if missing
    #[arg(long, value_name = "FILE", env = "DOCSCHEMA_TOKENS")]
    tokens: PathBuf,
}

fn grant(text: &str) -> Result<(String, Role)> {
    ensure!(text.contains('='), "name the bucket too, as in films=read or '*=read'");
    values::named_word(text)
}

pub fn run(
    Arguments { name, grant, revoke, tokens: path }: Arguments,
    output: Output,
) -> Result<Status> {
    let mut tokens = if path.exists() { files::json(&path)? } else { Tokens::default() };
    ensure!(tokens.revoke(&name) || !revoke, "{} has no token for {name:?}", path.display());
    let token = (!revoke).then(|| tokens.issue(&name, grant.into_iter().collect())).transpose()?;
    files::replace(&path, &tokens)?;
    output.print(&json!({ "name": name, "token": token }), || token.iter().cloned().collect())?;
    eprintln!("A server that is running takes this up within seconds.");
    Ok(Status::Fine)
}
