//! Steps, chains and lineage.

use docschema_core::migrate::{Chain, Declared, Migration, Subject, merge};
use docschema_core::version::Version;
use serde_json::{Value, json};

use crate::json;

fn version(text: &str) -> Version {
    text.parse().unwrap()
}

fn chain(migrations: &[(&str, &str, Value)]) -> Result<Chain, String> {
    let migration = |(from, to, steps): &(&str, &str, Value)| {
        serde_json::from_value(json!({"layout": "it", "from": from, "to": to, "steps": steps}))
            .unwrap()
    };
    let migrations: Vec<Migration> = migrations.iter().map(migration).collect();
    Chain::new(Subject::Layout("it".into()), &migrations).map_err(|error| error.to_string())
}

pub fn run(steps: Value, mut document: Value) -> Result<Value, String> {
    let upgraded =
        chain(&[("v1", "v2", steps)])?.upgrade(&mut document, "", version("1"), version("2"));
    upgraded.map(|_| document).map_err(|error| error.to_string())
}

fn triangle_steps() -> Value {
    json!([
        {"op": "compute", "path": "/opposite_cm", "expression": "opposite_mm / 10"},
        {"op": "compute", "path": "/hypotenuse_cm", "expression": "hypot(opposite_mm, adjacent_mm) / 10"},
        {"op": "compute", "path": "/degrees", "expression": "round(degrees(radians), 2)"},
        {"op": "remove", "path": "/opposite_mm"},
        {"op": "remove", "path": "/adjacent_mm"},
        {"op": "remove", "path": "/radians"},
    ])
}

#[test]
fn triangles_change_their_sides_and_units() {
    let old = json!({"opposite_mm": 30, "adjacent_mm": 40.0, "radians": 0.6435, "colour": "red"});
    let new = json!({"opposite_cm": 3, "hypotenuse_cm": 5, "degrees": 36.87, "colour": "red"});
    assert_eq!(run(triangle_steps(), old).unwrap(), new);
}

#[test]
fn each_step_does_its_work_and_leaves_the_rest() {
    for (step, before, after) in [
        (r#""rename","path":"/a","to":"z""#, r#"{"a":1.50,"b":2}"#, r#"{"z":1.50,"b":2}"#),
        (r#""rename","path":"/a","to":"z""#, r#"{"z":1}"#, r#"{"z":1}"#),
        (
            r#""rename","path":"/l/*/a","to":"z""#,
            r#"{"l":[{"a":1},2,{}]}"#,
            r#"{"l":[{"z":1},2,{}]}"#,
        ),
        (r#""move","path":"/a","to":"/b/c""#, r#"{"a":null}"#, r#"{"b":{"c":null}}"#),
        (r#""move","path":"/a","to":"/a/n""#, r#"{"a":1}"#, r#"{"a":{"n":1}}"#),
        (r#""remove","path":"/m/*/a~1b""#, r#"{"m":{"k":{"a/b":1}}}"#, r#"{"m":{"k":{}}}"#),
        (r#""default","path":"/a","value":null"#, "{}", r#"{"a":null}"#),
        (r#""default","path":"/a","value":1"#, r#"{"a":null}"#, r#"{"a":null}"#),
        (r#""default","path":"/a/b","value":1"#, "{}", "{}"),
        (
            r#""convert","path":"/a/*","to":"integer""#,
            r#"{"a":[" 7",2.0,"1e3",null]}"#,
            r#"{"a":[7,2,1000,null]}"#,
        ),
        (
            r#""convert","path":"/a","to":"string""#,
            r#"{"a":12345678901234567890123}"#,
            r#"{"a":"12345678901234567890123"}"#,
        ),
        (
            r#""convert","path":"/a/*","to":"boolean""#,
            r#"{"a":["TRUE",0]}"#,
            r#"{"a":[true,false]}"#,
        ),
        (r#""convert","path":"/a","to":"array""#, r#"{"a":"x"}"#, r#"{"a":["x"]}"#),
        (
            r#""compute","path":"/l/*/t","expression":"n * doc.r""#,
            r#"{"r":2,"l":[{"n":1.5}]}"#,
            r#"{"r":2,"l":[{"n":1.5,"t":3}]}"#,
        ),
        (
            r#""compute","path":"/l/*","expression":"self + 1","when":"self > 1""#,
            r#"{"l":[1,2]}"#,
            r#"{"l":[1,3]}"#,
        ),
        (r#""compute","path":"/b","expression":"a","when":"has(self.a)""#, "{}", "{}"),
    ] {
        let result = run(json(&format!(r#"[{{"op":{step}}}]"#)), json(before));
        assert_eq!(result.map(|it| it.to_string()).as_deref(), Ok(after), "{step}");
    }
}

#[test]
fn a_step_that_is_wrong_or_would_lose_something_says_where() {
    for (step, document, cause) in [
        (r#""rename","path":"/a","to":"b""#, r#"{"a":1,"b":2}"#, "/b has a value already"),
        (r#""move","path":"/a","to":"/b/c""#, r#"{"a":1,"b":2}"#, "/b is not an object"),
        (r#""move","path":"/a","to":"/b/c""#, r#"{"a":1,"b":{"c":2}}"#, "/b/c has a value already"),
        (r#""convert","path":"/a","to":"integer""#, r#"{"a":1.5}"#, "without loss"),
        (r#""convert","path":"/a","to":"integer""#, r#"{"a":1e999999999}"#, "without loss"),
        (r#""convert","path":"/a","to":"number""#, r#"{"a":""}"#, "without loss"),
        (r#""convert","path":"/a","to":"float""#, "{}", "expected one of `string`"),
        (r#""move","path":"/l/*/a","to":"/a""#, "{}", "only within the item"),
        (r#""remove","path":"a""#, "{}", "is not a path"),
        (r#""remove","path":"/_rev""#, "{}", "the database's own fields"),
        (r#""default","path":"/a""#, "{}", "takes `path` and `value`"),
    ] {
        let error = run(json(&format!(r#"[{{"op":{step}}}]"#)), json(document)).unwrap_err();
        assert!(error.starts_with("v1 to v2, step 1 (") && error.contains(cause), "{error}");
    }
}

#[test]
fn migrations_chain_across_compatible_versions() {
    let mark = |from: &str, to: &str| {
        let expression = format!("passed + ['{to}']");
        let steps = json!([{"op": "compute", "path": "/passed", "expression": expression}]);
        serde_json::from_value(json!({"schema": "it", "from": from, "to": to, "steps": steps}))
            .unwrap()
    };
    let migrations = [mark("2.3.0", "3.0.0"), mark("1.4.0", "2.0.0"), mark("2.1.0", "2.2.0")];
    let chain = Chain::new(Subject::Schema("it".into()), &migrations).unwrap();
    let upgrade = |from, to| {
        let mut document = json!({"passed": []});
        chain
            .upgrade(&mut document, "", version(from), version(to))
            .map_err(|error| error.to_string())?;
        assert_eq!(document["docSchemaVersion"], to);
        Ok::<_, String>(document["passed"].clone())
    };
    assert_eq!(upgrade("1.0.0", "3.1.0").unwrap(), json!(["2.0.0", "2.2.0", "3.0.0"]));
    assert_eq!(upgrade("2.2.0", "3.0.0").unwrap(), json!(["3.0.0"]));
    assert_eq!(upgrade("1.5.0", "2.1.0").unwrap(), json!(["2.0.0"]));
    assert_eq!(upgrade("1.0.0", "1.4.0").unwrap(), json!([]));
    assert_eq!(
        upgrade("2.0.0", "4.0.0").unwrap_err(),
        "the schema it has no migration from 3.0.0 towards 4.0.0"
    );
    assert!(upgrade("2.3.0", "2.2.0").is_err());
}

#[test]
fn no_route_runs_two_migrations_from_the_same_data() {
    let link = |from: &str, to: &str| {
        let steps = json!([{"op": "compute", "path": "/n", "expression": "n * 100"}]);
        serde_json::from_value(json!({"schema": "it", "from": from, "to": to, "steps": steps}))
            .unwrap()
    };
    for end in ["1.2.0", "2.0.0"] {
        let migrations = [link("1.0.0", "1.1.0"), link("1.0.0", end)];
        let chain = Chain::new(Subject::Schema("it".into()), &migrations).unwrap();
        let mut document = json!({"n": 5});
        chain.run(&mut document, "", version("1.0.0"), version(end)).unwrap();
        assert_eq!(document["n"], 500);
        assert!(!chain.leads(version("1.1.0"), version(end)));
    }
}

#[test]
fn a_condition_counts_the_values_of_another_type() {
    for (when, mismatched) in [("n > 1", 2), ("n == 2", 1), ("has(self.n) && n + 1 > 2", 2)] {
        let steps = json!([{"op": "remove", "path": "/l/*/n", "when": when}]);
        let mut document = json!({"l": [{"n": 2}, {"n": 1}, {"n": "2"}, {"n": null}, {}]});
        let chain = chain(&[("v1", "v2", steps)]).unwrap();
        let effect = chain.run(&mut document, "", version("1"), version("2")).unwrap().steps[0].1;
        assert_eq!((effect.values, effect.mismatched), (1, mismatched), "{when}");
    }
}

#[test]
fn derived_steps_take_any_document_back() {
    let compute =
        |path, expression| json!({"op": "compute", "path": path, "expression": expression});
    let steps = json!([
        {"op": "rename", "path": "/a", "to": "b"},
        {"op": "convert", "path": "/b", "to": "string"},
        {"op": "move", "path": "/city", "to": "/address/main/city"},
        {"op": "move", "path": "/size", "to": "/size/value"},
        {"op": "default", "path": "/unit", "value": {"name": "cent"}},
        compute("/lines/*/price", "round(price * 100)"),
        compute("/fahrenheit", "32 + celsius * 1.8"),
        {"op": "remove", "path": "/celsius"},
        {"op": "compute", "path": "/n", "expression": "n - 1", "when": "kind == 1"},
    ]);
    let mut chain = chain(&[("v1", "v2", steps)]).unwrap();
    let paths = ["/a", "/city", "/size", "/lines/*/price", "/celsius", "/n"];
    let declared = Declared::from(paths.map(|path| (path.to_owned(), Some("integer".to_owned()))));
    chain.derive_reverse(|_| Ok::<_, ()>(declared.clone())).unwrap();
    for n in -50..150_i32 {
        let lines = json!([{"price": f64::from(n * 37) / 100.0}]);
        let mut before = json!({"lines": lines, "celsius": n, "n": n, "kind": n % 2});
        for (bit, name) in ["a", "city", "size"].into_iter().enumerate() {
            if n >> bit & 1 == 1 {
                before[name] = n.into();
            }
        }
        let mut document = before.clone();
        chain.run(&mut document, "", version("1"), version("2")).unwrap();
        chain.run_back(&mut document, version("2"), version("1")).unwrap();
        assert!(docschema_core::json::equal(&document, &before), "{before} became {document}");
    }
}

#[test]
fn merging_keeps_edits_and_brings_back_what_was_removed() {
    let original =
        json!({"gone": 1, "a": 1, "b": 1, "l": [{"n": 1, "gone": 1}, {"n": 2, "gone": 2}]});
    let base = json!({"a": 1, "b": 1, "added": 0, "l": [{"n": 1}, {"n": 2}]});
    let edited = json!({"a": 2, "added": 0, "new": 3, "l": [{"n": 2}, {"n": 3}]});
    let merged = json!({"gone": 1, "a": 2, "new": 3, "l": [{"n": 2, "gone": 2}, {"n": 3}]});
    assert_eq!(merge(&original, &base, &edited), merged);

    let original = json!([{"id": 1, "n": 1, "gone": 1}, {"id": 2, "n": 1, "gone": 2}]);
    let base = json!([{"id": 1, "n": 1}, {"id": 2, "n": 1}]);
    let edited = json!([{"id": 1, "n": 5}, {"id": 3, "n": 2}]);
    let merged = json!([{"id": 1, "n": 5, "gone": 1}, {"id": 3, "n": 2}]);
    assert_eq!(merge(&original, &base, &edited), merged);
}

#[test]
fn lineage_follows_each_field() {
    let later = json!([
        {"op": "rename", "path": "/colour", "to": "color"},
        {"op": "move", "path": "/degrees", "to": "/angle/degrees"},
    ]);
    let chain = chain(&[("v1", "v2", triangle_steps()), ("v2", "v3", later)]).unwrap();
    let outline =
        |label, paths: &str| (version(label), paths.split(' ').map(String::from).collect());
    let lineage = chain.lineage(&[
        outline("v1", "/opposite_mm /adjacent_mm /radians /colour"),
        outline("v2", "/opposite_cm /hypotenuse_cm /degrees /colour"),
        outline("v3", "/opposite_cm /hypotenuse_cm /angle /angle/degrees /color"),
    ]);
    let trails = lineage.fields.iter().map(|trail| {
        let stages =
            trail.stages.iter().map(|it| format!("{} {:?} {}", it.version, it.event, it.path));
        stages.collect::<Vec<_>>().join(", ")
    });
    assert_eq!(
        trails.collect::<Vec<_>>(),
        [
            "v1 Added /opposite_mm, v2 Computed /opposite_cm, v3 Kept /opposite_cm",
            "v1 Added /adjacent_mm, v2 Removed /adjacent_mm",
            "v1 Added /radians, v2 Computed /degrees, v3 Moved /angle/degrees",
            "v1 Added /colour, v2 Kept /colour, v3 Renamed /color",
            "v2 Computed /hypotenuse_cm, v3 Kept /hypotenuse_cm",
            "v3 Added /angle",
        ]
    );
    assert_eq!(lineage.fields[4].stages[0].from, ["/opposite_mm", "/adjacent_mm"]);
}
