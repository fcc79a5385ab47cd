//! Stored encodings, their layouts, and batches.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use docschema_core::compact::batch::{self, Batch, BatchEncoding, Column, Paging};
use docschema_core::compact::{Encoding, EncodingKind, Encodings, Nested};
use docschema_core::json::{self, Document};
use serde_json::{Value, json};

use crate::RECORD;
use crate::mutation::fuzz;

const ENCODINGS: &str = r#"{"names":["n","list","a","~"],"layouts":{
    "it/v1":{"fields":["n","x","id","name","no","absent","list","object"],"nested":{"list":"part/v1","object":"part/v1"}},
    "flat/v1":{"fields":["n","x","id","absent","name","ok","no"]},
    "pair/v1":{"fields":[["part/v1"],"b"]},"part/v1":{"fields":["a","b"]}}}"#;

fn encodings() -> Encodings {
    json::parse(ENCODINGS.as_bytes()).unwrap()
}

const FLAT: &str = r#"{"n":35,"x":-2.5,"id":9007199254740993,"name":"é\n","ok":true,"no":null}"#;

/// A nested document, and a flat one that the shortcut reads.
fn stored(encodings: &Encodings, encoding: EncodingKind) -> Option<Vec<Vec<u8>>> {
    let encode = |(text, layout): (&str, _)| {
        let encoding = Encoding::new(encoding, encodings.layouts.get(layout).ok());
        encodings
            .encode(&Document::parse(text.as_bytes()).unwrap(), encoding, &Nested::default())
            .ok()?
    };
    [(RECORD, "it/v1"), (FLAT, "flat/v1")].into_iter().map(encode).collect()
}

/// What is decoded is JSON, and the same as text, as a tree and by the shortcut.
fn decode(encodings: &Encodings, stored: &[u8]) -> Option<Value> {
    let text = Document::parse(stored).ok().and_then(|mut document| {
        encodings.decode(&mut document).ok()?;
        assert_eq!(json::parse::<Value>(&document.to_text()).unwrap(), document.to_value());
        Some(document.to_text())
    });
    if let Some((quick, _)) = encodings.shortcut(stored) {
        assert!(Some(quick.to_text()) == text, "the shortcut gives {}", quick.to_value());
    }
    json::parse(&text?).ok()
}

#[test]
fn positional_documents() {
    let encodings = encodings();
    let mut samples = stored(&encodings, EncodingKind::Positional).unwrap();
    let pair = br#"{"datatype":"pair/v1","data":[[[1,2],{"~plain":3}],{"datatype":"part/v1","data":[4,5]}],"by":"me"}"#;
    samples.push(pair.into());
    fuzz(&samples, |it| decode(&encodings, it).map(drop));
}

#[test]
fn byte_documents() {
    let encodings = encodings();
    for sample in stored(&encodings, EncodingKind::Bytes).unwrap() {
        fuzz(&[&sample], |it| decode(&encodings, it).map(drop));
        let sample: Value = json::parse(&sample).unwrap();
        fuzz(&[BASE64_STANDARD.decode(sample["data"].as_str().unwrap()).unwrap()], |bytes| {
            let mut stored = sample.clone();
            stored["data"] = BASE64_STANDARD.encode(bytes).into();
            decode(&encodings, stored.to_string().as_bytes()).map(drop)
        });
    }
}

#[test]
fn short_names() {
    let encodings = encodings();
    let mut samples = stored(&encodings, EncodingKind::ShortNames).unwrap();
    samples.push(br#"{"~":1,"0":35,"~n":"twice","1":[{"a-b":1,"~a-b":2}]}"#.into());
    samples.push(br#"{"~":1,"0":35,"~n":"between","0":7}"#.into());
    samples.push(br#"{"~":1,"0":35,"000":7}"#.into());
    fuzz(&samples, |it| decode(&encodings, it).map(drop));
}

#[test]
fn layouts() {
    fuzz(&[ENCODINGS], |text| {
        let encodings: Encodings = json::parse(text).ok()?;
        for encoding in [EncodingKind::ShortNames, EncodingKind::Positional, EncodingKind::Bytes] {
            for (stored, text) in stored(&encodings, encoding)?.iter().zip([RECORD, FLAT]) {
                assert_eq!(decode(&encodings, stored), json::parse(text.as_bytes()).ok());
            }
        }
        Some(())
    });
}

fn fuzz_batches(encoding: BatchEncoding) {
    let table = (0..9).map(|n| json!({"a": n, "b": n * 70_000, "c": f64::from(n) / 3.0, "d": format!("é{}", n % 3), "e": "x"}));
    let paging =
        Paging { keys: Some(["a", "b", "c"].map(String::from).into()), next: Some("c".into()) };
    let samples = [
        (table.collect::<Value>().to_string(), Paging::default()),
        (format!(r#"[{RECORD},{{"n":1,"x":null}},{{"name":"a"}}]"#), paging),
    ];
    let samples =
        samples.map(|(list, paging)| batch::encode(list.as_bytes(), &paging, encoding).unwrap());
    fuzz(&samples, |bytes| {
        // A count near the limit is honoured, which takes long.
        let batch = Batch::read(bytes).ok().filter(|it| !(10_000..=1 << 26).contains(&it.count))?;
        let length = |column: &Column<'_>| match column {
            Column::Numbers(numbers) => numbers.len(),
            Column::Coded { codes, .. } => codes.len(),
        };
        for member in batch.members().into_iter().flatten() {
            assert_eq!(length(&member.values), member.rows.map_or(batch.count, |rows| rows.len()));
        }
        for fields in [None, Some(&["absent", "a", "name"][..])] {
            assert!(batch.columns(fields).ok()?.iter().all(|(_, it)| length(it) == batch.count));
        }
        Some(())
    });
}

#[test]
fn positional_batches() {
    fuzz_batches(BatchEncoding::Positional);
}

#[test]
fn byte_batches() {
    fuzz_batches(BatchEncoding::Bytes);
}
