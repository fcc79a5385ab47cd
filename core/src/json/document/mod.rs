//! JSON text read once into a flat list of tokens, which costs a fraction of building a tree.

mod node;
mod rebuild;
mod renaming;
#[cfg_attr(feature = "small", path = "as_tree.rs")]
#[cfg_attr(not(feature = "small"), path = "in_place.rs")]
mod representation;
mod scan;
mod tokenizer;
mod write;

use std::cell::Cell;
use std::marker::PhantomData;

use serde_json::Value;

use node::Token;
pub(crate) use node::{Kind, Name, Node};
pub(crate) use rebuild::{Builder, Label};
pub(crate) use renaming::plain_start;
pub(crate) use representation::Representation;
pub(crate) use tokenizer::Naming;
use tokenizer::{Refusal, Tokenizer};
pub(crate) use write::Text;

use super::discarded::Discarded;
use super::{Position, SyntaxError, without_byte_order_mark};

/// How deeply lists and objects may nest. It is `serde_json`'s limit, so both read the same texts.
pub const MAX_DEPTH: usize = 127;

/// Larger buffers are freed, so that one huge document does not hold memory for good.
const MAX_SPARE_BYTES: usize = 4 << 20;

#[derive(Default)]
struct Buffers {
    tokens: Vec<Token>,
    /// The strings that held escapes. Tokens point into it, so it never grows once written to.
    decoded: String,
    scratch: rebuild::Scratch,
}

// SAFETY: the pointers in tokens stand for shared references to text that does not change.
unsafe impl Send for Buffers {}
// SAFETY: as above.
unsafe impl Sync for Buffers {}

thread_local! {
    static SPARE: Cell<Option<Box<Buffers>>> = const { Cell::new(None) };
    static SPARE_VIEW: Cell<Vec<Token>> = const { Cell::new(Vec::new()) };
}

/// One well-formed JSON document. Of repeated names in an object, the last counts.
pub struct Document<'a> {
    /// Holds at least the root's token. Only `drop` takes it.
    buffers: Option<Box<Buffers>>,
    depth: usize,
    is_finite: bool,
    text: PhantomData<&'a [u8]>,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self, SyntaxError> {
        Self::read(text, false)
    }

    /// Reads a serialized JavaScript value. It may hold `NaN`, `Infinity` and `-Infinity`, which no
    /// schema accepts, and half a surrogate pair, which reads as U+FFFD.
    pub fn parse_live(text: &'a [u8]) -> Result<Self, SyntaxError> {
        Self::read(text, true)
    }

    #[inline]
    fn read(text: &'a [u8], live: bool) -> Result<Self, SyntaxError> {
        let text = without_byte_order_mark(text);
        let mut buffers = SPARE.take().unwrap_or_default();
        let (depth, is_finite) =
            Tokenizer::run(text, live, &mut buffers).map_err(|refusal| describe(refusal, text))?;
        Ok(Self { buffers: Some(buffers), depth, is_finite, text: PhantomData })
    }

    /// The top-level member `name`, if it is a string.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.root().member(name)?.as_str()
    }

    /// Whether there is a top-level member `name`.
    pub fn has(&self, name: &str) -> bool {
        self.root().member(name).is_some()
    }

    /// The top-level member `name`.
    pub fn member(&self, name: &str) -> Option<Value> {
        self.root().member(name).map(Node::value)
    }

    pub fn is_object(&self) -> bool {
        self.root().kind() == Kind::Object
    }

    pub fn to_value(&self) -> Value {
        self.root().value()
    }

    /// How many lists and objects enclose the deepest value.
    pub(crate) fn depth(&self) -> usize {
        self.depth
    }

    /// Whether it is free of `NaN` and infinities.
    pub(crate) fn is_finite(&self) -> bool {
        self.is_finite
    }

    #[inline]
    pub(crate) fn root(&self) -> Node<'_> {
        // SAFETY: the tokenizer wrote these, and the text they point to outlives `self`.
        unsafe { Node::first_of(self.buffers.as_ref().map_or(&[], |buffers| &buffers.tokens)) }
    }

    /// Calls `read` with the root as it would be without the top-level members in `hidden`.
    #[inline]
    pub(crate) fn hiding<T>(&self, hidden: &[&str], read: impl FnOnce(Node<'_>) -> T) -> T {
        let root = self.root();
        if hidden.is_empty() || root.kind() != Kind::Object {
            return read(root);
        }
        let mut view = SPARE_VIEW.take();
        node::write_object(
            &mut view,
            root,
            root.children().filter(|m| !hidden.contains(&m.name())),
        );
        // SAFETY: `view` is one whole object, whose text belongs to `self`.
        let result = read(unsafe { Node::first_of(&view) });
        if is_worth_keeping(&view) {
            view.clear();
            SPARE_VIEW.set(view);
        }
        result
    }
}

impl Drop for Document<'_> {
    #[inline]
    fn drop(&mut self) {
        let spare = self.buffers.take_if(|buffers| {
            is_worth_keeping(&buffers.tokens)
                && buffers.scratch.recycle()
                && buffers.decoded.capacity() <= MAX_SPARE_BYTES
        });
        // Fails only while the thread is ending, when the buffers are of no more use.
        SPARE.try_with(|slot| slot.set(spare)).ok();
    }
}

fn is_worth_keeping(tokens: &Vec<Token>) -> bool {
    tokens.capacity() * size_of::<Token>() <= MAX_SPARE_BYTES
}

/// `serde_json` words what is malformed, so that every reader of JSON here says the same.
#[cold]
fn describe(refusal: Refusal, text: &[u8]) -> SyntaxError {
    let (offset, cause) = match refusal {
        Refusal::TooLong => (0, "the document is larger than 4 GiB".to_owned()),
        Refusal::TooDeep(offset) => (offset, super::error::too_deep()),
        Refusal::Malformed => match serde_json::from_slice::<Discarded>(text) {
            Err(error) => return SyntaxError::new(&error, text),
            Ok(_) => (0, "not well-formed JSON".to_owned()),
        },
    };
    SyntaxError::at(Position::START.after(&text[..offset]), cause)
}
