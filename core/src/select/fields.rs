//! Fields as users name them, and documents cut down to some fields.

use std::collections::BTreeMap;

use crate::json::{Document, Kind, Node, Text, pointer};

/// The paths that `field` may mean: a JSON Pointer, or dotted names, or one name with dots in it.
pub(super) fn paths(field: &str) -> Vec<Vec<String>> {
    if field.starts_with('/') {
        return vec![pointer::segments(field).map(String::from).collect()];
    }
    let mut paths = vec![vec![field.to_owned()], field.split('.').map(String::from).collect()];
    paths.dedup();
    paths
}

/// The fields to keep. A path through a list applies to each of its items.
#[derive(Debug, Clone, Default)]
pub struct Projection {
    whole: bool,
    members: BTreeMap<String, Projection>,
}

impl Projection {
    pub fn new(fields: &[String]) -> Self {
        let mut root = Self::default();
        for mut path in fields.iter().flat_map(|field| paths(field)) {
            // No document is deeper.
            path.truncate(crate::json::MAX_DEPTH + 1);
            let names = path.into_iter();
            names.fold(&mut root, |parent, name| parent.members.entry(name).or_default()).whole =
                true;
        }
        root
    }

    /// Appends the kept fields as JSON, in the document's order and with its digits.
    pub fn write(&self, document: &Document<'_>, output: &mut Vec<u8>) {
        let mut text = Text(Vec::with_capacity(256));
        self.write_value(document.root(), &mut text);
        output.append(&mut text.0);
    }

    fn write_value(&self, value: Node<'_>, out: &mut Text) {
        match value.kind() {
            _ if self.whole => out.value(value),
            Kind::Object => out.object(|out| {
                for member in value.children() {
                    if let Some(own) = self.members.get(member.name())
                        && (own.whole || member.is_container())
                    {
                        own.write_value(member, out.name(member.name()));
                    }
                }
            }),
            Kind::Array => out.list(|out| {
                let items = value.children().filter(|item| item.is_container());
                items.for_each(|item| self.write_value(item, out));
            }),
            _ => out.value(value),
        }
    }
}
