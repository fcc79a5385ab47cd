//! Builds a crate into a WebAssembly module with its JavaScript bindings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;

use crate::project::{Project, Run};
use crate::setup::{self, WASM_TARGET};
use crate::stamp::Step;

pub struct Module<'a> {
    /// The stem of the files written.
    pub name: &'a str,
    /// A package whose library is a `cdylib`.
    pub package: &'a str,
    /// The only features that are on.
    pub features: &'a [&'a str],
    /// The cargo profile: `wasm`, or `wasm-small`.
    pub profile: &'a str,
    /// Options for wasm-opt, such as `-Oz`. With none, it is not run.
    pub wasm_opt: &'a [&'a str],
    /// Whether the bindings can start a fresh instance after a trap.
    pub resettable: bool,
}

impl Module<'_> {
    /// Gives the folder, target/modules/NAME, that holds `NAME.js`, `NAME.d.ts` and `NAME_bg.wasm`.
    pub fn build(&self, project: &Project) -> Result<PathBuf> {
        self.bind(project, &self.compile(project, &mut setup::wasm_cargo(project)?)?)
    }

    pub fn bind(&self, project: &Project, compiled: &Path) -> Result<PathBuf> {
        let folder = project.path("target/modules").join(self.name);
        let wasm_opt = if project.quick { &[] } else { self.wasm_opt };
        let step = Step {
            title: &format!("Binding the {} module", self.name),
            inputs: &[compiled],
            settings: &format!("{wasm_opt:?} {}", self.resettable),
            output: &folder,
        };
        step.run(project, || {
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            Bindgen::new()
                .input_path(compiled)
                .out_name(self.name)
                .web(true)?
                .typescript(true)
                .omit_default_module_path(true)
                .reset_state_function(self.resettable)
                // wasm-opt may sort by the names, and then drops them itself.
                .remove_name_section(!project.quick && wasm_opt.is_empty())
                .remove_producers_section(true)
                .generate(&folder)?;
            optimise(project, &folder.join(format!("{}_bg.wasm", self.name)), wasm_opt)
        })?;
        Ok(folder)
    }

    pub fn compile(&self, project: &Project, cargo: &mut Command) -> Result<PathBuf> {
        let (profile, folder) =
            if project.quick { ("dev", "debug") } else { (self.profile, self.profile) };
        cargo
            .args(["build", "--lib", "--target", WASM_TARGET, "--profile", profile])
            .args(["--package", self.package, "--no-default-features"])
            .args(["--features", &self.features.join(",")])
            .run()?;
        let stem = self.package.replace('-', "_");
        Ok(project.path(format!("target/{WASM_TARGET}/{folder}/{stem}.wasm")))
    }
}

fn optimise(project: &Project, module: &Path, options: &[&str]) -> Result<()> {
    if options.is_empty() {
        return Ok(());
    }
    // A native wasm-opt is several times quicker than the one npm provides.
    let mut wasm_opt = match which::which("wasm-opt") {
        Ok(native) => project.command(native),
        Err(_) => project.npm_tool("wasm-opt")?,
    };
    let features = ["--enable-bulk-memory", "--enable-nontrapping-float-to-int", "--enable-simd"];
    wasm_opt.args(features).args(options).arg(module).arg("--output").arg(module).run()
}
