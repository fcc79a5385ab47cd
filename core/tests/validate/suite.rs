//! The JSON Schema test suite.

use std::path::Path;
use std::sync::Arc;

use docschema_core::schema::file::{Files, LookupError, SchemaFile};
use docschema_core::schema::{Dialect, Options, Resources, Schema};
use docschema_core::validate::Validator;
use serde_json::Value;

use crate::{entries_of, outside_data, read_json};

const DRAFTS: [(&str, Dialect); 5] = [
    ("draft4", Dialect::Draft4),
    ("draft6", Dialect::Draft6),
    ("draft7", Dialect::Draft7),
    ("draft2019-09", Dialect::Draft201909),
    ("draft2020-12", Dialect::Draft202012),
];

fn remotes(folder: &Path, uri: &str) -> Vec<(String, Value)> {
    let named = |path: &Path| {
        let uri = format!("{uri}/{}", path.file_name().unwrap().display());
        if path.is_dir() { remotes(path, &uri) } else { vec![(uri, read_json(path))] }
    };
    entries_of(folder).iter().flat_map(|path| named(path)).collect()
}

/// Runs the files that `pick` names in each draft's `folder`, and returns how many tests they hold.
fn run(suite: &Path, folder: &str, formats: bool, pick: impl Fn(&str) -> bool) -> usize {
    let resources = Resources::from_iter(remotes(&suite.join("remotes"), "http://localhost:1234"));
    let (mut count, mut failures) = (0, Vec::new());
    for (draft, dialect) in DRAFTS {
        let files = entries_of(&suite.join("tests").join(draft).join(folder));
        for file in files.iter().filter(|file| file.is_file()) {
            let name = file.file_stem().unwrap().to_str().unwrap();
            for group in read_json(file).as_array().unwrap().iter().filter(|_| pick(name)) {
                let schema = Schema::new(group["schema"].clone()).with_resources(resources.clone());
                let options = Options { formats, dialect, ..Options::default() };
                let place = format!("{draft}/{name}: {}", group["description"]);
                let validator = Validator::new(&schema, options)
                    .unwrap_or_else(|error| panic!("{place}: {error}"));
                for test in group["tests"].as_array().unwrap() {
                    count += 1;
                    let text = test["data"].to_string();
                    let issues = validator.issues(text.as_bytes()).unwrap();
                    let is_worded = issues
                        .iter()
                        .all(|issue| !issue.message.is_empty() && issue.keyword != "invalid");
                    let verdicts =
                        [validator.is_valid(text.as_bytes()).unwrap(), issues.is_empty()];
                    if !is_worded || verdicts.iter().any(|valid| test["valid"] != *valid) {
                        failures.push(format!("{place}: {}", test["description"]));
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    println!("{count} tests");
    count
}

#[test]
fn every_required_test_passes() {
    let Some(suite) = outside_data("json-schema-test-suite") else { return };
    assert!(run(&suite, "", false, |_| true) > 4000);
}

/// The suite's remote schemas, as the files that references lead to.
struct Remotes(Vec<Arc<SchemaFile>>);

impl Files for Remotes {
    fn find(
        &self,
        _: &SchemaFile,
        _: &str,
        uri: &str,
    ) -> Result<Option<Arc<SchemaFile>>, LookupError> {
        Ok(self.0.iter().find(|file| file.uri() == uri).cloned())
    }
}

#[test]
fn a_schema_that_is_joined_with_its_files_gives_the_same_verdicts() {
    let Some(suite) = outside_data("json-schema-test-suite") else { return };
    let (mut count, mut failures) = (0, Vec::new());
    for (draft, dialect) in DRAFTS {
        let file = |uri: &str, schema: &Value| {
            let file = SchemaFile::parse(uri, schema.to_string().as_bytes()).unwrap();
            Arc::new(file.placed(Some(uri), Some(dialect)))
        };
        let remotes = remotes(&suite.join("remotes"), "http://localhost:1234");
        let mut files = Remotes(remotes.iter().map(|(uri, schema)| file(uri, schema)).collect());
        let paths = entries_of(&suite.join("tests").join(draft));
        // A custom meta-schema is named by `$schema`, and so is not joined.
        for path in paths.iter().filter(|it| it.is_file() && !it.ends_with("vocabulary.json")) {
            for group in read_json(path).as_array().unwrap() {
                let uri = "http://localhost:1234/tested.json";
                let tested = file(uri, &group["schema"]);
                files.0.insert(0, tested.clone());
                let outer =
                    file("http://localhost:1234/outer.json", &serde_json::json!({"$ref": uri}));
                for entry in [tested, outer] {
                    let place = format!("{draft}: {} from {}", group["description"], entry.name());
                    let schema = match entry.schema("", &files) {
                        Ok(schema) => schema,
                        Err(fault) if fault.error.cause.contains("dynamic references") => continue,
                        Err(fault) => panic!("{place}: {fault}"),
                    };
                    let options = Options { formats: false, ..Options::default() };
                    let validator = Validator::new(&schema, options);
                    for test in group["tests"].as_array().unwrap() {
                        count += 1;
                        let text = test["data"].to_string();
                        let found =
                            validator.as_ref().map(|it| it.is_valid(text.as_bytes()).unwrap());
                        if found != Ok(test["valid"] == true) {
                            failures.push(format!("{place}: {found:?} {}", schema.value()));
                        }
                    }
                }
                files.0.remove(0);
            }
        }
    }
    failures.dedup();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    println!("{count} tests");
    assert!(count > 8000);
}

#[test]
fn optional_tests_of_numbers_and_patterns_pass() {
    let Some(suite) = outside_data("json-schema-test-suite") else { return };
    let files =
        ["bignum", "ecmascript-regex", "float-overflow", "non-bmp-regex", "zeroTerminatedFloats"];
    assert!(run(&suite, "optional", true, |name| files.contains(&name)) > 400);
}

#[test]
fn optional_tests_of_formats_pass() {
    let Some(suite) = outside_data("json-schema-test-suite") else { return };
    // These need the tables of international domain names, which are left out.
    let needs_idna = ["hostname", "idn-email", "idn-hostname"];
    assert!(run(&suite, "optional/format", true, |name| !needs_idna.contains(&name)) > 1000);
}
