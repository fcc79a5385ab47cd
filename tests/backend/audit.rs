//! Audits and impact, through the command line and the REST API.

use serde_json::{Value, json};

use crate::support::{Fixture, Folder, object, tagged};

/// 3,000 documents of `a`, of which every tenth is invalid, and a few of every other standing.
async fn drifted() -> Fixture {
    let fixture = Fixture::new().await;
    let text = json!({"type": "string"});
    let mut schema = object(json!({
        "n": {"type": "integer"},
        "tags": {"items": text},
        "stock": {"additionalProperties": object(json!({"left": {"type": "integer"}}))},
        "free": {"type": "object"},
        "next": {"$ref": "#"},
    }));
    schema["patternProperties"] = json!({"^x-": {}});
    fixture.publish("a", schema.clone()).await;
    schema["description"] = "later".into();
    fixture.publish("a", schema).await;
    let numbered = (0..3000).map(|number| {
        let n = if number % 10 == 0 { json!("text") } else { json!(number) };
        let kind = if number < 100 { "early" } else { "late" };
        (format!("k{number:04}"), tagged("a", "1.0.0", json!({"docType": kind, "n": n})))
    });
    fixture.plant_all(numbered).await;
    let stock = json!({"s1": {"left": "x"}, "s2": {"left": "y", "shelf": 1}});
    let extras =
        json!({"_id": "extras", "x-a": 1, "free": {"any": 1}, "next": {"next": {"odd": 1}}});
    for (key, document) in [
        ("=many", tagged("a", "1.0.1", json!({"tags": [1, "ok", 2], "stock": stock}))),
        ("extras", tagged("a", "v1.0.1", extras)),
        ("future", tagged("a", "9.0.0", json!({}))),
        ("loose", json!({"docType": "note"})),
        ("stub", tagged("a", "1.0.0", json!({"_deleted": true, "n": "x"}))),
        ("_design/views", tagged("a", "1.0.0", json!({"n": "x"}))),
    ] {
        fixture.plant(key, document).await;
    }
    fixture
}

fn pick(value: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| value[name].clone()).collect()
}

fn rows(list: &Value, names: &[&str]) -> Value {
    list.as_array().unwrap().iter().map(|item| pick(item, names)).collect()
}

const COUNTS: [&str; 6] = ["complete", "scanned", "valid", "invalid", "untagged", "unknown"];

#[tokio::test]
async fn an_audit_counts_and_groups_everything() {
    let fixture = drifted().await;
    let ran = fixture.folder.run("audit --json");
    let report = ran.json();
    assert_eq!((ran.status, pick(&report, &COUNTS)), (1, json!([true, 3004, 2701, 301, 1, 1])));
    assert_eq!(
        rows(&report["versions"], &["version", "valid", "invalid"]),
        json!([["1.0.0", 2700, 300], ["1.0.1", 1, 1]])
    );
    assert_eq!(
        rows(&report["failures"], &["field", "keyword", "count"]),
        json!([["/n", "type", 300], ["/stock/*/left", "type", 1], ["/tags/*", "type", 1]])
    );
    assert_eq!(
        report["failures"][0]["examples"],
        json!(["k0000", "k0010", "k0020", "k0030", "k0040"])
    );
    assert_eq!(
        rows(&report["undeclared"], &["field", "examples"]),
        json!([["/next/next/odd", ["extras"]], ["/stock/*/shelf", ["=many"]]])
    );
    assert_eq!(rows(&report["unknown_versions"], &["schema", "version"]), json!([["a", "9.0.0"]]));
    assert_eq!(rows(&report["untagged_kinds"], &["kind", "count"]), json!([["note", 1]]));

    let server = fixture.folder.serve("--bucket default");
    assert_eq!(server.finish(server.send("POST audit", "")), report);
    let text = fixture.folder.run("audit").out;
    assert!(text.contains("300  a /n: n must be a whole number (k0000, "), "{text}");

    let early = fixture.folder.run("audit --kind early --json").json();
    assert_eq!(pick(&early, &COUNTS), json!([true, 100, 90, 10, 0, 0]));
    assert_eq!(fixture.folder.run("audit --schema misspelt").status, 2);
    assert_eq!(fixture.folder.run("audit --kind misspelt").status, 2);
    let refusal = server.finish(server.send("POST audit", json!({"kinds": ["misspelt"]})));
    assert_eq!(refusal["detail"], "no document is of the kind misspelt");
    let listed = server.send("POST audit/failures", json!({"kinds": ["misspelt"]}));
    assert_eq!(listed.body["detail"], refusal["detail"]);
}

#[tokio::test]
async fn an_audit_that_checked_nothing_fails_with_the_likely_cause() {
    let fixture = Fixture::new().await;
    let folder = &fixture.folder;
    let fails = |line: &str, cause: &str| {
        let ran = folder.run(line);
        assert!(ran.status == 2 && ran.error.contains(cause), "{line}: {}", ran.error);
    };
    fails("audit", "the bucket has no documents");
    fixture.plant("k", json!({"type": "worker"})).await;
    fails("audit", "the bucket has no schemas");
    fixture.publish("person", json!({})).await;
    fixture.publish("team", json!({})).await;
    folder.run("settings --kind-field tpye --kind worker=person");
    for line in ["audit", "audit --sample 5", "audit --format csv"] {
        fails(line, r#"has the kind field "tpye""#);
    }
    assert!(folder.run("audit --format junit").out.contains(r#"errors="1""#));
    let server = folder.serve("");
    let report = server.finish(server.send("POST audit", ""));
    assert!(report["unchecked"].as_str().unwrap().contains("tpye"));
    assert_eq!(server.send("POST audit/failures", "{}").status, 422);
    for number in 1..=2 {
        let part = folder.run(&format!("audit --split {number}/2 --json"));
        assert_eq!(part.status, 0);
        folder.file(&format!("{number}.json"), part.out);
    }
    fails("audit --merge 1.json 2.json", "nothing was checked");

    folder.run("settings --kind-field type --kind worker= --kind wroker=person");
    fails("audit --kind worker", r#"none of their kinds, such as "worker""#);
    folder.run("settings --kind worker=person");
    assert_eq!(folder.run("audit").status, 0);
    fails("audit --schema team", "no document names the schema team");
}

#[tokio::test]
async fn failures_come_as_csv_that_is_safe_to_open_and_as_junit() {
    let fixture = drifted().await;
    fixture.plant("<&\u{1}", tagged("b\u{1}<", "1", json!({}))).await;
    let table = fixture.folder.run("audit --format csv --failures out.csv").out;
    assert_eq!(table.lines().count(), 1 + 300 + 4 + 2);
    assert!(table.contains("\r\n\"'=many\",\"a\",\"1.0.1\",\"/tags/2\",\"type\","), "{table}");
    assert_eq!(fixture.folder.read("out.csv"), table);
    assert_eq!(
        fixture.folder.serve("--bucket default").send("POST audit/failures", "{}").text,
        table
    );

    let junit = fixture.folder.run("audit --format junit").out;
    assert!(junit.contains(r#"tests="3" failures="2" errors="0""#), "{junit}");
    assert!(junit.contains(r#"name="b\u{1}&lt;""#) && !junit.contains('\u{1}'), "{junit}");
}

#[tokio::test]
async fn splits_merge_into_the_whole_and_only_when_all_are_there() {
    let Fixture { folder, .. } = &drifted().await;
    for number in 1..=3 {
        let part = folder.run(&format!("audit --split {number}/3 --json")).json();
        assert!((850..1150).contains(&part["scanned"].as_u64().unwrap()));
        folder.file(&format!("{number}.json"), part);
    }
    let merged = folder.run("audit --json --merge 3.json 1.json 2.json");
    assert_eq!((merged.status, merged.json()), (1, folder.run("audit --json").json()));

    folder.file(
        "cut.json",
        folder.read("2.json").replace(r#""complete":true"#, r#""complete":false"#),
    );
    folder.file("other.json", folder.run("audit --split 2/3 --kind late --json").out);
    for (files, expected) in [
        ("1.json 3.json", "2/3 is missing"),
        ("1.json 2.json", "3/3 is missing"),
        ("1.json 2.json 2.json 3.json", "2/3 is there twice"),
        ("1.json other.json 3.json", "differ"),
        ("1.json cut.json 3.json", "did not finish"),
    ] {
        let ran = folder.run(&format!("audit --merge {files}"));
        assert!(ran.status == 2 && ran.error.contains(expected), "{files}: {}", ran.error);
    }
    assert!(folder.run("audit --split 0/3").error.contains("is not a split"));
}

#[tokio::test]
async fn a_sample_is_seeded_and_its_interval_holds_the_true_rate() {
    let Fixture { folder, .. } = &drifted().await;
    let sample =
        |options: &str| folder.run(&format!("audit --json --kind late --sample {options}")).json();
    assert_eq!(sample("400 --seed 1"), sample("400 --seed 1"));
    assert_ne!(sample("400 --seed 1")["failures"], sample("400 --seed 2")["failures"]);
    let holds = |seed: &u32| {
        let estimate = &sample(&format!("300 --seed {seed}"))["estimate"];
        (estimate["low"].as_f64()..=estimate["high"].as_f64()).contains(&Some(0.1))
    };
    assert!((0..10).filter(holds).count() >= 8);
    assert_eq!(folder.run("audit --json --sample 50").json()["scanned"], 50);

    // Wilson's interval for 290 of 2,900.
    let all = &sample("5000")["estimate"];
    let rounded = ["low", "rate", "high"].map(|name| (all[name].as_f64().unwrap() * 1e4).round());
    assert_eq!(rounded, [896.0, 1000.0, 1115.0]);
}

#[test]
fn names_without_end_do_not_grow_the_report_without_end() {
    let folder = Folder::new();
    folder.pipe(r#"{"properties": {"n": {}}}"#, "publish a -");
    let lines: String =
        (0..2500).map(|number| format!("{{\"all\":1,\"f{number}\":1}}\n")).collect();
    folder.pipe(&lines, "import - --schema a");
    let report = folder.run("audit --json").json();
    assert_eq!(pick(&report["undeclared"][0], &["field", "count"]), json!(["/all", 2500]));
    assert_eq!(report["undeclared"].as_array().unwrap().len(), 1000);
    assert_eq!(pick(&report, &["truncated", "valid"]), json!([true, 2500]));
}

#[tokio::test]
async fn impact_says_how_many_why_and_which() {
    let fixture = drifted().await;
    let draft = object(json!({"n": {"type": "integer", "maximum": 2989}}));
    fixture.folder.file("draft.json", &draft);
    let ran = fixture.folder.run("impact a draft.json --json");
    let impact = ran.json();
    assert_eq!((ran.status, pick(&impact, &["affected", "drifted"])), (1, json!([9, 300])));
    assert_eq!(
        rows(&impact["causes"], &["field", "keyword", "count"]),
        json!([["/n", "maximum", 9]])
    );

    let table = fixture.folder.run("impact a draft.json --csv").out;
    assert!(
        table.lines().skip(1).map(|row| &row[1..6]).eq((2991..3000).map(|it| format!("k{it}")))
    );
    let server = fixture.folder.serve("--bucket default");
    assert_eq!(server.send("POST schemas/a/affected", json!({"schema": draft})).text, table);
    let checked = server.send("POST schemas/a/check", json!({"schema": draft, "impact": true}));
    assert_eq!(server.finish(checked)["impact"]["causes"], impact["causes"]);
    assert_eq!(fixture.folder.pipe("{}", "impact a -").status, 0);
}

/// Past a hundred failures with one tag, the other branches are no longer looked into.
#[tokio::test]
async fn many_failures_of_a_tagged_union_read_like_the_first() {
    let branch = |kinds: Value, field: &str, shape: Value| {
        let properties =
            json!({"kind": {"enum": kinds}, "inner": {"$ref": "#/$defs/inner"}, field: shape});
        json!({"properties": properties, "required": [field]})
    };
    let branches = json!([
        branch(json!(["a", "b"]), "n", json!({"maximum": 1})),
        branch(json!(["b"]), "m", json!({"type": "string"})),
        {"$ref": "#/$defs/c"},
    ]);
    let documents = [
        json!({"kind": "a", "n": 2, "m": 1}),
        json!({"kind": "b"}),
        json!({"kind": "c", "inner": {"kind": "a", "n": 5}}),
        json!({"kind": "d"}),
    ];
    let fixture = Fixture::new().await;
    for (name, inner) in [("flat", json!({"type": "array"})), ("nested", json!({"$ref": "#"}))] {
        let defined = json!({"c": branch(json!(["c"]), "k", json!({})), "inner": inner});
        fixture.publish(name, json!({"oneOf": branches, "$defs": defined})).await;
        let copy = |n: usize| {
            (format!("{name}-{}-{n}", n % 4), tagged(name, "1.0.0", documents[n % 4].clone()))
        };
        fixture.plant_all((0..600).map(copy)).await;
    }
    let report = fixture.folder.run("audit --json").json();
    assert_eq!(report["invalid"], 1200);
    for group in report["failures"].as_array().unwrap() {
        assert_eq!(group["count"], 150, "{group}");
    }
}
