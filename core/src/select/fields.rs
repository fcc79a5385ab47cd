//! Fields as users name them, and documents cut down to some fields.

use std::collections::BTreeMap;

use crate::json::{Document, Kind, Node, pointer};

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
        self.write_value(document.root(), output);
    }

    fn write_value(&self, value: Node<'_>, output: &mut Vec<u8>) {
        let (open, close) = match value.kind() {
            Kind::Object => (b'{', b'}'),
            Kind::Array => (b'[', b']'),
            Kind::Null => return output.extend(b"null"),
            Kind::False => return output.extend(b"false"),
            Kind::True => return output.extend(b"true"),
            Kind::Integer | Kind::Decimal => return output.extend(value.text().as_bytes()),
            Kind::String | Kind::NotFinite => return write_string(value.text(), output),
        };
        let is_object = value.kind() == Kind::Object;
        let kept = value.children().filter_map(|child| {
            let own = if is_object && !self.whole { self.members.get(child.name())? } else { self };
            (own.whole || child.is_container()).then_some((child, own))
        });
        output.push(open);
        for (index, (child, own)) in kept.enumerate() {
            output.extend((index > 0).then_some(b','));
            if is_object {
                write_string(child.name(), output);
                output.push(b':');
            }
            own.write_value(child, output);
        }
        output.push(close);
    }
}

fn write_string(text: &str, output: &mut Vec<u8>) {
    // Writing to memory cannot fail.
    let _ = serde_json::to_writer(output, text);
}
