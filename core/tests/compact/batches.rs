//! Batches give back their documents, and the same columns in either encoding.

use docschema_core::compact::EncodingError;
use docschema_core::compact::batch::{
    self, Batch, BatchEncoding, Column, Labels, Lines, Member, Paging,
};
use docschema_core::json::equal;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::awkward::{document, seeded};
use crate::json;

const BOTH: [BatchEncoding; 2] = [BatchEncoding::Positional, BatchEncoding::Bytes];

fn encode(documents: &Value, encoding: BatchEncoding) -> Vec<u8> {
    batch::encode(documents.to_string().as_bytes(), &Paging::default(), encoding).unwrap()
}

fn items(column: &Column<'_>) -> Vec<Option<Value>> {
    let (labels, codes) = match column {
        Column::Numbers(numbers) => return numbers.iter().map(|it| Some(json!(it))).collect(),
        Column::Coded { labels, codes } => (labels, codes),
    };
    let labels: Vec<Value> = match labels {
        Labels::Lines(Lines { text, ends }) => {
            let starts = [0].into_iter().chain(ends.iter().map(|end| *end as usize + 1));
            starts.zip(ends).map(|(start, end)| text[start..*end as usize].into()).collect()
        }
        Labels::Json { list, .. } => serde_json::from_slice(list).unwrap(),
    };
    codes.iter().map(|code| Some(labels[usize::try_from(*code).ok()?].clone())).collect()
}

fn documents(batch: &Batch<'_>) -> Result<Value, EncodingError> {
    let members = batch.members()?;
    let mut documents = vec![json!({}); batch.count];
    for Member { name, values, rows } in members {
        let (items, rows) = (items(&values), rows.unwrap_or((0..batch.count as i32).collect()));
        assert_eq!(items.len(), rows.len());
        for (row, item) in rows.into_iter().zip(items) {
            documents[row as usize][name] = item.unwrap();
        }
    }
    Ok(documents.into())
}

fn column<'a>(batch: &Batch<'a>, field: &str) -> Column<'a> {
    batch.columns(Some(&[field])).unwrap().remove(0).1
}

/// Numbers as their text, since NaN equals nothing.
fn cells(column: Column<'_>) -> Vec<Option<Value>> {
    match column {
        Column::Numbers(numbers) => numbers.iter().map(|it| Some(it.to_string().into())).collect(),
        coded => items(&coded),
    }
}

/// Documents of one shape, whose numbers suit a typed array.
fn table() -> impl Strategy<Value = Vec<Value>> {
    let row = (any::<i8>(), any::<i32>(), -40..40, prop::num::f64::NORMAL, "[ab]{0,2}");
    let row = row.prop_map(|(a, b, c, d, e)| {
        let mixed = if c % 2 == 0 { json!(c) } else { json!(f64::from(c) / 2.0) };
        json!({"a": a, "b": b, "c": f64::from(c) / 4.0, "d": d, "e": e, "f": mixed, "same": "x"})
    });
    prop::collection::vec(row, 0..40)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn documents_and_columns_come_back(given in prop_oneof![prop::collection::vec(document(), 0..6), table()]) {
        let list = Value::from(given.clone());
        let encoded = BOTH.map(|encoding| encode(&list, encoding));
        let [rows, bytes] = [0, 1].map(|encoding| Batch::read(&encoded[encoding]).unwrap());
        for read in [&rows, &bytes].map(|batch| documents(batch).unwrap()) {
            prop_assert!(equal(&read, &list), "{}", read);
        }
        for (field, _) in rows.columns(None).unwrap() {
            let [column, same] = [&rows, &bytes].map(|batch| column(batch, field));
            let expected = given.iter().map(|document| match (&column, document.get(field)) {
                (Column::Numbers(_), None | Some(Value::Null)) => Some(json!("NaN")),
                (Column::Numbers(_), Some(it)) => Some(json!(it.to_string().parse::<f64>().unwrap().to_string())),
                (_, value) => value.cloned(),
            });
            let expected: Vec<_> = expected.collect();
            prop_assert_eq!(&cells(column), &expected);
            prop_assert_eq!(&cells(same), &expected);
        }
    }

    #[test]
    fn a_damaged_batch_is_read_or_refused(given in table(), place in any::<prop::sample::Index>(), byte: u8) {
        for encoding in BOTH {
            let mut encoded = encode(&given.clone().into(), encoding);
            prop_assert!(Batch::read(&encoded[..place.index(encoded.len())]).is_err());
            *place.get_mut(&mut encoded) = byte;
            if let Ok(batch) = Batch::read(&encoded)
                && let (Ok(columns), Ok(_)) = (batch.columns(None), documents(&batch))
            {
                prop_assert!(columns.into_iter().all(|(_, column)| cells(column).len() == batch.count));
            }
        }
    }
}

#[test]
fn a_positional_batch_names_each_field_once() {
    let given = json!([{"x": 1, "y": 2, "kind": "p"}, {"x": 3, "y": 4, "kind": "p"}, {"x": 5, "kind": "p"}]);
    let paging =
        Paging { keys: Some(["a", "b", "c"].map(String::from).into()), next: Some("c".into()) };
    let encoded = BOTH
        .map(|encoding| batch::encode(given.to_string().as_bytes(), &paging, encoding).unwrap());
    let expected = r#"{"fields":["x","y"],"shared":{"kind":"p"},"rows":[[1,2],[3,4],{"x":5}],"keys":["a","b","c"],"next":"c"}"#;
    assert_eq!(str::from_utf8(&encoded[0]).unwrap(), expected);
    assert!(encoded.iter().all(|batch| Batch::read(batch).unwrap().paging == paging));
}

#[test]
fn large_integers_are_not_rounded_into_a_column_of_numbers() {
    let given = json(r#"[{"id": 9007199254740993}, {"id": 1}]"#);
    for encoding in BOTH {
        let encoded = encode(&given, encoding);
        let column = column(&Batch::read(&encoded).unwrap(), "id");
        assert_eq!(cells(column), [Some(given[0]["id"].clone()), Some(json!(1))]);
    }
}

#[test]
fn a_few_bytes_cannot_ask_for_billions_of_documents() {
    let batch = Batch::read(b"\xa2\x65count\x1a\xff\xff\xff\xff\x67columns\xa0").unwrap();
    assert!(batch.members().is_err() && batch.columns(Some(&["a"])).is_err());
}

#[test]
fn an_index_of_floats_is_refused() {
    let batch = b"\xa2\x65count\x00\x67columns\xa1\x61a\xa2\x65lines\x61x\x65index\xd8\x56\x40";
    assert!(Batch::read(batch).is_err_and(|error| error.to_string().contains("has floats")));
}
