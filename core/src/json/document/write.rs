//! Writes tokens back as JSON text, without white space. Numbers keep their digits.

use super::{Document, Kind, Node};

/// JSON text in the making. It puts in the commas.
#[derive(Default)]
pub(crate) struct Text(pub Vec<u8>);

impl Text {
    /// Something that is JSON already.
    #[inline]
    pub fn raw(&mut self, json: impl AsRef<[u8]>) {
        if !matches!(self.0.last(), None | Some(b'[' | b'{' | b':')) {
            self.0.push(b',');
        }
        self.0.extend_from_slice(json.as_ref());
    }

    #[inline]
    pub fn string(&mut self, text: &str) {
        self.raw("");
        // Writing to memory cannot fail.
        let _ = serde_json::to_writer(&mut self.0, text);
    }

    /// A member's name, to be followed by its value.
    #[inline]
    pub fn name(&mut self, name: &str) -> &mut Self {
        self.string(name);
        self.0.push(b':');
        self
    }

    #[inline]
    pub fn list<T>(&mut self, items: impl FnOnce(&mut Self) -> T) -> T {
        self.raw("[");
        let result = items(self);
        self.0.push(b']');
        result
    }

    #[inline]
    pub fn object<T>(&mut self, members: impl FnOnce(&mut Self) -> T) -> T {
        self.raw("{");
        let result = members(self);
        self.0.push(b'}');
        result
    }

    pub fn value(&mut self, value: Node<'_>) {
        match value.kind() {
            Kind::String => self.string(value.text()),
            Kind::Array => self.list(|out| value.children().for_each(|item| out.value(item))),
            Kind::Object => self.object(|out| value.children().for_each(|each| out.member(each))),
            _ => self.raw(value.text()),
        }
    }

    pub fn member(&mut self, member: Node<'_>) {
        self.name(member.name()).value(member);
    }
}

impl Document<'_> {
    pub fn to_text(&self) -> Vec<u8> {
        let mut text = Text(Vec::with_capacity(256));
        text.value(self.root());
        text.0
    }
}
