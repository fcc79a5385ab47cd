//! Writes a document in a form, with what its ordinary JSON does not show.

use std::collections::HashMap;

use docschema_core::compact::{Encoding, Form, Nested};
use docschema_core::json::{self, Document};
use docschema_core::migrate::Move;
use docschema_core::set::Release;
use docschema_store::{Expect, Types, Write};

use super::Storage;
use crate::Result;

/// What only the stored document tells of its values, by their places in the ordinary one.
#[derive(Clone, Default)]
pub(crate) struct Unseen<'f> {
    pub nested: Nested<'f>,
    /// `None` on a database that has only the types of JSON.
    pub types: Option<Types>,
}

impl Unseen<'_> {
    pub fn follow(&mut self, moved: &Move) {
        moved.follow(&mut self.nested.0);
        self.types.iter_mut().for_each(|types| moved.follow(&mut types.0));
    }
}

pub(crate) struct Encoded {
    pub text: Vec<u8>,
    /// For [`Write::extended`].
    pub extended: Option<Vec<u8>>,
    /// Not the one asked for, if that would have lost something.
    pub form: Form,
}

impl Encoded {
    pub fn into_write(self, key: &str, expect: Expect) -> Write {
        Write { extended: self.extended, ..Write::put(key, self.text, expect) }
    }
}

impl Storage {
    pub fn encoding<'s>(
        &'s self,
        document: &Document<'_>,
        release: Option<&Release>,
        previous: Encoding<'s>,
    ) -> Encoding<'s> {
        self.targets.encoding(&self.forms, document, release, previous)
    }

    /// `types` are by the places in `stored`.
    pub fn unseen(&self, stored: &[u8], types: Option<&Types>) -> Result<Unseen<'_>> {
        let types = types.map(|types| moved(types, || Ok(self.forms.places(stored)?)));
        Ok(Unseen { nested: self.forms.nested(stored), types: types.transpose()? })
    }

    /// `plain` gives the text of `document`.
    pub fn encode(
        &self,
        document: &Document<'_>,
        plain: impl FnOnce() -> Vec<u8>,
        encoding: Encoding<'_>,
        Unseen { nested, types }: &Unseen<'_>,
    ) -> Result<Encoded> {
        let encoding = match encoding.possible_for(document) {
            // Inside a byte string, values have no types that the database knows of.
            Encoding::Bytes(layout) if types.as_ref().is_some_and(Types::has_hidden) => {
                Encoding::Positional(layout)
            }
            possible => possible,
        };
        let text = self.forms.encode(document, encoding, nested)?.unwrap_or_else(plain);
        let extend = |types| {
            let places =
                || Ok(self.forms.places(&text)?.into_iter().map(|(a, b)| (b, a)).collect());
            Result::Ok(moved(types, places)?.extend(json::parse(&text)?))
        };
        let extended = types.as_ref().map(extend).transpose()?;
        Ok(Encoded { text, extended, form: encoding.form() })
    }
}

fn moved(types: &Types, places: impl FnOnce() -> Result<HashMap<String, String>>) -> Result<Types> {
    let mut places = if types.0.is_empty() { HashMap::new() } else { places()? };
    let each = types.0.iter().filter_map(|(at, typed)| Some((places.remove(at)?, typed.clone())));
    Ok(Types(each.collect()))
}
