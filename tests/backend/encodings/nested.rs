//! Documents in a team's layouts that lie inside other documents.

use serde_json::{Value, json};

use super::{add_steps, printed};
use crate::support::Fixture;

/// A drawing with a declared list of two lines, and a third that names its layout.
async fn drawing() -> Fixture {
    let fixture = Fixture::new().await;
    for (id, fields) in [
        ("line/v1", json!(["mm", "colour"])),
        ("line/v2", json!(["colour", "cm"])),
        ("drawing/v1", json!([["line/v1"], "border"])),
        ("drawing/v2", json!(["frame", ["line/v2"]])),
    ] {
        fixture.plant(&format!("datatype/{id}"), json!({"fields": fields})).await;
    }
    let data = json!([[[10, "red"], [20, "blue"]], {"datatype": "line/v1", "data": [30, "grey"]}]);
    fixture.plant("d", json!({"datatype": "drawing/v1", "data": data})).await;
    fixture
}

fn to_centimetres(scope: &str) -> [Value; 2] {
    [
        json!({"op": "compute", "path": format!("{scope}/cm"), "expression": "mm / 10"}),
        json!({"op": "remove", "path": format!("{scope}/mm")}),
    ]
}

fn rename_border() -> Value {
    json!({"op": "rename", "path": "/border", "to": "frame"})
}

fn stored(fixture: &Fixture) -> Value {
    printed(&fixture.folder, "export --raw")[0]["data"].take()
}

#[tokio::test]
async fn a_layouts_migration_reaches_nested_documents_once_and_is_undone() {
    let fixture = drawing().await;
    let (folder, before) = (&fixture.folder, stored(&fixture));
    add_steps(folder, "line", json!(to_centimetres("")));
    let changed =
        || folder.run("migrate line --apply --json").json()["documents"]["changed"].take();
    assert_eq!([changed(), changed()], [1, 0]);
    let line = |colour, cm| json!({"datatype": "line/v2", "data": [colour, cm]});
    assert_eq!(stored(&fixture), json!([[line("red", 1), line("blue", 2)], line("grey", 3)]));

    let server = folder.serve("");
    let mut edited = server.get("docs/d").body;
    edited["line"][1]["cm"] = 5.into();
    assert_eq!(server.send("PUT docs/d", &edited).status, 200);
    assert_eq!(stored(&fixture), json!([[line("red", 1), line("blue", 5)], line("grey", 3)]));
    edited["line"][1]["cm"] = 2.into();
    assert_eq!(server.send("PUT docs/d", &edited).status, 200);
    assert_eq!(folder.run("migrate line --undo --apply").status, 0);
    assert_eq!(stored(&fixture), before);
}

#[tokio::test]
async fn items_follow_the_layout_that_their_list_comes_to_declare() {
    let fixture = drawing().await;
    let folder = &fixture.folder;
    add_steps(folder, "drawing", json!([rename_border()]));
    let refused = folder.run("migrate drawing --apply");
    assert!(refused.status == 1 && refused.out.contains("at /line/0: "), "{}", refused.out);

    add_steps(folder, "line", json!(to_centimetres("")));
    let line = |colour, cm| json!({"colour": colour, "cm": cm});
    let upgraded = [json!({"frame": line("grey", 3), "line": [line("red", 1), line("blue", 2)]})];
    let frame = json!({"datatype": "line/v1", "data": [30, "grey"]});
    let [compute, remove] = to_centimetres("/line/*");
    for steps in [json!([rename_border()]), json!([rename_border(), compute, remove])] {
        add_steps(folder, "drawing", steps);
        assert_eq!(printed(folder, "export --upgrade"), upgraded);
        assert_eq!(folder.run("migrate drawing --apply").status, 0);
        assert_eq!(stored(&fixture), json!([frame, [["red", 1], ["blue", 2]]]));
        assert_eq!(printed(folder, "export --upgrade"), upgraded);
        assert_eq!(folder.run("migrate drawing --undo --apply").status, 0);
    }
}

#[tokio::test]
async fn steps_that_nest_copies_without_end_are_stopped() {
    let fixture = Fixture::new().await;
    for id in ["box/v1", "box/v2"] {
        fixture.plant(&format!("datatype/{id}"), json!({"fields": ["inner"]})).await;
    }
    let boxed = |inner| json!({"datatype": "box/v1", "data": [inner]});
    fixture.plant("b", boxed(boxed(Value::Null))).await;
    let step = json!({"op": "compute", "path": "/inner/inner", "expression": "inner"});
    add_steps(&fixture.folder, "box", json!([step]));
    let ran = fixture.folder.run("migrate box --apply");
    assert_eq!(ran.status, 1, "{}{}", ran.out, ran.error);
}
