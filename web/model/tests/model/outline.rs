use docschema_web_model::outline::{Row, outline, row_of_change, visible};
use serde_json::json;

fn rows() -> Vec<Row> {
    outline(&json!({
        "properties": {
            "tags": {"type": "array", "items": {"type": ["string", "null"], "format": "uri"}},
            "pay": {"oneOf": [{"properties": {"by": {"const": "card"}}}, {"$ref": "#/$defs/cash"}]},
        },
        "$defs": {"cash": {"enum": [1, 2]}},
    }))
}

#[test]
fn rows_are_in_plain_words() {
    let line = |row: &Row| format!("{}{}: {}", " ".repeat(row.depth), row.label, row.summary);
    let expected = [
        "document: object",
        " tags: list",
        "  each item: uri or null",
        " pay: variants",
        "  one of: card: object",
        "   by: \"card\"",
        "  one of: cash: cash",
        " cash: 2 choices",
    ];
    assert_eq!(rows().iter().map(line).collect::<Vec<_>>(), expected);
}

#[test]
fn folding_hides_and_searching_reveals() {
    let is_folded = |pointer: &str| pointer == "/properties/pay";
    assert_eq!(visible(&rows(), is_folded, ""), [0, 1, 2, 3, 7]);
    assert_eq!(visible(&rows(), is_folded, " BY"), [0, 3, 4, 5]);
}

#[test]
fn a_new_requirement_belongs_to_its_field() {
    assert_eq!(row_of_change(&rows(), "/required", "/pay").unwrap().label, "pay");
}
