//! The checkout, and running programs in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::setup;

pub struct Project {
    root: PathBuf,
    /// Whether the code is left unoptimised.
    pub quick: bool,
}

impl Project {
    pub fn locate(quick: bool) -> Result<Self> {
        let xtask = std::env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
        let root = Path::new(&xtask).parent().context("xtask has no parent folder")?;
        Ok(Self { root: root.to_owned(), quick })
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// The path of a folder that is about to be written anew, and now does not exist.
    pub fn cleared(&self, relative: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = self.path(relative);
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        Ok(folder)
    }

    /// A command that runs at the top of the checkout.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env("CARGO_TARGET_DIR", self.path("target"));
        // Build scripts watch the variables that `cargo run` sets for xtask, so passing them on
        // would rebuild dependencies after every plain `cargo build`.
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
                command.env_remove(name);
            }
        }
        command
    }

    pub fn cargo(&self) -> Command {
        self.command("cargo")
    }

    /// Node, with the project's npm packages installed.
    pub fn node(&self) -> Result<Command> {
        setup::npm_packages(self, "")?;
        Ok(self.command(setup::required("node", setup::NODE_ADVICE)?))
    }

    /// npm, in a folder of the checkout.
    pub fn npm(&self, folder: &str) -> Result<Command> {
        let mut npm = self.command(setup::required("npm", setup::NODE_ADVICE)?);
        npm.current_dir(self.path(folder));
        Ok(npm)
    }

    /// A program that one of the project's npm packages provides.
    pub fn npm_tool(&self, name: &str) -> Result<Command> {
        setup::npm_packages(self, "")?;
        let program = which::which_in(name, Some(self.path("node_modules/.bin")), &self.root);
        Ok(self.command(program.with_context(|| format!("node_modules has no {name}"))?))
    }

    /// Every file at or under `path`, in a stable order.
    pub fn files(&self, path: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        let entries = walkdir::WalkDir::new(self.path(path)).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != "node_modules") {
            let entry = entry?;
            if entry.file_type().is_file() {
                files.push(entry.into_path());
            }
        }
        Ok(files)
    }
}

pub trait Run {
    /// Runs to the end with its output shown, and fails if the program does.
    fn run(&mut self) -> Result<()>;
    /// The trimmed standard output of a successful run.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start {}", shown(self)))?;
        ensure!(status.success(), "{} failed ({status})", shown(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.output().with_context(|| format!("cannot start {}", shown(self)))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} failed: {complaint}", shown(self));
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

fn shown(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    format!("`{}`", words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" "))
}

pub fn progress(message: &str) {
    eprintln!("==> {message}");
}
