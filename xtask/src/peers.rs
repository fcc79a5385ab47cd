//! Other programs that benchmarks are run beside.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

use anyhow::Result;

use crate::project::{Project, Run};
use crate::setup;
use crate::stamp::Step;

const GENSON: &str = "genson==1.4.0";
const GENSON_RS: &str = "genson-rs@0.2.0";

/// A Python that has genson.
pub fn python_with_genson(project: &Project) -> Result<PathBuf> {
    let folder = project.path("target/tools/genson");
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let step = Step { title: "Installing genson", inputs: &[], settings: GENSON, output: &folder };
    step.run(project, || {
        let system = setup::required("python3", "install Python 3")?;
        project.command(system).args(["-m", "venv"]).arg(&folder).run()?;
        project.command(&python).args(["-m", "pip", "install", "--quiet", GENSON]).run()
    })?;
    Ok(python)
}

pub fn genson_rs(project: &Project) -> Result<PathBuf> {
    let folder = project.path("target/tools/genson-rs");
    project.cargo().args(["install", "--locked", GENSON_RS, "--root"]).arg(&folder).run()?;
    Ok(folder.join(format!("bin/genson-rs{EXE_SUFFIX}")))
}
