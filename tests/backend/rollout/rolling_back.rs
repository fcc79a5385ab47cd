//! Undoing a migration, with what was written or edited since.

use serde_json::{Value, json};

use super::{Shop, cents, euros, new, old, times_100, to_cents};
use crate::support::{Folder, object, tagged};

#[tokio::test]
async fn edited_and_new_documents_go_back_too() {
    for form in ["plain", "positional", "short-names"] {
        let shop = Shop::new().await;
        let first = json!({"type": "p", "price": 19.9, "legacy": "kept"});
        shop.0
            .plant_all(["same", "noted", "repriced"].map(|key| (key.to_owned(), first.clone())))
            .await;
        shop.release(cents(), to_cents()).await;
        shop.run(&format!("compact p --as {form}"), 0);
        shop.run("migrate p --apply", 0);
        shop.edit("noted", "note", "later").await;
        shop.edit("repriced", "price", 250).await;
        shop.0.plant("new", new(700)).await;
        shop.0.plant("named", tagged("p", "2.0.0", new(800))).await;
        shop.0.plant("old", old(9)).await;

        assert_eq!(shop.run("migrate p --undo --json", 0).json()["documents"]["changed"], 5);
        for changed in [5, 0] {
            let done = shop.run("migrate p --undo --apply --json", 0).json();
            assert_eq!(done["documents"]["changed"], changed);
            for (key, expected) in [
                ("same", first.clone()),
                ("noted", json!({"type": "p", "price": 19.9, "legacy": "kept", "note": "later"})),
                ("repriced", json!({"type": "p", "price": 2.5, "legacy": "kept"})),
                ("new", old(7)),
                ("named", tagged("p", "1.0.0", old(8))),
                ("old", old(9)),
            ] {
                assert_eq!(shop.get(key).await, expected, "{form}");
            }
        }
        assert_eq!(shop.versions(), json!({"1.0.0": 6}));
    }
}

#[tokio::test]
async fn what_cannot_be_derived_is_listed_until_it_is_written() {
    let name = |fields: &[&str]| {
        let properties =
            Value::from_iter(fields.iter().chain(&["note"]).map(|it| (*it, json!({}))));
        json!({"properties": properties, "required": fields})
    };
    let shop = Shop::on(Folder::new(), name(&["first", "last"])).await;
    shop.0.plant("a", json!({"type": "p", "first": "A B", "last": "C"})).await;
    let compute =
        |path, expression| json!({"op": "compute", "path": path, "expression": expression});
    let remove = |path| json!({"op": "remove", "path": path});
    let steps = json!([compute("/full", "first + ' ' + last"), remove("/first"), remove("/last")]);
    shop.release(name(&["full"]), steps.clone()).await;
    shop.run("migrate p --apply", 0);
    shop.edit("a", "note", 1).await;
    shop.0.plant("b", json!({"type": "p", "full": "D E"})).await;

    let out = shop.run("migrate p --undo --apply", 1).out;
    assert!(out.contains("b: no derived steps take it back to 1.0.0"), "{out}");
    assert_eq!(shop.get("a").await, json!({"type": "p", "first": "A B", "last": "C", "note": 1}));
    let parts = [compute("/first", "full.split(' ')[0]"), compute("/last", "full.split(' ')[1]")];
    let reverse = json!([parts[0], parts[1], remove("/full")]);
    shop.add(json!({"from": "1.0.0", "to": "2.0.0", "steps": steps, "reverse": reverse}));
    shop.run("migrate p --undo --apply", 0);
    assert_eq!(shop.get("b").await, json!({"type": "p", "first": "D", "last": "E"}));
}

#[tokio::test]
async fn a_result_that_looks_new_is_tagged_and_so_never_goes_back_twice() {
    let shop = Shop::new().await;
    shop.0.plant("a", old(5)).await;
    let mut schema = euros();
    schema["description"] = "in cents".into();
    shop.release(schema, json!([times_100()])).await;
    shop.run("migrate p --apply --from 1.0.0", 0);
    shop.0.plant("b", old(700)).await;
    shop.run("migrate p --undo --apply", 3);
    assert_eq!(shop.get("a").await["price"], 500);
    for _ in 0..2 {
        shop.run("migrate p --undo --apply --from 2.0.0", 0);
        assert_eq!(shop.get("a").await, old(5));
        assert_eq!(shop.get("b").await, tagged("p", "1.0.0", old(7)));
    }
}

#[tokio::test]
async fn a_stuck_document_does_not_hold_up_an_earlier_major() {
    let shop = Shop::new().await;
    shop.0.plant_all(["a", "edited", "stuck"].map(|key| (key.to_owned(), old(5)))).await;
    shop.release(cents(), to_cents()).await;
    shop.run("migrate p --apply", 0);
    let mut third = object(json!({"amount": {}, "unit": {}, "note": {}}));
    third["required"] = json!(["amount"]);
    shop.release(third, json!([{"op": "rename", "path": "/price", "to": "amount"}])).await;
    shop.run("migrate p --apply", 0);
    shop.edit("edited", "amount", 900).await;
    shop.edit("stuck", "amount", "much").await;

    shop.run("migrate p --undo --to 3.0.0", 1);
    let done = shop.run("migrate p --undo --to 2.0.0 --apply --json", 1).json();
    assert_eq!([&done["documents"]["changed"], &done["documents"]["failed"]], [2, 1]);
    assert_eq!([shop.get("a").await, shop.get("edited").await], [old(5), old(9)]);
}

#[tokio::test]
async fn the_last_run_can_be_undone_alone() {
    let shop = Shop::new().await;
    shop.release(cents(), to_cents()).await;
    for key in ["a", "b"] {
        shop.0.plant(key, old(5)).await;
        shop.run("migrate p --apply", 0);
    }
    shop.run("migrate p --apply", 0);
    shop.0.plant("c", new(700)).await;
    for a in [new(500), old(5)] {
        shop.run("migrate p --undo --last-run --apply", 0);
        assert_eq!(
            [shop.get("a").await, shop.get("b").await, shop.get("c").await],
            [a, old(5), new(700)]
        );
    }
    assert!(shop.run("migrate p --undo --last-run", 2).error.contains("no originals"));
}
