//! MongoDB's Extended JSON, in which an object such as `{"$date": …}` stands for a typed value.

use docschema_core::json::{self, Document, SyntaxError};
use docschema_core::schema::bson::{Types, wrapper};
use docschema_store::DocumentError;
use memchr::memmem;
use serde_json::{Value, json};

use crate::encodings::Storage;
use crate::{Error, Result};

#[rustfmt::skip]
const SHELL_CALLS: [&str; 10] = [
    "ObjectId(", "ISODate(", "new Date(", "NumberInt(", "Long(", "NumberDecimal(", "Decimal128(", "UUID(",
    "BinData(", "Timestamp(",
];
/// How much of a document is searched for them.
const SHELL_BYTES: usize = 4096;

/// Which documents of a file are read as Extended JSON.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    Plain,
    /// Those that may be from MongoDB: they have an `_id`, and not CouchDB's `_rev`.
    #[default]
    Detected,
    Extended,
}

/// A document in Extended JSON as schemas see it, or why it cannot be read.
pub(crate) type Plain = std::result::Result<Converted, DocumentError>;

pub(crate) struct Converted {
    pub text: String,
    /// False if it has only values such as NaN, which plain JSON shows in the same way.
    pub differs: bool,
    pub types: Types,
}

impl Dialect {
    /// From the options that name one.
    pub fn asked(extended: bool, plain: bool) -> Self {
        match (extended, plain) {
            (true, _) => Self::Extended,
            (_, true) => Self::Plain,
            _ => Self::Detected,
        }
    }

    /// A typed `_id` in a file's first document settles it for all.
    pub(super) fn after(self, first: &[u8]) -> Self {
        let id = || Document::parse(first).ok()?.member("_id");
        let is_typed = self == Self::Detected && id().as_ref().is_some_and(is_wrapper);
        if is_typed { Self::Extended } else { self }
    }

    /// `None` for a document that is read as it is.
    pub(crate) fn plain(self, text: &[u8]) -> Option<Plain> {
        if self == Self::Plain || !wrapper::may_be_in(text) {
            return None;
        }
        let mut document: Value = json::parse(text).ok()?;
        let types = Types::of_extended(&document);
        let members = document.as_object_mut()?;
        if self == Self::Detected && (!members.contains_key("_id") || members.contains_key("_rev"))
        {
            return None;
        }
        let mut differs = None;
        match members.values_mut().try_for_each(|member| unwrap(member, &mut differs)) {
            Ok(()) => {
                differs.map(|differs| Ok(Converted { text: document.to_string(), differs, types }))
            }
            Err(cause) => Some(Err(cause)),
        }
    }
}

/// Leaves the other values alone, so that numbers keep their digits.
fn unwrap(value: &mut Value, differs: &mut Option<bool>) -> std::result::Result<(), DocumentError> {
    if is_wrapper(value) {
        let plain = docschema_store::plain_json(json!({"value": value}).to_string().as_bytes())?;
        let plain = json::parse::<Value>(plain.as_bytes())?["value"].take();
        *differs.get_or_insert(false) |= plain != *value;
        *value = plain;
        return Ok(());
    }
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| unwrap(item, differs)),
        Value::Object(members) => members.values_mut().try_for_each(|it| unwrap(it, differs)),
        _ => Ok(()),
    }
}

pub(crate) fn is_wrapper(value: &Value) -> bool {
    wrapper::type_of(value).is_some()
}

/// The types that a document in Extended JSON states. Empty text states none.
pub(crate) fn types(extended: &[u8]) -> Result<Types> {
    Ok(if extended.is_empty() {
        Types::default()
    } else {
        Types::of_extended(&json::parse(extended)?)
    })
}

/// The `ordinary` document in Extended JSON, given its `stored` form in both dialects.
pub(crate) fn for_ordinary(
    storage: &Storage,
    stored: &[u8],
    extended: &[u8],
    ordinary: &[u8],
) -> Result<Vec<u8>> {
    let types = storage.ordinary_types(stored, &types(extended)?)?;
    docschema_store::extended_json(ordinary, &types)
        .map(String::into_bytes)
        .map_err(Error::Unstorable)
}

/// Says so if malformed `text` is what MongoDB's shell prints.
pub(super) fn name_shell(mut error: SyntaxError, text: &[u8]) -> SyntaxError {
    let mut unquoted = text[..text.len().min(SHELL_BYTES)].split(|it| *it == b'"').step_by(2);
    let has_call = |part| SHELL_CALLS.iter().any(|it| memmem::find(part, it.as_bytes()).is_some());
    if !error.is_truncated && unquoted.any(has_call) {
        error.cause = "this is the text of MongoDB's shell, not JSON; export the documents with \
            mongoexport, or print them with EJSON.stringify"
            .to_owned();
    }
    error
}
