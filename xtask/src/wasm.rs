//! Builds a crate into a WebAssembly module with its JavaScript bindings.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, slice};

use anyhow::{Result, anyhow};
use rayon::prelude::*;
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
    /// Whether even a quick build is the one that users get.
    pub is_always_optimised: bool,
    /// Options for wasm-opt, such as `-Oz`. With none, it is not run.
    pub wasm_opt: &'a [&'a str],
    /// Whether the bindings can start a fresh instance after a trap.
    pub resettable: bool,
    /// Whether its `#[wasm_split]` functions become further `.wasm` files, to be loaded on demand.
    pub split: bool,
}

impl Module<'_> {
    /// Gives the folder, target/modules/NAME, that holds `NAME.js`, `NAME.d.ts` and `NAME_bg.wasm`.
    pub fn build(&self, project: &Project) -> Result<PathBuf> {
        self.bind(project, &self.compile(project)?)
    }

    /// Gives the module of a crate that has plain exports, and so needs no bindings.
    pub fn build_unbound(&self, project: &Project) -> Result<PathBuf> {
        let compiled = self.compile(project)?;
        let output = project.path(format!("target/modules/{}.wasm", self.name));
        let (title, settings) =
            (&format!("Optimising the {} module", self.name), &format!("{:?}", self.wasm_opt));
        Step { title, inputs: &[&compiled], settings, output: &output }.run(project, || {
            fs::create_dir_all(project.path("target/modules"))?;
            fs::copy(&compiled, &output)?;
            optimise(project, slice::from_ref(&output), self.wasm_opt)
        })?;
        Ok(output)
    }

    fn is_quick(&self, project: &Project) -> bool {
        project.quick && !self.is_always_optimised
    }

    fn bind(&self, project: &Project, compiled: &Path) -> Result<PathBuf> {
        let folder = project.path("target/modules").join(self.name);
        let wasm_opt = if self.is_quick(project) { &[] } else { self.wasm_opt };
        let step = Step {
            title: &format!("Binding the {} module", self.name),
            inputs: &[compiled],
            settings: &format!("{wasm_opt:?} {}", self.resettable),
            output: &folder,
        };
        step.run(project, || {
            project.cleared(&folder)?;
            let main = if self.split {
                self.split_off_parts(compiled, &folder)?
            } else {
                compiled.to_owned()
            };
            Bindgen::new()
                .input_path(&main)
                .keep_lld_exports(self.split)
                .out_name(self.name)
                .web(true)?
                .typescript(true)
                .omit_default_module_path(true)
                .reset_state_function(self.resettable)
                // wasm-opt may sort by the names, and then drops them itself.
                .remove_name_section(!self.is_quick(project) && wasm_opt.is_empty())
                .remove_producers_section(true)
                .generate(&folder)?;
            optimise(project, &modules_in(project, &folder)?, wasm_opt)
        })?;
        Ok(folder)
    }

    /// Writes the parts and their loader into `folder`, and gives what is left of the module.
    fn split_off_parts(&self, compiled: &Path, folder: &Path) -> Result<PathBuf> {
        let (input, main) = (fs::read(compiled)?, compiled.with_extension("main.wasm"));
        let bindings = format!("./{}.js", self.name);
        let mut options = wasm_split_cli_support::Options::new(&input);
        (options.output_dir, options.main_out_path, options.main_module) =
            (folder, &main, &bindings);
        wasm_split_cli_support::transform(options).map_err(|error| anyhow!("{error:#}"))?;
        Ok(main)
    }

    fn compile(&self, project: &Project) -> Result<PathBuf> {
        let (profile, folder) =
            if self.is_quick(project) { ("dev", "debug") } else { (self.profile, self.profile) };
        setup::wasm_cargo(project)?
            .args(["build", "--lib", "--target", WASM_TARGET, "--profile", profile])
            .args(["--package", self.package, "--no-default-features"])
            .args(["--features", &self.features.join(",")])
            .run()?;
        let stem = self.package.replace('-', "_");
        Ok(project.path(format!("target/{WASM_TARGET}/{folder}/{stem}.wasm")))
    }
}

pub fn modules_in(project: &Project, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = project.files(folder)?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "wasm"));
    Ok(files)
}

/// On every core, as a split module has over a hundred parts and wasm-opt is slow to start.
fn optimise(project: &Project, modules: &[PathBuf], options: &[&str]) -> Result<()> {
    if options.is_empty() {
        return Ok(());
    }
    let runs = modules.iter().map(|module| wasm_opt(project, module, options));
    runs.collect::<Result<Vec<_>>>()?.par_iter_mut().try_for_each(|run| run.read().map(drop))
}

fn wasm_opt(project: &Project, module: &Path, options: &[&str]) -> Result<Command> {
    // A native wasm-opt is several times quicker than the one npm provides.
    let mut wasm_opt = match which::which("wasm-opt") {
        Ok(native) => project.command(native),
        Err(_) => project.npm_tool("wasm-opt")?,
    };
    let features = [
        "--enable-bulk-memory",
        "--enable-nontrapping-float-to-int",
        "--enable-simd",
        "--enable-reference-types",
    ];
    wasm_opt.args(features).args(options).arg(module).arg("--output").arg(module);
    Ok(wasm_opt)
}
