//! Conditions, paths, expressions and names.

use docschema_core::compact::LayoutId;
use docschema_core::json;
use docschema_core::migrate::{Chain, Subject};
use docschema_core::select::{Condition, Projection, Split};
use docschema_core::set::keys::HistoryKey;
use docschema_core::version::Version;
use serde_json::{Value, json};

use crate::mutation::{fuzz, fuzz_text};
use crate::record;

#[test]
fn conditions() {
    let samples =
        ["n>=35.0", "x < -2.5e3", "list.b!=x", "/object/a/~0==\"7\"", "no=null", "id=1 and é=[1]"];
    fuzz_text(&samples, |text| text.parse::<Condition>().ok().map(|it| _ = it.holds(&record())));
}

#[test]
fn field_paths() {
    fuzz_text(&["n,list.a,object.b", "/object/a/~0,/list/~1,name"], |text| {
        let (fields, mut kept) =
            (text.split(',').map(String::from).collect::<Vec<_>>(), Vec::new());
        Projection::new(&fields).write(&record(), &mut kept);
        (json::parse::<Value>(&kept).unwrap() != json!({})).then_some(())
    });
}

fn migrate(steps: Value) -> Option<()> {
    let migration = json!({"layout": "it", "from": "v1", "to": "v2", "steps": steps});
    let chain =
        Chain::new(Subject::Layout("it".into()), &[serde_json::from_value(migration).ok()?]);
    let [from, to] = ["1", "2"].map(|number| number.parse().unwrap());
    chain.ok()?.upgrade(&mut record().to_value(), "", from, to).ok().map(drop)
}

#[test]
fn expressions() {
    let samples = [
        "round(hypot(n, x) / 10, 2) % 4 + -id * 1 - floor(x)",
        "n > 1 && !ok || has(self.no) ? list[size(list) - 1] : doc.object['b'][0]",
        "name.trim().split(' ').join('_').replace('_', \"\\u00e9\").substring(1, 3) + string(n)",
        "object.b.filter(it, it in [1, 2u]).map(it, {'a': int(it) / 2, 'b': self.?z.orValue(b'\\x01' == b'')})",
        "math.greatest(n, double('1.5')) + name.indexOf('é', 1) + size(name.charAt(3))",
    ];
    fuzz_text(&samples, |text| {
        migrate(json!([{"op": "compute", "path": "/r", "expression": text}]))
    });
}

#[test]
fn migration_steps() {
    let samples = [
        r#"[{"op":"rename","path":"/list/*/a","to":"c"},{"op":"move","path":"/object/a/~0","to":"/object/c/d"}]"#,
        r#"[{"op":"convert","path":"/x","to":"integer"},{"op":"convert","path":"/object/*/~0","to":"number"}]"#,
        r#"[{"op":"default","path":"/a/b","value":"1.5e3"},{"op":"convert","path":"/a/b","to":"integer"}]"#,
        r#"[{"op":"remove","path":"/object/*/b"},{"op":"convert","path":"/ok","to":"string"}]"#,
    ];
    fuzz(&samples, |text| migrate(json::parse(text).ok()?));
}

#[test]
fn versions_and_keys() {
    fuzz_text(&["1.20.3", "a.b/v10", "2/3", "docSchemas0012", "doc-schemas-9999"], |text| {
        fn reread<T: std::str::FromStr + ToString>(text: &str) -> Option<()> {
            let shown = text.parse::<T>().ok()?.to_string();
            assert_eq!(shown.parse::<T>().ok().map(|it| it.to_string()), Some(shown));
            Some(())
        }
        let key = HistoryKey::parse(text).map(|key| assert!(key.next() >= key));
        key.or(reread::<Version>(text)).or(reread::<LayoutId>(text)).or(reread::<Split>(text))
    });
}
