//! Finds or installs the tools that tasks need.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::project::{Project, Run, progress};
use crate::stamp::Step;

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
pub const NODE_ADVICE: &str = "install Node.js 20.19 or later, which includes npm";

const CONDA_RUST: [&str; 2] = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"];
const BROWSERS: [&str; 6] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
];

pub fn required(program: &str, advice: &str) -> Result<PathBuf> {
    which::which(program).ok().with_context(|| format!("{program} is not on PATH: {advice}"))
}

/// Installs the packages that a folder's lock file names.
pub fn npm_packages(project: &Project, folder: &str) -> Result<()> {
    let lock = Path::new(folder).join("package-lock.json");
    let step = Step {
        title: &format!("Installing {}", lock.display()),
        inputs: &[&lock],
        settings: "",
        output: &lock.with_file_name("node_modules"),
    };
    step.run(project, || project.npm(folder)?.args(["ci", "--no-audit", "--no-fund"]).run())
}

/// A cargo that can build for WebAssembly.
pub fn wasm_cargo(project: &Project) -> Result<Command> {
    let arguments = ["--print", "target-libdir", "--target", WASM_TARGET];
    if Path::new(&project.command("rustc").args(arguments).read()?).exists() {
        return Ok(project.cargo());
    }
    if !conda_folder(project, "rust").exists() {
        progress("Adding Rust's WebAssembly target");
        match project.command("rustup").args(["target", "add", WASM_TARGET]).run() {
            Ok(()) => return Ok(project.cargo()),
            Err(error) => eprintln!("{error:#}; trying conda-forge"),
        }
    }
    let programs = conda_packages(project, "rust", &CONDA_RUST)
        .with_context(|| format!("cannot get the {WASM_TARGET} target by rustup or conda-forge"))?;
    let mut cargo = project.command(programs.join("cargo"));
    let path = env::var_os("PATH").unwrap_or_default();
    cargo.env("PATH", env::join_paths([programs].into_iter().chain(env::split_paths(&path)))?);
    Ok(cargo)
}

/// Installs conda-forge packages under target/ and gives the folder of their programs.
pub fn conda_packages(project: &Project, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = conda_folder(project, name);
    let title = format!("Installing {name} from conda-forge");
    let step = Step { title: &title, inputs: &[], settings: &packages.join(" "), output: &folder };
    step.run(project, || {
        let micromamba = required("micromamba", &format!("install it, or install {name}"))?;
        let options = ["create", "--yes", "--override-channels", "--channel", "conda-forge"];
        project.command(micromamba).args(options).arg("--prefix").arg(&folder).args(packages).run()
    })?;
    Ok(folder.join("bin"))
}

fn conda_folder(project: &Project, name: &str) -> PathBuf {
    project.path("target/tools").join(name)
}

/// The Python of a virtual environment under target/ that has one package from PyPI.
pub fn python_with(project: &Project, name: &str, requirement: &str) -> Result<PathBuf> {
    let folder = project.path("target/tools").join(name);
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let title = &format!("Installing {name}");
    Step { title, inputs: &[], settings: requirement, output: &folder }.run(project, || {
        let system = required("python3", "install Python 3")?;
        project.command(system).args(["-m", "venv"]).arg(&folder).run()?;
        project.command(&python).args(["-m", "pip", "install", "--quiet", requirement]).run()
    })?;
    Ok(python)
}

/// Chromium or Chrome, for tests and benchmarks.
pub fn browser(project: &Project) -> Result<PathBuf> {
    if let Some(chosen) = env::var_os("CHROMIUM") {
        return which::which(&chosen)
            .with_context(|| format!("CHROMIUM names {}, which is no program", chosen.display()));
    }
    let installed = || BROWSERS.iter().find_map(|name| which::which(name).ok());
    if let Some(browser) = installed() {
        return Ok(browser);
    }
    if !can_use_apt(project) {
        bail!("browser tests need Chromium or Chrome: install one, or set CHROMIUM to its path");
    }
    progress("Installing Chromium");
    apt_packages(project, &["chromium", "fonts-dejavu-core"])?;
    installed().context("Chromium was installed but is not on PATH: set CHROMIUM to its path")
}

/// Firefox, if it is there or can be installed. The test that needs it is skipped otherwise.
pub fn firefox(project: &Project) -> Option<PathBuf> {
    let installed = || ["firefox-esr", "firefox"].iter().find_map(|name| which::which(name).ok());
    let found = env::var_os("FIREFOX").map(PathBuf::from).or_else(installed);
    if found.is_some() || !can_use_apt(project) {
        return found;
    }
    progress("Installing Firefox");
    apt_packages(project, &["firefox-esr"]).inspect_err(|error| eprintln!("{error:#}")).ok()?;
    installed()
}

fn can_use_apt(project: &Project) -> bool {
    let is_root = project.command("id").arg("-u").read().is_ok_and(|id| id == "0");
    is_root && which::which("apt-get").is_ok()
}

fn apt_packages(project: &Project, packages: &[&str]) -> Result<()> {
    project.command("apt-get").arg("update").run()?;
    project
        .command("apt-get")
        .args(["install", "--yes", "--no-install-recommends"])
        .args(packages)
        .env("DEBIAN_FRONTEND", "noninteractive")
        .run()
}
