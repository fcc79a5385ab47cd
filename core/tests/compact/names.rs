//! The table of short names, and which names enter it.

use docschema_core::compact::{Encoding, Encodings, Names, Survey, Vocabulary, short_id};
use docschema_core::json::Document;
use serde_json::{Value, json};

use crate::{decode, encode, encodings, graph};

#[test]
fn ids_count_in_base_62() {
    assert_eq!(
        [0, 10, 36, 61, 62, 3843, 3844].map(short_id),
        ["0", "A", "a", "z", "10", "zz", "100"]
    );
    let mut encodings = Encodings::default();
    let names: Vec<_> = (0..4000).map(|number| format!("field {number}")).collect();
    encodings.names.add(names.iter().map(String::as_str));
    let document: Value = names.iter().map(|name| (name.clone(), json!(name))).collect();
    assert_eq!(
        decode(&encodings, &encode(&encodings, &document, Encoding::ShortNames)).unwrap(),
        document
    );
}

#[test]
fn names_are_shortened_at_every_depth_and_a_longer_table_reads_the_same() {
    let mut encodings = encodings(r#"{"names": ["lines", "price"]}"#);
    let document = json!({"lines": [[{"price": 1, "0": 2, "sku-1": 3, "later": 4}]]});
    let stored = encode(&encodings, &document, Encoding::ShortNames);
    assert_eq!(stored, r#"{"~":1,"0":[[{"1":1,"~0":2,"sku-1":3,"~later":4}]]}"#);
    encodings.names.add(["price", "later"]);
    assert_eq!(decode(&encodings, &stored).unwrap(), document);
}

#[test]
fn extended_json_keeps_its_names() {
    let encodings = encodings(r#"{"names": ["at", "$timestamp", "t"]}"#);
    let document = json!({"at": [{"$timestamp": {"t": 1, "i": 2}}, {"$other": 3, "t": 4}]});
    let stored = encode(&encodings, &document, Encoding::ShortNames);
    assert_eq!(stored, r#"{"~":1,"0":[{"$timestamp":{"t":1,"i":2}},{"$other":3,"2":4}]}"#);
    assert_eq!(decode(&encodings, &stored).unwrap(), document);
}

#[test]
fn a_table_that_repeats_a_name_is_refused() {
    assert!(serde_json::from_str::<Names>(r#"["a", "b", "a", "c"]"#).is_err());
}

fn survey(schema: Value, documents: impl Iterator<Item = Value>) -> (Survey, Vocabulary) {
    let (mut survey, vocabulary) = (Survey::default(), Vocabulary::new(&graph(schema)));
    for document in documents {
        survey.add(&Document::parse(document.to_string().as_bytes()).unwrap(), &vocabulary);
    }
    (survey, vocabulary)
}

#[test]
fn keys_of_maps_stay_out_of_the_table() {
    let schema =
        json!({"properties": {"stock": {"additionalProperties": {"required": ["count"]}}}});
    let documents = (0..300).map(
        |n| json!({"stock": {"everywhere": {"count": n}}, "undeclared": {format!("sku-{n}"): n}}),
    );
    let (survey, vocabulary) = survey(schema, documents);
    let names = survey.names(&vocabulary, &Names::default());
    assert_eq!(names, ["stock", "count", "undeclared", "docSchema", "docSchemaVersion"]);
}

#[test]
fn a_field_that_few_documents_hold_gets_no_slot() {
    let documents = (0..100).map(|n| match n {
        0 => json!({"id": n, "rare": true, "docSchema": "a"}),
        _ => json!({"id": n, "docSchema": "a"}),
    });
    let slots = survey(json!({}), documents).0.slots(vec!["id", "rare"], "docType");
    assert_eq!(slots, ["id", "docSchema"]);
}
