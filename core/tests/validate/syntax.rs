//! YAML, and JSON with comments.

use docschema_core::json::Position;
use docschema_core::syntax::{comments, yaml};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::seeded;

fn read(text: &str) -> Result<String, String> {
    let values: Result<Vec<_>, _> =
        yaml::documents(text).map(|it| Ok(it?.value.to_string())).collect();
    values
        .map(|all| all.join(" "))
        .map_err(|error: docschema_core::json::SyntaxError| error.to_string())
}

#[test]
fn scalars_have_the_types_of_yaml_1_2_and_keep_their_digits() {
    for (text, expected) in [
        (
            "[no, on, 2024-01-31, 1_000, 1.2.3, 12:30, ., +, 1e, 0x, '1']",
            r#"["no","on","2024-01-31","1_000","1.2.3","12:30",".","+","1e","0x","1"]"#,
        ),
        ("[~, Null, TRUE, false]", "[null,null,true,false]"),
        (
            "[+1, 007, .5, 5., 0x1F, 0o17, 19.990, 12345678901234567890123]",
            "[1,7,0.5,5.0,31,15,19.990,12345678901234567890123]",
        ),
        ("[!!str 1, !!int '2', ! 3]", r#"["1",2,"3"]"#),
        ("200: a\ntrue:\nb: |\n  x\n", r#"{"200":"a","true":null,"b":"x\n"}"#),
        ("\u{feff}---\r\na: 1\r\n---\r\n# nothing\r\n---\r\nb: 2\r\n", r#"{"a":1} {"b":2}"#),
        (
            "- &a {x: 1, y: 1}\n- &b {x: 2, z: 2}\n- {y: 3, <<: [*a, *b]}",
            r#"[{"x":1,"y":1},{"x":2,"z":2},{"y":3,"x":1,"z":2}]"#,
        ),
    ] {
        assert_eq!(read(text).as_deref(), Ok(expected));
    }
}

#[test]
fn what_json_cannot_hold_is_refused_at_its_place() {
    let mut doubling = "a0: &a0 [x]\n".to_owned();
    doubling.extend((1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)));
    for (text, expected) in [
        ("a: 1\nb: .inf", "line 2, column 4: JSON has no NaN or Infinity"),
        ("a: 1\na: 2", "line 2, column 1: the key \"a\" is repeated"),
        ("a: !Ref b", "the tag !Ref has no meaning in JSON"),
        ("? [a]\n: b", "a key must be text"),
        ("a: &a [*a]", "an alias cannot hold itself"),
        ("a:\n  b: 1\n c: 2", "line 3"),
        (&doubling, "the aliases expand to more than 64 MiB"),
        (&"- ".repeat(200), "nested more than 127 levels deep"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn each_value_knows_its_place() {
    let text = "# é\na:\n  é: [1, x]\nb:\n  - c: 1\n";
    let places = yaml::documents(text).next().unwrap().unwrap().places;
    for (pointer, line, column) in
        [("", 2, 1), ("/a/é", 3, 3), ("/a/é/1", 3, 10), ("/b/0/c/no", 5, 5)]
    {
        assert_eq!(places.span(pointer).start, Position { line, column }, "{pointer}");
    }
    assert_eq!(
        yaml::to_json("#\n- a: 1\n  b: 2\n- 3\n").unwrap(),
        "\n[ {\"a\":1,\"b\":2},\n\n  3]"
    );
}

#[test]
fn comments_and_trailing_commas_leave_their_room() {
    let text = "{\"a\": \"//\", /* é\n */ \"b\": [1,], // c\n}";
    let plain = comments::blanked("a.json", text).unwrap();
    assert_eq!(plain, "{\"a\": \"//\",     \n    \"b\": [1 ]      \n}");
    assert_eq!(comments::blanked("a.json", "[1,]"), None);
    assert_eq!(comments::blanked("a.JSONC", "[[1,], [,]]").unwrap(), "[[1 ], [,]]");
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = "[ -~éß語]{0,8}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-1e30..1e30).prop_map(|number: f64| json!(number)),
        text.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 30, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::btree_map(text, inner, 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn json_is_the_same_as_yaml_and_with_comments(value in any_json()) {
        let text = format!("{value:#}");
        prop_assert_eq!(read(&text), Ok(value.to_string()));
        let converted: Value = yaml::to_json(&text).unwrap().parse().unwrap();
        let commented = format!("/* , */{}", text.replace('\n', " // ]\"\n"));
        let plain: Value = comments::blanked("", &commented).unwrap().parse().unwrap();
        prop_assert_eq!([&converted, &plain], [&value, &value]);
    }

    #[test]
    fn no_text_makes_them_panic(text in "[-:?,&*!|>#%a1é \n\t\"'\\[\\]{}</]{0,30}") {
        let _ = (yaml::to_json(&text), comments::blanked("a.jsonc", &text));
    }
}
