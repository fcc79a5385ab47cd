//! Computed values, conditions and their bounds.

use serde_json::{Value, json};

use crate::json;
use crate::migrations::run;

fn compute(expression: &str) -> Result<Value, String> {
    let document = json(
        r#"{"n": 35, "x": 2.5, "id": 9007199254740993, "huge": 123456789012345678901234567890,
            "long": 0.50000000000000000001, "price": 1.50, "name": " Ada Lovelace", "list": [1, 2.5], "a b": {"c": null}}"#,
    );
    let steps = json!([{"op": "compute", "path": "/result", "expression": expression}]);
    Ok(run(steps, document)?["result"].take())
}

#[test]
fn numbers_behave_as_in_json() {
    for (expression, result) in [
        ("n / 10", "3.5"),
        ("n / 5 % 4", "3"),
        ("x * 2 + n - 0.5", "39.5"),
        ("n > x && n == 35.0", "true"),
        ("id + 2", "9007199254740995"),
        ("[huge]", "[123456789012345678901234567890]"),
        ("n > 0 ? price : 0", "1.50"),
        (
            "[long, 0].filter(it, it > 0) + [{'a': long}.a]",
            "[0.50000000000000000001,0.50000000000000000001]",
        ),
        (
            "[long * 2, -long, math.greatest([long, 0]), round(long, 1)]",
            "[1.00000000000000000002,-0.5,0.5,0.5]",
        ),
        ("string(long) + ' ' + string(huge).substring(27)", r#""0.50000000000000000001 890""#),
        ("[19.90 * 100, int(19.9 * 100), 0.1 + 0.2, 1.1 - 1, 0.3 / 0.1]", "[1990,1990,0.3,0.1,3]"),
        (
            "[round(1.005, 2), round(-2.5), round(1250, -2), 1 / 3]",
            "[1.01,-3,1300,0.3333333333333333]",
        ),
        ("[id / 2, id * 1.0, huge == huge]", "[4503599627370496.5,9007199254740993,true]"),
        ("['ll'.replace('l', 'L', 1), 'll'.replace('l', 'L', -1)]", r#"["Ll","LL"]"#),
        ("list[size(list) - 1]", "2.5"),
        ("list.filter(it, it > 1).map(it, it * 2)", "[5]"),
        ("math.greatest(n, x) + math.sqrt(4) + floor(x)", "39"),
        (
            "name.trim().split(' ').join('_').replace('_', '-').lowerAscii() + string(n)",
            r#""ada-lovelace35""#,
        ),
        ("{'z': self['a b'].c, 'a': self.?missing.orValue(1)}", r#"{"a":1,"z":null}"#),
    ] {
        assert_eq!(
            compute(expression).map(|it| it.to_string()).as_deref(),
            Ok(result),
            "{expression}"
        );
    }
}

#[test]
fn mistakes_and_excess_are_refused() {
    let doubling = format!("[name]{}", ".map(s, s + s + s + s)".repeat(20));
    let nesting = format!("{}1{}", "(".repeat(500), ")".repeat(500));
    for (expression, cause) in [
        ("n +", "cannot be read at column 4"),
        ("sine(x)", "there is no function \"sine\""),
        ("sqrt(x, 2)", "\"sqrt\" cannot be called with 2 arguments"),
        ("false && name.replace('a') == ''", "cannot be called with 1 argument"),
        ("false && name.trim(1) == ''", "cannot be called with 1 argument"),
        ("missing + 1", "there is no field \"missing\""),
        ("name * 2", "'*' applied to '(string, int)'"),
        ("n / 0", "the result is inf"),
        ("huge + 1", "number beyond 64 bits"),
        ("self['a b'].c * 2", "a b.c is null"),
        ("id * id", "exceeds 64 bits"),
        (&doubling, "builds more than 64 MiB"),
        (&nesting, "cannot be read"),
    ] {
        let error = compute(expression).unwrap_err();
        assert!(error.contains(cause), "{expression}: {error}");
    }
}

#[test]
fn a_condition_on_a_missing_or_unfit_value_does_not_hold() {
    let steps = |when| json!([{"op": "remove", "path": "/a", "when": when}]);
    assert_eq!(run(steps("n > 10"), json!({"a": 1, "n": 10.5})).unwrap(), json!({"n": 10.5}));
    for kept in [json!({"a": 1}), json!({"a": 1, "n": null}), json!({"a": 1, "n": "x"})] {
        assert_eq!(run(steps("n > 10"), kept.clone()).unwrap(), kept);
    }
    for when in ["n > 1", "n + 1 > 1"] {
        let error = run(steps(when), json(r#"{"n": 123456789012345678901234567890}"#)).unwrap_err();
        assert!(error.contains("beyond 64 bits"), "{error}");
    }
    assert!(run(steps("a"), json!({"a": 1})).is_err());
}
