//! Reads one JSON object whose members are documents, each under its key.

use std::fmt;
use std::io::Cursor;

use docschema_core::json::raw::prepend_member;
use docschema_core::json::{Position, SyntaxError};
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Input, Shape, marks};
use crate::{Error, Result};

const NOT_KEYED: &str =
    "keyed documents are the members of one JSON object, which is the whole file";

impl Input {
    /// The members of the object that is the whole input. Each is marked with its name as its key,
    /// and stays on its line.
    pub fn keyed(mut self) -> Result<Self> {
        let mut list = None;
        while let Some(chunk) = self.next_chunk()? {
            for record in chunk.records() {
                let object = record.written;
                if list.is_some() || !object.trim_ascii_start().starts_with(b"{") {
                    return Err(record.locate(Error::InvalidFile(NOT_KEYED.into())));
                }
                let members = serde_json::Deserializer::from_slice(object).deserialize_map(Members);
                let members =
                    members.map_err(|it| record.in_file(SyntaxError::new(&it, object)))?;
                list = Some(as_list(object, record.position(), members));
            }
        }
        let list = Self::new(Cursor::new(list.unwrap_or_default()), Shape::ValuesOrList);
        Ok(list.in_dialect(self.dialect))
    }
}

fn as_list(object: &[u8], start: Position, members: Vec<(String, &RawValue)>) -> Vec<u8> {
    let (mut list, mut read) = (vec![b'\n'; start.line - 1], 0);
    list.push(b'[');
    for (key, value) in members {
        let (text, at) = (value.get(), value.get().as_ptr().addr() - object.as_ptr().addr());
        list.extend((read > 0).then_some(b','));
        list.extend(object[read..at].iter().filter(|byte| **byte == b'\n'));
        read = at + text.len();
        let item = list.len();
        list.extend(text.bytes());
        // What is no object is left for the import to reject.
        if text.starts_with('{') {
            prepend_member(&mut list, item, marks::KEY, &key);
        }
    }
    list.push(b']');
    list
}

/// Unlike a map, it keeps a name that comes twice.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(
        self,
        mut map: A,
    ) -> std::result::Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
