//! Says where the editor's files are. In a checkout `cargo xtask` builds them; under
//! `cargo install --git` nothing else could, so this script does.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

/// Cargo leaves this file in the git checkouts that it makes itself.
const FETCHED_BY_CARGO: &str = ".cargo-ok";
/// By prefix. They describe the program's build, and would mislead the editor's.
const OWN_VARIABLES: [&str; 4] = ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_ENCODED_", "RUSTC"];

fn main() -> Result<()> {
    let mut root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    root.pop();
    if !root.join("xtask").exists() {
        // A packaged crate has none of the editor's sources, and must not write beside itself.
        root = env::var("OUT_DIR")?.into();
    } else if root.join(FETCHED_BY_CARGO).exists() {
        root = copied(&root)?;
        build_editor(&root)?;
    }
    let site = root.join("target/web");
    // Cargo reruns a script on every build while a path it watches is missing.
    fs::create_dir_all(&site)?;
    println!("cargo::rustc-env=DOCSCHEMA_EDITOR={}", site.display());
    println!("cargo::rerun-if-changed=build.rs");
    // A debug build reads the files from disk as it runs.
    if env::var("PROFILE")? == "release" {
        println!("cargo::rerun-if-changed={}", site.display());
        if !site.join("index.html").exists() {
            println!("cargo::warning=this build has no editor; run `cargo xtask editor` first");
        }
    }
    Ok(())
}

/// The editor's build leaves gigabytes beside its sources, and cargo never cleans its checkouts.
fn copied(root: &Path) -> Result<PathBuf> {
    let copy = Path::new(&env::var("OUT_DIR")?).join("source");
    for entry in WalkDir::new(root).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry?;
        let to = copy.join(entry.path().strip_prefix(root)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(to)?;
        } else {
            fs::copy(entry.path(), to)?;
        }
    }
    Ok(copy)
}

fn build_editor(root: &Path) -> Result<()> {
    let mut cargo = Command::new(env::var("CARGO")?);
    for (name, _) in env::vars_os() {
        if OWN_VARIABLES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo.args(["xtask", "editor"]).current_dir(root).env("CARGO_TARGET_DIR", root.join("target"));
    // Cargo reads this script's own output as instructions.
    let status = cargo.stdout(std::io::stderr()).status().context("cannot start cargo")?;
    ensure!(status.success(), "the editor could not be built; the cause is above");
    Ok(())
}
