//! Builds what users install.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::project::{Project, Run, progress};

pub fn run(project: &Project) -> Result<()> {
    let folder = project.cleared("target/dist")?;
    fs::create_dir_all(&folder)?;
    fs::copy(with_editor(project)?, folder.join(format!("docschema{EXE_SUFFIX}")))?;
    fs::copy(crate::npm::pack(project)?, folder.join("docschema.tgz"))?;
    progress(&format!("Built into {}", folder.display()));
    Ok(())
}

/// Builds the editor, and the program that serves it.
pub fn with_editor(project: &Project) -> Result<PathBuf> {
    crate::editor::build(project)?;
    program(project)
}

/// Builds the `docschema` program, with the editor as it was last built.
pub fn program(project: &Project) -> Result<PathBuf> {
    progress("Building docschema");
    let (profile, folder) = if project.quick { ("dev", "debug") } else { ("release", "release") };
    project.cargo().args(["build", "--profile", profile]).run()?;
    Ok(project.path(format!("target/{folder}/docschema{EXE_SUFFIX}")))
}
