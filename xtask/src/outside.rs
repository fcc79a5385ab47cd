//! The test data that other projects publish, which lies beside the checkout.

use crate::project::Project;

const FOLDER: &str = "../shared/data";

/// A folder, the tests that need it, and where to get it.
const DATA: [(&str, &str, &str); 3] = [
    (
        "json-schema-test-suite",
        "conformance to each draft, in Rust, in the npm package and in the databases' validators",
        "a clone of https://github.com/json-schema-org/JSON-Schema-Test-Suite at commit 44401e0",
    ),
    (
        "documents",
        "validation, inference, types and editing on real schemas and documents",
        "made from https://github.com/sourcemeta-research/jsonschema-benchmark",
    ),
    (
        "evolution",
        "compatibility verdicts on real and on labelled pairs of schemas",
        "made from the histories of public schemas",
    ),
];

/// A paragraph on the tests that were skipped for lack of data, if any were.
pub fn skipped(project: &Project) -> Option<String> {
    let missing = DATA.iter().filter(|(name, ..)| !project.path(FOLDER).join(name).exists());
    let lines: String = missing
        .map(|(name, tests, source)| format!("  {tests}\n    needs {FOLDER}/{name}: {source}\n"))
        .collect();
    (!lines.is_empty()).then(|| {
        format!(
            "Tests of the following are skipped, as their data is missing:\n{lines}\
             \"Outside test data\" in CONTRIBUTING.md says how to get it."
        )
    })
}
