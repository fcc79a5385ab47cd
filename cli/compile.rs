//! `docschema compile`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use docschema_core::schema::{Origin, Schema};
use docschema_core::typescript::{GENERATED_MARK, ModuleOptions, ValidatorModule, module_name};
use serde_json::json;

use crate::files::{self, Reading};
use crate::output::{Output, Status};
use crate::project::Project;
use crate::target::Target;

/// A bundler or TypeScript takes `NAME.js` for a file with one of these, or the other way round.
const SOURCE_EXTENSIONS: [&str; 5] = ["ts", "tsx", "mts", "jsx", "mjs"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Schema files, each perhaps with #POINTER; or NAME or NAME@VERSION in a project or a bucket
    /// [default: all of the project's]
    #[arg(value_name = "SCHEMA")]
    schemas: Vec<PathBuf>,
    /// The folder that gets NAME.js and NAME.d.ts for each
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    /// Read values as the fields of a form
    #[arg(long)]
    form: bool,
    /// The language of the messages: de, es, fr, ja or pt. Any other gets English
    #[arg(long, value_name = "LANGUAGE", default_value = "en")]
    locale: String,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    target: Target,
}

/// Nothing is written unless every schema compiles.
pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { schemas, out, form, locale, reading, target } = arguments;
    let options = ModuleOptions { form, locale: &locale, formats: reading.options().formats };
    let (mut names, mut written) = (Vec::<String>::new(), Vec::new());
    for (label, name, schema) in named_schemas(&schemas, &reading, &target).await? {
        let is_taken = names.iter().any(|other| other.eq_ignore_ascii_case(&name));
        ensure!(
            !is_taken,
            "{label}: another schema is also named {name}; compile them into separate folders"
        );
        for source in SOURCE_EXTENSIONS.map(|extension| out.join(format!("{name}.{extension}"))) {
            ensure!(
                !source.is_file(),
                "an import could not tell {name}.js from {}; compile into another folder",
                source.display()
            );
        }
        let module = ValidatorModule::new(&name, &schema, options);
        let module = module.map_err(|error| files::blame(&schema, error))?;
        reading.warnings(&schema).iter().for_each(|warning| eprintln!("{warning}"));
        written.push((out.join(format!("{name}.js")), module.script));
        written.push((out.join(format!("{name}.d.ts")), module.declarations));
        names.push(name);
    }
    for (path, _) in &written {
        let is_ours =
            std::fs::read(path).ok().is_none_or(|it| it.starts_with(GENERATED_MARK.as_bytes()));
        ensure!(
            is_ours,
            "{} was not written by docschema compile, and would be lost",
            path.display()
        );
    }
    std::fs::create_dir_all(&out).with_context(|| files::label(&out))?;
    for (path, text) in &written {
        std::fs::write(path, text).with_context(|| files::label(path))?;
    }
    let modules: Vec<_> = written.iter().step_by(2).map(|(path, _)| files::label(path)).collect();
    output.print(&json!({"modules": modules}), || {
        modules.iter().map(|it| format!("Wrote {it}")).collect()
    })?;
    Ok(Status::Fine)
}

/// Each with what the user knows it by, and the name of its module.
async fn named_schemas(
    arguments: &[PathBuf],
    reading: &Reading,
    target: &Target,
) -> Result<Vec<(String, String, Schema)>> {
    let mut all = Vec::new();
    if arguments.is_empty() {
        let project = Project::find()?.context("name a schema, or run this in a project")?;
        for (name, schema) in project.schemas(target.bucket.as_deref())? {
            let file = schema.origins().first().map(Origin::name).unwrap_or_default();
            all.push((file, module_name("", &name), schema));
        }
        ensure!(!all.is_empty(), "the project has no schema yet");
    }
    for argument in arguments {
        let (path, fragment) = files::split(argument);
        ensure!(
            path != "-",
            "a module takes its name from its file, so standard input cannot be compiled"
        );
        let (name, schema) = match target.named_schema(argument).await? {
            Some((name, schema)) => (module_name("", &name), schema),
            None => (module_name(&path.to_string_lossy(), fragment), reading.schema(argument)?),
        };
        all.push((files::label(argument), name, schema));
    }
    Ok(all)
}
