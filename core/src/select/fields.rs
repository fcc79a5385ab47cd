//! Documents cut down to some fields.

use std::collections::BTreeMap;

use crate::field::{FieldPath, Step};
use crate::json::{Document, Kind, MAX_DEPTH, Node, Text};

/// The fields to keep. A path through a list applies to each of its items.
#[derive(Debug, Clone, Default)]
pub struct Projection {
    whole: bool,
    members: BTreeMap<String, Projection>,
    /// What `*` keeps of each item or entry.
    each: Option<Box<Projection>>,
}

impl Projection {
    pub fn new(fields: &[String]) -> Self {
        let mut root = Self::default();
        for FieldPath(mut steps) in fields.iter().flat_map(|field| FieldPath::meanings(field)) {
            // No document is deeper.
            steps.truncate(MAX_DEPTH + 1);
            let last = steps.into_iter().fold(&mut root, |parent, step| match step {
                Step::Field(name) => parent.members.entry(name).or_default(),
                Step::Items => parent,
                Step::Values => parent.each.get_or_insert_default(),
            });
            last.whole = true;
        }
        root
    }

    /// Whether `document` has any of the fields.
    pub fn is_in(&self, document: &Document<'_>) -> bool {
        self.finds(document.root())
    }

    fn finds(&self, value: Node<'_>) -> bool {
        let leads_on = |child: Node<'_>| {
            let named = match value.kind() {
                Kind::Object => self.members.get(child.name()),
                _ => Some(self).filter(|it| !it.members.is_empty()),
            };
            named.into_iter().chain(self.each.as_deref()).any(|it| it.finds(child))
        };
        self.whole || value.children().any(leads_on)
    }

    /// Appends the kept fields as JSON, in the document's order and with its digits.
    pub fn write(&self, document: &Document<'_>, output: &mut Vec<u8>) {
        let mut text = Text(Vec::with_capacity(256));
        write_value(&[self], document.root(), &mut text);
        output.append(&mut text.0);
    }
}

/// Writes what any of `kept` keeps of `value`.
fn write_value(kept: &[&Projection], value: Node<'_>, out: &mut Text) {
    let keeps = |own: &[&Projection], value: Node<'_>| {
        own.iter().any(|it| it.whole || value.is_container())
    };
    let each = || kept.iter().filter_map(|it| it.each.as_deref());
    match value.kind() {
        _ if kept.iter().any(|it| it.whole) => out.value(value),
        Kind::Object => out.object(|out| {
            let mut own = Vec::new();
            for member in value.children() {
                own.clear();
                own.extend(
                    kept.iter().filter_map(|it| it.members.get(member.name())).chain(each()),
                );
                if keeps(&own, member) {
                    write_value(&own, member, out.name(member.name()));
                }
            }
        }),
        Kind::Array => out.list(|out| {
            let named = kept.iter().copied().filter(|it| !it.members.is_empty());
            let mut own: Vec<_> = named.chain(each()).collect();
            // In lists of lists, one may be reached in many ways.
            own.sort_by_key(|it| std::ptr::from_ref(*it));
            own.dedup_by_key(|it| std::ptr::from_ref(*it));
            let items = value.children().filter(|item| keeps(&own, *item));
            items.for_each(|item| write_value(&own, item, out));
        }),
        _ => out.value(value),
    }
}

#[test]
fn a_field_is_kept_and_compared_in_any_spelling() {
    let text = br#"{"lines":[{"price":5,"n":1},{"price":9}],"stock":{"a":{"n":2,"m":3}},"a.b":1}"#;
    let document = Document::parse(text).unwrap();
    let kept = |field: &str| {
        let mut output = Vec::new();
        Projection::new(&[field.to_owned()]).write(&document, &mut output);
        String::from_utf8(output).unwrap()
    };
    let holds = |text: String| text.parse::<super::Condition>().unwrap().holds(&document);
    for field in ["lines.price", "lines[].price", "lines.*.price", "/lines/*/price"] {
        assert_eq!(kept(field), r#"{"lines":[{"price":5},{"price":9}]}"#, "{field}");
        assert!(holds(format!("{field}=9")) && !holds(format!("{field}=1")), "{field}");
    }
    assert_eq!(kept("stock.*.n"), r#"{"stock":{"a":{"n":2}}}"#);
    assert_eq!(kept("a.b"), r#"{"a.b":1}"#);
    assert!(holds("/stock/*/m>2".into()) && !holds("/stock/*/m>3".into()));
}
