//! Patterns match what they match in Node: with the `u` flag, or without where only that compiles.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use docschema_core::schema::{Options, Schema};
use docschema_core::validate::Validator;
use serde_json::{Value, json};

use crate::{entries_of, issues_of, outside_data, read_json, validator};

const ASK_NODE: &str = r#"
const { patterns, texts } = JSON.parse(require("fs").readFileSync(0, "utf8"));
const compile = (pattern, flags) => { try { return new RegExp(pattern, flags); } catch { return null; } };
console.log(JSON.stringify(patterns.map((pattern) => {
  const regex = compile(pattern, "u") ?? compile(pattern, "");
  return regex && texts.map((text) => regex.test(text));
})));"#;

const TEXTS: &[&str] = &[
    "",
    "a",
    "A",
    "b",
    "z",
    "aa",
    "ab",
    "abc",
    "aab",
    "e",
    "h",
    "k",
    "p",
    "u",
    "x",
    "y",
    "_",
    "-",
    ".",
    "/",
    ":",
    "@",
    " ",
    "{",
    "}",
    "]",
    "[",
    "\\",
    "<",
    ">",
    "&",
    "^",
    "0",
    "8",
    "12",
    "AB-123",
    "a{",
    "a{,2}",
    "a{1",
    "x{a}",
    "<a>",
    "k<a>",
    "p{L}",
    "pL",
    "a]",
    "\\c",
    "a b",
    "a-b",
    "a.b",
    "a_b",
    "é",
    "É",
    "ſ",
    "٣",
    "語",
    "😀",
    "😀😀",
    "\n",
    "a\n",
    "\r",
    "\t",
    "\u{0}",
    "\u{1}",
    "\u{7}",
    "\u{8}",
    "\u{b}",
    "\u{1b}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{feff}",
    "Passw0rd!",
    "1.2.3",
    "1-0-0",
    "v1.0.0-rc.1",
    "2030-12-31",
    "2030-12-31T14:30:00Z",
    "a@example.com",
    "https://example.com/a?b=c",
    "#ff00aa",
    "10px",
    "192.168.0.1",
    "123e4567-e89b-12d3-a456-426614174000",
    "${a}",
];

fn assert_agrees_with_node(patterns: &[&str]) {
    let mut node = Command::new("node");
    let mut node =
        node.args(["-e", ASK_NODE]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let question = json!({"patterns": patterns, "texts": TEXTS}).to_string();
    node.stdin.take().unwrap().write_all(question.as_bytes()).unwrap();
    let answers: Vec<Option<Vec<bool>>> =
        serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap();
    let mut differences = Vec::new();
    for (pattern, expected) in patterns.iter().zip(answers) {
        let schema = json!({"pattern": pattern, "patternProperties": {*pattern: true}, "additionalProperties": false});
        match (Validator::new(&Schema::new(schema), Options::default()), expected) {
            (Ok(validator), Some(expected)) => {
                let differs = |(text, expected): &(&&str, bool)| {
                    let verdict =
                        |document: &Value| validator.is_valid(document.to_string().as_bytes());
                    [json!(text), json!({**text: 0})]
                        .iter()
                        .any(|document| verdict(document) != Ok(*expected))
                };
                let texts: Vec<_> = TEXTS.iter().zip(expected).filter(differs).take(3).collect();
                differences
                    .extend((!texts.is_empty()).then(|| format!("{pattern}  Node says {texts:?}")));
            }
            (Ok(_), None) => differences.push(format!("{pattern}  only Node refuses it")),
            (Err(error), Some(_)) => differences.push(format!("{pattern}  {error}")),
            (Err(_), None) => {}
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    println!("{} patterns, {} texts", patterns.len(), TEXTS.len());
}

#[test]
fn odd_patterns_agree() {
    assert_agrees_with_node(&include_str!("patterns.txt").lines().collect::<Vec<_>>());
}

fn collect<'a>(schema: &'a Value, patterns: &mut BTreeSet<&'a str>) {
    patterns.extend(schema.get("pattern").and_then(Value::as_str));
    let by_name = schema.get("patternProperties").and_then(Value::as_object);
    patterns.extend(by_name.into_iter().flatten().map(|(pattern, _)| pattern.as_str()));
    let members = schema.as_object().into_iter().flat_map(|members| members.values());
    members
        .chain(schema.as_array().into_iter().flatten())
        .for_each(|child| collect(child, patterns));
}

#[test]
fn real_patterns_agree() {
    let Some(data) = outside_data("") else { return };
    let pairs = std::fs::read_to_string(data.join("evolution/real-pairs.jsonl")).unwrap();
    let mut schemas: Vec<Value> =
        pairs.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    schemas.extend(
        entries_of(&data.join("documents"))
            .iter()
            .map(|folder| read_json(&folder.join("schema.json"))),
    );
    let mut patterns = BTreeSet::new();
    schemas.iter().for_each(|schema| collect(schema, &mut patterns));
    assert_agrees_with_node(&Vec::from_iter(patterns));
}

#[test]
fn what_javascript_would_refuse_or_misread_keeps_its_evident_meaning() {
    for pattern in [r"^[\p{L}\-\_]+$", "(?i)^É$", "^(?P<letter>é)$", r"\Aé\Z", r"\Aé\z"] {
        assert_eq!(validator(json!({"pattern": pattern})).is_valid("\"é\"".as_bytes()), Ok(true));
    }
}

#[test]
fn respelling_shows_nowhere() {
    let schema = json!({
        "patternProperties": {r"^[\w-.]$": {"title": "Key", "pattern": r"^\${a}$"}, r"^[\w\-.]$": {"minLength": 2}},
        "properties": {"enum": {"pattern": "{"}, "data": {"const": {"pattern": "{"}}},
    });
    assert_eq!(
        issues_of(&validator(schema), json!({"-": "x", "enum": "{", "data": {"pattern": "{"}})),
        [
            r"- pattern: Key must match the pattern ^\${a}$",
            "- minLength: Key must have at least 2 characters"
        ]
    );
}
