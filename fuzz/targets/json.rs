//! The tokenizer must read exactly the texts that `serde_json` reads, and as the same values.

#![no_main]

use docschema_json::{
    Decimal, Document, Name, Naming, Node, OwnedDocument, Text, plain_start,
    without_byte_order_mark,
};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let read = Document::read(text, false).ok();
    // `serde_json` reads an object with a member of such a name as a number.
    if !String::from_utf8_lossy(text).contains("serde_json") {
        let expected = serde_json::from_slice::<Value>(without_byte_order_mark(text)).ok();
        assert_eq!(read.as_ref().map(Document::to_value), expected);
    }
    assert_eq!(Document::parse(text).is_ok(), read.is_some());

    let names = [Some("a"), None, Some("b")].map(|name| name.map(Name::new));
    let others = [
        Document::read(text, true).ok(),
        Document::of_items(text, names.into_iter()),
        Document::renamed(text, 0, FirstLetter),
    ];
    for document in others.iter().chain([&read]).flatten() {
        check(document.root(), document.is_finite());
        document
            .without(&|member| member.name().len() == 1)
            .inspect(|it| check(it.root(), it.is_finite()));
    }
    if let Ok(owned) = OwnedDocument::new(text.to_vec()) {
        (0..3).for_each(|index| check(owned.item(index), true));
    }
    assert!(plain_start(text).0.is_ascii());
});

/// Makes many names the same.
#[derive(Clone, Copy)]
struct FirstLetter;

impl Naming for FirstLetter {
    fn name<'n>(self, written: &'n str, _: &[u8]) -> Option<Name<'n>>
    where
        Self: 'n,
    {
        written.get(..1).map(Name::new)
    }
}

/// Written out and read again, a finite value is equal to itself. Its numbers are in one order.
fn check(value: Node<'_>, is_finite: bool) {
    let mut written = Text::default();
    written.value(value);
    assert!(str::from_utf8(&written.0).is_ok());
    let again = Document::read(&written.0, false).expect("what was written can be read");
    assert_eq!(again.root().size(), value.size());
    if is_finite {
        assert!(value.equals(again.root()));
        assert_eq!(value.digest(1), again.root().digest(1));
    }

    let numbers: Vec<_> = value.children().filter(|it| it.is_number()).take(3).collect();
    for pair in numbers.windows(2) {
        let [a, b] = [pair[0], pair[1]].map(|it| Decimal::new(it.text()));
        assert_eq!(a.compare(&b), b.compare(&a).reverse());
        assert_eq!(a.compare(&b).is_eq(), pair[0].equals(pair[1]));
        assert!(a.compare(&b).is_ne() || pair[0].digest(1) == pair[1].digest(1));
        a.is_multiple_of(&b);
    }
}
