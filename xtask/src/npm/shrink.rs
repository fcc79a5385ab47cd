//! Leaves out of the default browser module what the compiler cannot know to be unused.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use walrus::FunctionKind;
use walrus::ir::{Instr, InstrSeq, VisitorMut, dfs_pre_order_mut};

use crate::project::{Project, Run};
use crate::setup::{self, WASM_TARGET};
use crate::stamp::Step;
use crate::wasm::Module;

/// Set when cargo starts xtask in place of rustc.
pub const AS_COMPILER: &str = "DOCSCHEMA_XTASK_AS_COMPILER";

/// `jsonschema` turns on every feature of these, and cargo has no way to turn one off again.
const TRIMMED_CRATES: [&str; 4] = ["hashbrown", "regex", "regex_automata", "regex_syntax"];
/// By prefix. They add speed, or Unicode properties that JavaScript's patterns do not have.
const UNWANTED_FEATURES: [&str; 6] =
    ["dfa-", "inline-more", "nfa-backtrack", "perf", "unicode-age", "unicode-segment"];

/// How the names of functions that are never called start and end. Method tables keep them linked.
const UNCALLED: [(&str, &str); 7] = [
    // The output formats of the specification, where issues are made from plain errors.
    ("<jsonschema::", ">::evaluate"),
    ("<jsonschema::", ">::evaluate_units"),
    ("<jsonschema::", ">::evaluate_with_location"),
    // Content is never asserted.
    ("jsonschema::content_encoding::from_", ""),
    ("jsonschema::content_encoding::is_", ""),
    // Only the messages of panics show these.
    ("<regex_", DEBUG),
    ("<&regex_", DEBUG),
];
const DEBUG: &str = " as core::fmt::Debug>::fmt";
/// The compiler merges equal functions under one of their names. Only tiny ones are equal by chance.
const LEAST_INSTRUCTIONS: u64 = 16;

pub fn build(project: &Project, module: &Module<'_>) -> Result<PathBuf> {
    // The second flag only makes cargo rebuild when the list changes.
    let metadata = format!("-Cmetadata={}", UNWANTED_FEATURES.concat());
    let flags = ["-Csymbol-mangling-version=v0", &metadata];
    let mut cargo = setup::wasm_cargo(project)?;
    cargo.env("RUSTC_WRAPPER", env::current_exe()?).env(AS_COMPILER, "1");
    cargo.args(["--config", &format!("target.{WASM_TARGET}.rustflags={flags:?}")]);
    let compiled = module.compile(project, &mut cargo)?;

    let output = compiled.with_file_name(format!("{}.wasm", module.name));
    let title = format!("Shrinking the {} module", module.name);
    let inputs = [compiled.as_path(), Path::new(file!())];
    let step = Step { title: &title, inputs: &inputs, settings: "", output: &output };
    step.run(project, || cut(&compiled, &output))?;
    module.bind(project, &output)
}

/// Runs the compiler that cargo asked for, without the unwanted features.
pub fn compile() -> Result<()> {
    let mut words: Vec<OsString> = env::args_os().skip(1).collect();
    let name = words.iter().skip_while(|word| *word != "--crate-name").nth(1);
    if name.is_some_and(|name| TRIMMED_CRATES.iter().any(|trimmed| name == trimmed)) {
        while let Some(at) = words.iter().position(is_unwanted) {
            words.drain(at - 1..=at);
        }
    }
    let (rustc, arguments) = words.split_first().context("cargo named no compiler")?;
    Command::new(rustc).args(arguments).run()
}

/// Whether `word` is the value in `--cfg feature="NAME"`, for an unwanted name.
fn is_unwanted(word: &OsString) -> bool {
    let feature = word.to_str().and_then(|word| word.strip_prefix("feature=\""));
    feature.is_some_and(|name| UNWANTED_FEATURES.iter().any(|prefix| name.starts_with(prefix)))
}

/// Makes traps of uncalled functions and of panics. wasm-opt then drops what only they led to.
fn cut(input: &Path, output: &Path) -> Result<()> {
    let mut module = walrus::Module::from_file(input)?;
    for function in module.funcs.iter_mut() {
        let FunctionKind::Local(code) = &mut function.kind else { continue };
        let name = function.name.as_deref().unwrap_or_default();
        let name = format!("{:#}", rustc_demangle::demangle(name));
        if code.size() >= LEAST_INSTRUCTIONS
            && UNCALLED.iter().any(|(start, end)| name.starts_with(start) && name.ends_with(end))
        {
            let mut body = code.builder_mut().func_body();
            body.instrs_mut().clear();
            body.unreachable();
        }
        let entry = code.entry_block();
        dfs_pre_order_mut(&mut TrapAtOnce, code, entry);
    }
    module.emit_wasm_file(output)
}

/// Removes the straight run of code before each trap, which words a panic that nobody will read.
/// Its effects do not matter, as the package discards an instance that has trapped.
struct TrapAtOnce;

impl VisitorMut for TrapAtOnce {
    fn start_instr_seq_mut(&mut self, sequence: &mut InstrSeq) {
        use Instr::{Block, Br, BrIf, BrTable, IfElse, Loop, Return};
        let Some(trap) = sequence.iter().position(|(step, _)| step.is_unreachable()) else {
            return;
        };
        let last_jump = sequence[..trap].iter().rposition(|(step, _)| {
            matches!(
                step,
                Block(_) | Loop(_) | IfElse(_) | Br(_) | BrIf(_) | BrTable(_) | Return(_)
            )
        });
        sequence.drain(last_jump.map_or(0, |at| at + 1)..trap);
    }
}
