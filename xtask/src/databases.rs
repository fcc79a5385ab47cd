//! CouchDB and MongoDB, for tests and benchmarks to start.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::project::Project;
use crate::setup;

const VARIABLE: &str = "DOCSCHEMA_DATABASES";
const PACKAGES: [&str; 2] = ["couchdb=3", "mongodb=8"];

/// A cargo whose tests can start the servers. See tests/backend/databases.
pub fn cargo(project: &Project) -> Result<Command> {
    let mut cargo = project.cargo();
    cargo.env(VARIABLE, installation(project)?);
    Ok(cargo)
}

fn installation(project: &Project) -> Result<PathBuf> {
    if let Some(folder) = std::env::var_os(VARIABLE) {
        return Ok(folder.into());
    }
    let mut folder = setup::conda_packages(project, "databases", &PACKAGES).with_context(|| {
        format!(
            "the store tests need CouchDB and MongoDB from conda-forge: install micromamba, or \
             set {VARIABLE} to a conda environment that has {}",
            PACKAGES.join(" and ")
        )
    })?;
    folder.pop();
    Ok(folder)
}
