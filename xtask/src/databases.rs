//! CouchDB and MongoDB for tests and benchmarks to start, and the code we run inside CouchDB.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::project::{Project, Run};
use crate::setup;

const VARIABLE: &str = "DOCSCHEMA_DATABASES";
const PACKAGES: [&str; 2] = ["couchdb=3", "mongodb=8"];

/// The variable that tells tests and benchmarks where the servers are.
pub fn variable(project: &Project) -> Result<[(&'static str, PathBuf); 1]> {
    Ok([(VARIABLE, installation(project)?)])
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

/// The code that runs inside CouchDB is checked in as a bundle, so that plain `cargo build` works.
/// Fails after rewriting a bundle that is behind its sources.
pub fn check_bundle(project: &Project) -> Result<()> {
    const BUNDLE: &str = "store/src/validator/couchdb/check.bundle.js";
    const CREDIT: &str = "/* Generated from check.ts. Includes @cfworker/json-schema (c) Jeremy Danyow, MIT licence. */";
    let options = ["--bundle", "--minify", "--format=cjs", "--target=firefox60"];
    // CouchDB has no `URL`. The library makes one as it loads, for references that we resolve.
    let stubs = ["--define:URL=Object", "--external:*/format.js"];
    let mut esbuild = project.npm_tool("esbuild")?;
    let code =
        esbuild.arg("store/src/validator/couchdb/check.ts").args(options).args(stubs).read()?;
    let (path, fresh) = (project.path(BUNDLE), format!("{CREDIT}\n{code}\n"));
    if std::fs::read_to_string(&path).ok().as_ref() != Some(&fresh) {
        std::fs::write(path, fresh)?;
        bail!("{BUNDLE} was out of date and has been rebuilt: commit it");
    }
    Ok(())
}
