//! Whatever a document holds, every encoding gives it back.

use docschema_core::compact::{Encoding, EncodingKind, Encodings, may_be_compact};
use docschema_core::json::{Document, MAX_DEPTH};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::awkward::{document, seeded};
use crate::{decode, encode, encodings};

const ALL: [EncodingKind; 4] =
    [EncodingKind::Plain, EncodingKind::Positional, EncodingKind::Bytes, EncodingKind::ShortNames];

fn things() -> Encodings {
    encodings(
        r#"{
        "layouts": {
            "thing/v1": {
                "fields": ["a", ["thing.list/v1"], "object", "b"],
                "nested": {"list": "thing.list/v1", "object": "thing.list/v1"}
            },
            "thing/v2": {"fields": ["datatype", "data", "~", "~absent", "~plain", ""]},
            "thing.list/v1": {"fields": ["a", "b"]}
        },
        "names": ["a", "1", "data", "~", "", "list"]
    }"#,
    )
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn decoding_undoes_encoding(document in document(), layout in "thing/v[12]") {
        let encodings = things();
        for encoding in ALL {
            let stored = encode(&encodings, &document, Encoding::new(encoding, encodings.layouts.get(&layout).ok()));
            prop_assert_eq!(&decode(&encodings, &stored).unwrap(), &document, "{}", stored);
            let read = encodings.decode(&mut Document::parse(stored.as_bytes()).unwrap()).unwrap();
            prop_assert_eq!(read.kind(), encoding);
            prop_assert!(read == Encoding::Plain || may_be_compact(stored.as_bytes()));
        }
    }

    #[test]
    fn a_reader_that_lacks_layouts_or_names_says_so_and_never_misreads(document in document()) {
        let (current, stale) = (things(), encodings(r#"{"names": ["a"]}"#));
        for encoding in ALL {
            let stored = encode(&current, &document, Encoding::new(encoding, current.layouts.get("thing/v1").ok()));
            let mut read = Document::parse(stored.as_bytes()).unwrap();
            match stale.decode(&mut read) {
                Ok(_) => prop_assert_eq!(&read.to_value(), &document),
                Err(error) => prop_assert!(error.may_be_stale(), "{}", error),
            }
        }
    }

    #[test]
    fn the_shortcut_agrees_with_decoding_even_on_damaged_text(
        mut document in document(),
        place in any::<prop::sample::Index>(),
        byte in prop::sample::select(&br#"{}[],:"\ 01~_$nA"#[..]),
    ) {
        let encodings = things();
        let flat = encodings.layouts.get("thing.list/v1").ok();
        for kind in ALL.into_iter().rev() {
            let mut stored = encode(&encodings, &document, Encoding::new(kind, flat)).into_bytes();
            for _ in 0..2 {
                if let Some((quick, encoding)) = encodings.shortcut(&stored) {
                    let mut decoded = Document::parse(&stored).unwrap();
                    prop_assert_eq!(encodings.decode(&mut decoded).unwrap(), encoding);
                    prop_assert_eq!(quick.to_value(), decoded.to_value());
                }
                *place.get_mut(&mut stored) = byte;
            }
            // With annotations there is no shortcut.
            document.as_object_mut().unwrap().retain(|name, _| name == "a" || name == "b");
        }
    }

    #[test]
    fn any_stored_document_is_read_or_refused(stored in document()) {
        if let Ok(read) = decode(&things(), &stored.to_string()) {
            prop_assert!(read.is_object());
        }
    }
}

#[test]
fn the_databases_own_fields_stay_where_they_are() {
    let encodings = things();
    let document = json!({"_id": "k", "_attachments": {"a": {"data": 1}}, "~": 1, "a": {"_id": 2}});
    for kind in ALL {
        let stored = encode(
            &encodings,
            &document,
            Encoding::new(kind, encodings.layouts.get("thing/v1").ok()),
        );
        let members: Value = serde_json::from_str(&stored).unwrap();
        assert_eq!(members["_id"], "k");
        assert_eq!(members["_attachments"], document["_attachments"]);
        assert_eq!(decode(&encodings, &stored).unwrap(), document);
    }
}

#[test]
fn the_deepest_documents_survive() {
    let encodings = things();
    for depth in [55, 61, 62, MAX_DEPTH] {
        let document = (1..depth).fold(json!({"~plain": 1}), |inner, _| json!({"a": inner}));
        for kind in ALL {
            let encoding = Encoding::new(kind, encodings.layouts.get("thing/v1").ok());
            assert_eq!(
                decode(&encodings, &encode(&encodings, &document, encoding)).unwrap(),
                document
            );
        }
    }
}

#[test]
fn long_texts_in_bytes_leave_earlier_ones_in_place() {
    let encodings = things();
    let texts: Vec<_> = (0..300).map(|length| "é".repeat(length * 7)).collect();
    let document = json!({"note": "line\nbreak", "a": texts, "other": "tab\t"});
    let stored =
        encode(&encodings, &document, Encoding::Bytes(encodings.layouts.get("thing/v1").unwrap()));
    assert_eq!(decode(&encodings, &stored).unwrap(), document);
}

#[test]
fn usual_documents_take_the_shortcut() {
    let encodings = things();
    for document in [json!({"a": 1.5, "b": "é\n"}), json!({"b": null})] {
        for kind in &ALL[1..] {
            let encoding = Encoding::new(*kind, encodings.layouts.get("thing.list/v1").ok());
            let stored = encode(&encodings, &document, encoding);
            assert_eq!(encodings.shortcut(stored.as_bytes()).unwrap().0.to_value(), document);
        }
    }
}
