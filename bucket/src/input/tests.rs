use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

fn read(text: &str, shape: Shape, chunk_bytes: usize) -> Result<Vec<(Value, Position)>> {
    let source = std::io::Cursor::new(text.to_owned());
    let mut input = Input { chunk_bytes, ..Input::new(source, shape) };
    let mut documents = Vec::new();
    while let Some(chunk) = input.next_chunk()? {
        for record in chunk.records() {
            let parsed = docschema_core::json::parse(record.text);
            documents.push((parsed.map_err(|error| record.in_file(error))?, record.position()));
        }
    }
    Ok(documents)
}

fn document() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        any::<i64>().prop_map(Value::from),
        (-1e9..1e9).prop_map(Value::from),
        any::<Option<bool>>().prop_map(Value::from),
        "[a\"\\\\\\]\\[{},é\n ]{0,8}".prop_map(Value::from),
    ];
    prop_oneof![
        scalar.clone(),
        (scalar.clone(), scalar).prop_map(|(a, b)| json!({"a": a, "b": [b]}))
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_layout_gives_the_same_documents(
        documents in prop::collection::vec(document(), 0..8),
        chunk_bytes in 1..64_usize,
    ) {
        let list = Value::from(documents.clone());
        let joined = |end: &str| documents.iter().map(|each| format!("{each}{end}")).collect();
        let pretty: String = documents.iter().filter(|each| each.is_object())
            .map(|each| format!("{each:#}\n")).collect();
        for text in [format!("{list}"), format!("\u{feff} {list:#}\n"), joined("\n"), joined("\r"), joined("\r\n\r\n")] {
            let found = read(&text, Shape::ValuesOrList, chunk_bytes).unwrap();
            prop_assert_eq!(&found.iter().map(|each| each.0.clone()).collect::<Vec<_>>(), &documents);
        }
        let at_once = read(&pretty, Shape::Values, CHUNK_BYTES).unwrap();
        prop_assert_eq!(at_once.len(), documents.iter().filter(|each| each.is_object()).count());
        prop_assert_eq!(read(&pretty, Shape::Values, chunk_bytes).unwrap(), at_once);
    }
}

#[test]
fn errors_name_their_place_in_the_file() {
    for (text, expected) in [
        ("{}\n\n{\"é\": x}\n", "line 3, column 7: expected value"),
        ("[{},\n {\"a\" 1}]", "line 2, column 7: expected `:`"),
        ("{}\r\r{\"é\": x}\r", "line 3, column 7: expected value"),
        ("[{}, // b\n{}]", "line 1, column 6: expected value: JSON has no comments"),
        ("[{} {}]", "line 1, column 5: expected `,` or `]`"),
        ("[{},]", "line 1, column 5: trailing comma"),
        ("[{},\n", "line 2, column 1: the file ends inside the list"),
        ("[1]\n[2]", "line 2, column 1: more follows the list of documents"),
    ] {
        for chunk_bytes in [1, 3, CHUNK_BYTES] {
            let error = read(text, Shape::ValuesOrList, chunk_bytes).unwrap_err();
            assert_eq!(error.to_string(), expected, "{text:?} in chunks of {chunk_bytes}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn csv_is_cut_into_the_cells_that_were_written(
        rows in prop::collection::vec(prop::collection::vec("[a\",;\r\n é]{0,5}", 2..5), 0..6),
        end in prop::sample::select(vec![csv::Terminator::CRLF, csv::Terminator::Any(b'\n')]),
    ) {
        let mut writer = csv::WriterBuilder::new().flexible(true).terminator(end).from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let text = std::io::Cursor::new(writer.into_inner().unwrap());
        let mut splitter = splitter::Splitter::new(Box::new(text), b',', false);
        for row in &rows {
            prop_assert_eq!(splitter.record().unwrap().unwrap().1, csv::ByteRecord::from(row.clone()));
        }
        prop_assert!(splitter.record().unwrap().is_none());
    }

    #[test]
    fn guarded_text_is_read_as_it_was(text in "['=+ a\t-]{0,5}") {
        use docschema_core::table::formula::{guarded, unguarded};
        let cell = guarded(&text);
        prop_assert_eq!(unguarded(&cell), &text);
        prop_assert!(!cell.trim_start().starts_with(['=', '+', '-']));
    }
}
