//! Builds what users install.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::project::{Project, Run, progress};

pub fn run(project: &Project) -> Result<()> {
    let folder = project.path("target/dist");
    crate::editor::build(project)?;
    // Cargo's `dist` profile writes the program straight into that folder.
    program(project, "dist")?;
    fs::create_dir_all(&folder)?;
    fs::copy(crate::npm::pack(project)?, folder.join("docschema.tgz"))?;
    progress(&format!("Built into {}", folder.display()));
    Ok(())
}

/// Builds the `docschema` program under a cargo profile, with the editor as it was last built.
pub fn program(project: &Project, profile: &str) -> Result<PathBuf> {
    progress("Building docschema");
    project.cargo().args(["build", "--profile", profile]).run()?;
    let folder = if profile == "dev" { "debug" } else { profile };
    Ok(project.path(format!("target/{folder}/docschema{EXE_SUFFIX}")))
}
