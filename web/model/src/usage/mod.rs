//! The files with which an application shows and checks a form for one schema.

mod inputs;
mod markup;

use docschema_core::set::{Catalog, OPTIONS};
use docschema_core::typescript::{ModuleOptions, ValidatorModule, module_name};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::analysis::Question;
use inputs::Inputs;

const FOLDER: &str = "generated";

/// For the current version of a schema in the open bucket.
#[derive(Serialize, Deserialize)]
pub struct WriteUsage {
    pub bucket: String,
    pub name: String,
    /// The language of the messages.
    pub locale: String,
}

impl Question for WriteUsage {
    type Answer = Result<Usage, String>;
    const NAME: &str = "usage";
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Writes `validator` and `types`.
    pub command: String,
    pub validator: File,
    pub types: File,
    /// A page, and its script.
    pub plain: [File; 2],
    pub react: File,
    /// The fields for which the form has no input.
    pub left_out: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub text: String,
}

impl WriteUsage {
    pub fn answer(&self, catalog: &Catalog) -> Result<Usage, String> {
        let Self { bucket, name, locale } = self;
        let release = catalog.release(name, None).map_err(|error| error.to_string())?;
        let stem = module_name("", name);
        let options = ModuleOptions { form: true, locale, formats: OPTIONS.formats };
        let module = ValidatorModule::new(&stem, &release.schema(), options);
        let ValidatorModule { script, declarations } = module.map_err(|error| error.to_string())?;

        let Inputs { list, left_out, .. } = Inputs::new(release, catalog.settings());
        let (fields, path) = (markup::fields(&list), Value::from(format!("./{FOLDER}/{stem}.js")));
        let language = if locale == "en" { String::new() } else { format!(" --locale {locale}") };
        let file = |name: &str, text| File { name: name.to_owned(), text };
        Ok(Usage {
            command: format!(
                "docschema compile --bucket={} --out {FOLDER} --form{language} {}{}",
                shell_word(bucket),
                if name.starts_with('-') { "-- " } else { "" },
                shell_word(&format!("{name}@{}", release.version)),
            ),
            validator: file(&format!("{stem}.js"), script),
            types: file(&format!("{stem}.d.ts"), declarations),
            plain: [
                file("index.html", filled(include_str!("index.html.txt"), &path, &fields)),
                file("main.ts", filled(include_str!("main.ts.txt"), &path, &fields)),
            ],
            react: file("Form.tsx", filled(include_str!("Form.tsx.txt"), &path, &fields)),
            left_out: left_out.into_iter().collect(),
        })
    }
}

/// Line by line, so that a user's text is never taken for a placeholder.
fn filled(template: &str, path: &Value, fields: &[String]) -> String {
    let line = |line: &str| match line.strip_suffix("FIELDS") {
        Some(indent) => fields.iter().map(|field| [indent, field, "\n"].concat()).collect(),
        None => line.replace("PATH", &path.to_string()) + "\n",
    };
    template.lines().map(line).collect()
}

fn shell_word(text: &str) -> String {
    match text.chars().all(|it| it.is_ascii_alphanumeric() || "-_.@/".contains(it)) {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
