//! Other programs that benchmarks are run beside.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

use anyhow::Result;

use crate::project::{Project, Run};
use crate::setup;

const GENSON: &str = "genson==1.4.0";
const GENSON_RS: &str = "genson-rs@0.2.0";

/// A Python that has genson.
pub fn python_with_genson(project: &Project) -> Result<PathBuf> {
    setup::python_with(project, "genson", GENSON)
}

pub fn genson_rs(project: &Project) -> Result<PathBuf> {
    let folder = project.path("target/tools/genson-rs");
    project.cargo().args(["install", "--locked", GENSON_RS, "--root"]).arg(&folder).run()?;
    Ok(folder.join(format!("bin/genson-rs{EXE_SUFFIX}")))
}
