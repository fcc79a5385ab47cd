//! Builds what users install.

mod archive;
mod platform;
mod wheel;

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::Compression;

use crate::project::{Project, Run, progress};
use archive::Entry;

pub const FOLDER: &str = "target/dist";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Builds everything into `folder`.
pub fn build(project: &Project, folder: &str) -> Result<PathBuf> {
    let (program, validator) = (with_editor(project)?, crate::npm::pack(project)?);
    let folder = project.cleared(folder)?;
    package(project, &program, &folder)?;
    fs::copy(program, folder.join(program_name()))?;
    fs::copy(validator, folder.join("docschema.tgz"))?;
    Ok(folder)
}

/// Writes the archive, the npm package and the wheel that hold `program`.
pub fn package(project: &Project, program: &Path, folder: &Path) -> Result<()> {
    progress(&format!("Packaging the program into {}", folder.display()));
    let (platform, name) = (platform::name()?, program_name());
    let read = |path: &Path| fs::read(path).with_context(|| path.display().to_string());
    let program = read(program)?;
    let licence = read(&project.path("LICENSE"))?;
    let readme = read(&project.path("packaging/README.md"))?;
    let level = if project.quick { Compression::fast() } else { Compression::best() };
    fs::create_dir_all(folder)?;

    let entries = [
        Entry::executable(&name, &program),
        Entry::file("LICENSE", &licence),
        Entry::file("README.md", &readme),
    ];
    if cfg!(windows) {
        archive::write_zip(&folder.join(format!("docschema-{platform}.zip")), &entries, level)?;
    } else {
        archive::write_tar(&folder.join(format!("docschema-{platform}.tar.gz")), &entries, level)?;
    }

    let manifest = fs::read_to_string(project.path("packaging/npm/package.json"))?;
    let manifest = manifest.replace("0.0.0", VERSION);
    let options = ["packaging/npm/launcher.ts", "--format=esm", "--target=node20"];
    let launcher = project.npm_tool("esbuild")?.args(options).read()?;
    let entries = [
        Entry::file("package/package.json", manifest.as_bytes()),
        Entry::executable("package/launcher.js", launcher.as_bytes()),
        Entry::executable(&format!("package/programs/{platform}/{name}"), &program),
        Entry::file("package/LICENSE", &licence),
        Entry::file("package/README.md", &readme),
    ];
    archive::write_tar(&folder.join(format!("docschema-cli-{platform}.tgz")), &entries, level)?;

    wheel::Wheel { program: &program, licence: &licence, readme: &readme }.write(folder, level)
}

fn program_name() -> String {
    format!("docschema{EXE_SUFFIX}")
}

/// Builds the editor, and the program that serves it.
pub fn with_editor(project: &Project) -> Result<PathBuf> {
    crate::editor::build(project)?;
    program(project)
}

/// Builds the `docschema` program, with the editor as it was last built.
pub fn program(project: &Project) -> Result<PathBuf> {
    progress("Building docschema");
    let (options, folder): (&[&str], _) = if project.quick {
        // With the features that the tests turn on, so that the two share one build.
        (&["--workspace", "--bin", "docschema", "--examples"], "debug")
    } else {
        (&["--release"], "release")
    };
    let mut cargo = project.cargo();
    if cfg!(target_os = "macos") {
        // Otherwise the C libraries would need the macOS that they were built on.
        cargo.env("MACOSX_DEPLOYMENT_TARGET", format!("{}.0", platform::OLDEST_MACOS));
    }
    cargo.arg("build").args(options).run()?;
    Ok(project.path("target").join(folder).join(program_name()))
}
