//! Writes tokens back as JSON text, without white space. Numbers keep their digits.

use alloc::vec::Vec;

use crate::{Document, Kind, Node, scan};

/// JSON text in the making. It puts in the commas.
#[derive(Default)]
pub struct Text(pub Vec<u8>);

impl Text {
    /// Something that is JSON already.
    #[inline]
    pub fn raw(&mut self, json: impl AsRef<[u8]>) {
        self.next_value(json.as_ref());
    }

    fn next_value(&mut self, json: &[u8]) {
        if !matches!(self.0.last(), None | Some(b'[' | b'{' | b':')) {
            self.0.push(b',');
        }
        self.0.extend_from_slice(json);
    }

    pub fn string(&mut self, text: &str) {
        self.raw("\"");
        let mut rest = text.as_bytes();
        while let Some((plain, [stop, after @ ..])) =
            rest.split_at_checked(scan::plain_end(rest, 0))
        {
            self.0.extend_from_slice(plain);
            self.character_byte(*stop);
            rest = after;
        }
        self.0.extend_from_slice(rest);
        self.0.push(b'"');
    }

    /// Escapes as `serde_json` does.
    fn character_byte(&mut self, byte: u8) {
        let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit & 15)];
        match byte {
            b'"' | b'\\' => self.0.extend_from_slice(&[b'\\', byte]),
            8..=10 | 12 | 13 => {
                self.0.extend_from_slice(&[b'\\', b"btn fr"[usize::from(byte - 8)]])
            }
            ..32 => self.0.extend_from_slice(&[b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte)]),
            _ => self.0.push(byte),
        }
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

    /// `NaN` and the infinities are written as their names, in quotes.
    pub fn value(&mut self, value: Node<'_>) {
        match value.kind() {
            Kind::String | Kind::NotFinite => self.string(value.text()),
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
