//! Patterns with look-arounds, as generators write them and as drawn at random.

use docschema_core::compat::Verdict::{No, Unknown, Yes};
use docschema_core::compat::{Direction, Verdict};
use docschema_core::schema::{Options, Schema};
use docschema_core::validate::Validator;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::check;

fn string(pattern: &str) -> Value {
    json!({"type": "string", "pattern": pattern})
}

fn strict(old: Value, new: Value) -> [Verdict; 2] {
    let report = check(old, new);
    [report.old_in_new.verdict, report.new_in_old.verdict]
}

#[test]
fn a_decimal_of_pydantic_may_gain_digits() {
    let decimal = |digits: u8, places: u8| {
        let (whole, length) = (digits - places, digits + 1);
        string(&format!(
            r"^(?!^[-+.]*$)[+-]?0*(?:\d{{0,{whole}}}|(?=[\d.]{{1,{length}}}0*$)\d{{0,{whole}}}\.\d{{0,{places}}}0*$)"
        ))
    };
    // Its first alternative has no `$`, so the counts restrict nothing.
    assert_eq!(strict(decimal(8, 2), decimal(12, 4)), [Yes, Yes]);
    let anchored = |digits, places| {
        string(&decimal(digits, places)["pattern"].as_str().unwrap().replace("}|", "}$|"))
    };
    assert_eq!(strict(anchored(8, 2), anchored(12, 4)), [Yes, No]);
    assert_eq!(strict(anchored(28, 10), anchored(38, 18)), [Yes, No]);
    assert_eq!(strict(anchored(8, 2), anchored(8, 4)), [No, No]);
}

#[test]
fn an_unchanged_look_ahead_does_not_hide_a_break_beside_it() {
    let emoji =
        r"^(?=[\s\S]*\p{Extended_Pictographic})[\p{Extended_Pictographic}\p{Emoji_Component}]+$";
    let schema = |required: &[&str]| json!({"type": "object", "required": required, "properties": {"icon": string(emoji)}});
    assert_eq!(strict(schema(&["icon"]), schema(&["icon", "name"])), [No, Yes]);
}

#[test]
fn common_look_arounds_are_decided() {
    let password = |least: u8| {
        string(&format!(r"^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[^\w\s]).{{{least},64}}$"))
    };
    assert_eq!(strict(password(8), password(12)), [No, Yes]);
    let email = |end: &str| {
        string(&format!(
            r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{end}$"
        ))
    };
    assert_eq!(strict(email("{2,6}"), email("{2,}")), [Yes, No]);
    assert_eq!(
        strict(string(r"^(?!-)[a-z-]{1,63}(?<!-)$"), string("^[a-z]([a-z-]{0,61}[a-z])?$")),
        [Yes, Yes]
    );
    assert_eq!(strict(string(r"\bcat\b"), string(r"(^|\W)cat($|\W)")), [Yes, Yes]);
    assert_eq!(strict(string("^((?!ab).)*$"), string("^((?!abc).)*$")), [Yes, No]);
    let limited =
        json!({"type": "string", "pattern": "^(?!a).*$", "minLength": 400, "maxLength": 500});
    assert_eq!(strict(string("^(?=.{400,500}$)(?!a)"), limited), [Yes, Yes]);
}

fn pattern() -> impl Strategy<Value = String> {
    let behind = ["(?<=a)", "(?<!b)", "(?<=^a)", "(?<!ab)", r"\b"];
    let atoms = ["a", "b", "-", ".", "[ab]", "[^a]", "^", "$"].into_iter().chain(behind);
    let atom = select(atoms.map(String::from).collect::<Vec<_>>());
    atom.prop_recursive(4, 12, 3, |inner| {
        let counts = select(vec!["*", "+", "?", "{2}", "{1,2}"]);
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
            1 => (inner.clone(), inner.clone()).prop_map(|(left, right)| format!("(?:{left}|{right})")),
            2 => (inner.clone(), counts).prop_map(|(body, count)| format!("(?:{body}){count}")),
            2 => (select(vec!["=", "!"]), inner).prop_map(|(sign, body)| format!("(?{sign}{body})")),
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(20_270_104), failure_persistence: None, ..Config::default() })]

    #[test]
    fn drawn_patterns_are_decided_and_no_short_string_refutes_a_yes(shared in pattern(), old in pattern(), new in pattern()) {
        let schemas = [old, new].map(|own| string(&format!("^{shared}{own}")));
        let validators = schemas.each_ref().map(|it| Validator::new(&Schema::new(it.clone()), Options::default()));
        let [Ok(old), Ok(new)] = validators else { return Ok(()) };
        let report = check(schemas[0].clone(), schemas[1].clone());
        let mut texts = vec![String::new()];
        for index in 0..40 {
            texts.extend(["a", "b", "-"].map(|letter| format!("{}{letter}", texts[index])));
        }
        for (direction, [own, other]) in Direction::BOTH.into_iter().zip([[&old, &new], [&new, &old]]) {
            let answer = report.answer(direction);
            prop_assert_ne!(answer.verdict, Unknown, "{:?} {:?}", schemas, answer);
            for text in texts.iter().filter(|_| answer.verdict == Yes).map(|it| json!(it).to_string()) {
                let accepts = |validator: &Validator| validator.is_valid(text.as_bytes()).unwrap();
                prop_assert!(!accepts(own) || accepts(other), "{} refutes {:?}", text, schemas);
            }
        }
    }
}
