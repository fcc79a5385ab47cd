//! What is written into a project's files, and what other commands read from them.

use docschema_core::evolution::project::text;
use docschema_core::schema::file::SchemaFile;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::order;
use crate::support::{Folder, object};

#[test]
fn writing_a_version_changes_only_the_title() {
    // What is written stands between « and », and what it replaces between ‹ and ›.
    let cases = [
        ("json", "{«\"title\": \"@\", »\"type\":\"object\"}"),
        ("json", "{«\"title\": \"@\"»}"),
        ("json", "\u{feff}{«\r\n\t\"title\": \"@\",»\r\n\t\"type\": \"object\"\r\n}"),
        ("json", "{\"description\": \"é: title\", \"title\" : \"‹title›«@»\", \"maximum\": 1.50}"),
        (
            "json",
            "{\"title\": ‹\"\\u0041\"›«\"@\"», \"properties\": {\"title\": {\"title\": \"A\"}}}",
        ),
        (
            "jsonc",
            "// {Top}\n{«\n  \"title\": \"@\",»\n  // Why.\n  \"type\": \"object\", /* é */\n}\n",
        ),
        ("yaml", "# Top\n---\n«title: @\n»type: object # Why.\n"),
        ("yaml", "description: é\r\ntitle:   '‹Order›«@»'  # Order\r\ntype: object\r\n"),
        ("yaml", "title: ‹Order›«@» # Why.\n\ntype: object\n"),
        ("yaml", "title: >-\n  ‹Order›«@»\ntype: object\n"),
        ("yml", "{«\"title\": \"@\", »type: object}"),
        ("json", "{\"$jsonSchema\": {«\"title\": \"@\", »\"bsonType\": \"object\"}}"),
    ];
    let without = |text: &str, [open, close]: [char; 2]| {
        let kept: String = text.split([open, close]).step_by(2).collect();
        kept.replace(['«', '»', '‹', '›'], "")
    };
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let folder = Folder::new();
    folder.fine("init");
    let path = |at: usize, extension| format!("schemas/default/s{at}.{extension}");
    for (at, (extension, text)) in cases.iter().enumerate() {
        folder.put(&path(at, extension), without(text, ['«', '»']));
    }
    let wide = folder.0.path().join("schemas/default/wide.json");
    std::fs::write(&wide, utf16("\u{feff}{\"title\": \"é\"}")).unwrap();
    folder.fine("plan --create --write");
    for (at, (extension, text)) in cases.iter().enumerate() {
        let wanted = without(text, ['‹', '›']).replace('@', &format!("s{at} | 1.0.0"));
        assert_eq!(folder.read(&path(at, extension)), wanted);
    }
    assert_eq!(std::fs::read(wide).unwrap(), utf16("\u{feff}{\"title\": \"wide | 1.0.0\"}"));

    let aliased = "title: &name Order\ndescription: *name\n";
    folder.put("schemas/default/alias.yaml", aliased);
    folder.ends(2, "apply --yes --create", "cannot be changed alone");
    assert_eq!(folder.read("schemas/default/alias.yaml"), aliased);
}

fn values() -> impl Strategy<Value = Value> {
    let text =
        || prop_oneof![any::<String>(), "(?s).{0,4}", "[a-c $|:#-]{0,5}", "no|null|~|<<|1e3"];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-1e30..1e30f64).prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 30, 4, move |inner| {
        let members = prop::collection::vec((text(), inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            members.prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn yaml_reads_back_as_it_was_written(value in values()) {
        let value = json!({"const": value});
        let file = SchemaFile::parse("a.yaml", text::whole("a.yaml", &value).as_bytes()).unwrap();
        prop_assert_eq!(&**file.value(), &value);
    }
}

#[test]
fn other_commands_take_their_defaults_from_the_project() {
    let folder = Folder::new();
    folder.put(
        "docschema.toml",
        "store = \"shop.db\"\nshared = [\"shapes\"]\n[buckets.sales]\n[buckets.people]\n",
    );
    folder.put("shapes/money.json", json!({"type": "integer"}));
    folder.put("schemas/sales/order.json", object(json!({"total": {"$ref": "money.json"}})));
    folder.put(
        "schemas/people/user.json",
        object(json!({"credit": {"$ref": "money.json"}, "home": {"$ref": "address"}})),
    );
    folder.put("schemas/people/address.json", order());

    let types = folder.ends(0, "types", "export type Order ").out;
    assert!(types.contains("home?: Address"), "{types}");
    assert!(!folder.fine("types --bucket people").out.contains("Order"));
    folder.ends(0, "types schemas/people/address.json", "export type Address ");
    folder.ends(0, "compile --out all", "user.js");
    folder.fine("compile order --out one");
    assert!(
        folder.has("all/order.d.ts") && folder.has("one/order.js") && !folder.has("one/user.js")
    );
    assert_eq!(folder.pipe(r#"{"home": {"total": "x"}}"#, "validate user").status, 1);
    assert!(!folder.has("shop.db"));

    folder.fine("apply --yes --create");
    folder.ends(2, "audit", "--bucket takes people, sales");
    assert_eq!(folder.title("user --plain-title"), "user");
    let mut history = folder.command("history order");
    let ran = history.current_dir(folder.0.path().join("shapes")).output().unwrap();
    assert!(String::from_utf8(ran.stdout).unwrap().contains("1.0.0"));
}
