//! JSON text, files of documents and CSV.

use std::io::Cursor;

use docschema_bucket::input::{Input, Shape, Table};
use docschema_core::json::{self, Document, Locator};
use docschema_core::schema::Schema;
use docschema_core::schema::graph::Graph;
use serde_json::{Value, json};

use crate::RECORD;
use crate::mutation::fuzz;

#[test]
fn json_text() {
    fuzz(
        &[RECORD, "[0,-0,1E+2,\"\\u0061\\/\"]", "\u{feff} \"sixteen bytes or more\"\r\n"],
        |text| {
            let live = Document::parse_live(text).is_ok();
            let document = Document::parse(text);
            let [ours, serdes] =
                [document.as_ref().ok().map(Document::to_value), json::parse(text).ok()];
            assert_eq!(ours, serdes);
            assert_eq!(json::parse::<Value>(&document.ok()?.to_text()).ok(), ours);
            assert!(live);
            Locator::new(str::from_utf8(text).unwrap()).span("/list/0/b").map(drop)
        },
    );
}

#[test]
fn files_of_documents() {
    let extended = r#"{"_id":{"$oid":"65a1b2c3d4e5f60718293a4b"},"a":[{"$date":{"$numberLong":"-1"}},
        {"$date":"2030-01-02T03:04:05Z"},{"$numberDecimal":"1.10"},{"$timestamp":{"t":1,"i":2}},
        {"$binary":{"base64":"//8=","subType":"04"}},{"$regularExpression":{"pattern":"a","options":"i"}}]}"#;
    let dump = r#"{"total_rows":2,"rows":[{"id":"a","doc":{"_id":"_design/a"}},{"doc":null},{"doc":{}}],"offset":0}"#;
    fuzz(
        &[&format!("[{RECORD},\n1]"), "{\"a\":1}\r\n\r{}\n[2]", "{\n}{} 3", extended, dump],
        |text| {
            let read = |shape| {
                let mut input = Input::new(Cursor::new(text.to_vec()), shape);
                while let Some(chunk) = input.next_chunk().ok()? {
                    for record in chunk.records() {
                        Document::parse(record.text).map_err(|error| record.in_file(error)).ok()?;
                    }
                }
                Some(())
            };
            [Shape::Lines, Shape::Values, Shape::ValuesOrList]
                .map(read)
                .into_iter()
                .flatten()
                .next()
        },
    );
}

#[test]
fn csv() {
    let schema = Schema::new(json!({"properties": {
        "id": {"type": "string"}, "n": {"type": ["number", "null"]}, "ok": {"type": "boolean"},
        "day": {"type": "string", "format": "date"}, "size": {"enum": ["S", "É"]},
        "home": {"properties": {"rooms": {"type": "array"}, "home": {"$ref": "#/properties/home"}}},
    }}));
    let graph = Graph::new(&schema, Default::default()).unwrap();
    let samples = [
        "id,n,ok,home.rooms\r\n\"a \"\"b\"\"\n\",\"-1,234.5\",yes,[1]\r\n,,,\r\nTotal,,,1\r\nb,1e3,0,",
        "id,home.rooms[0].a,home.rooms.1,t.0,t[1]\nObjectId(65a1b2c3d4e5f60718293a4b),'=1,,01,1e+17\n",
        "Title;;\n\nID; N; home.home.rooms\né; 1.234,5; \"[]\"\n",
        "\u{feff}sep=\t\rsize\tn\tday\ré \t.5\t31.1.2030\r",
    ];
    fuzz(&samples, |text| {
        Table::guessed(text, Default::default()).ok();
        let (mut table, columns) =
            Table::open(Cursor::new(text.to_vec()), Some(&graph), Default::default()).ok()?;
        while let Some(rows) = table.rows().ok()? {
            assert!(rows.is_sorted_by(|a, b| a.line < b.line));
            for row in rows {
                assert!(row.document(&columns).ok()?.is_object());
            }
        }
        Some(())
    });
}
