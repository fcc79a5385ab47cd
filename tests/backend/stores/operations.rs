//! The commands give the same results on every store.

use serde_json::{Value, json};

use crate::databases::on_every_store;
use crate::support::Folder;

on_every_store!(audits_in_every_way, exports_what_imports_again);

/// Of 300 documents, 30 are invalid.
fn fill(folder: &Folder) {
    let row = |n: u32| format!("{}\n", json!({"key": n, "docType": "row", "n": n % 10}));
    assert_eq!(folder.pipe(&(0..300).map(row).collect::<String>(), "import - --key key").error, "");
    let properties = json!({"key": {}, "n": {"minimum": 1}});
    folder.file("row.json", json!({"properties": properties, "additionalProperties": false}));
    assert_eq!(folder.run("publish row row.json").status, 0);
}

pub async fn audits_in_every_way(folder: Folder) {
    fill(&folder);
    assert_eq!(folder.run("settings --kind row=row").error, "");
    let counts = |line: &str| {
        let report = folder.run(format!("audit --json {line}").trim_end()).json();
        ["scanned", "invalid"].map(|name| report[name].as_u64().unwrap())
    };
    assert_eq!(counts(""), [300, 30]);
    assert_eq!(counts("--sample 50")[0], 50);
    let [first, second] = ["--split 1/2", "--split 2/2"].map(counts);
    assert_eq!([first[0] + second[0], first[1] + second[1]], [300, 30]);

    folder.file("row.json", json!({"properties": {"key": {}, "n": {"minimum": 2}}}));
    assert_eq!(folder.run("impact row row.json --json").json()["affected"], 30);
    assert_eq!(folder.run("publish row row.json").status, 1);
}

pub async fn exports_what_imports_again(folder: Folder) {
    fill(&folder);
    let exported = folder.run("export").out;
    let again = folder
        .pipe(&exported.replace("\"row\"", "\"new\""), "import - --key key --mode replace --json");
    assert_eq!(again.json()["imported"], 300);
    let kinds: Vec<Value> = (folder.run("export").out.lines())
        .map(|line| line.parse::<Value>().unwrap()["docType"].take())
        .collect();
    assert_eq!(kinds, ["new"; 300]);
}
