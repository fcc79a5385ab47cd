//! Lets `jsonschema` read a document's tokens in place.

use std::borrow::Cow;
use std::cell::Cell;
use std::hash::BuildHasher;

use jsonschema::json::{self, Json, JsonNumber, NodeIdentity, cmp, unique};
use jsonschema::{JsonType, ValidationError, Validator};
use jsonschema_value::LazyInstance;
use jsonschema_value::numeric::bignum::Decimal;
use serde_json::Value;

use super::node::{Children, Kind, Name, Node, Token};

/// `jsonschema` collects every error of every branch, which nested unions make exponential.
const MAX_ERRORS: u32 = 20_000;

/// What errors hold in place of a copy of the offending value, before and after that limit.
static IN_TIME: Value = Value::Null;
static TOO_LATE: Value = Value::Bool(true);

thread_local! {
    /// At zero every container ends early, which unwinds the collection of errors.
    static ERRORS_LEFT: Cell<u32> = const { Cell::new(u32::MAX) };
}

pub struct Representation;

impl Node<'_> {
    #[inline]
    pub fn satisfies(self, validator: &Validator<Representation>) -> bool {
        validator.is_valid(self)
    }

    /// Calls `read` with the first errors, and with whether their unions list all their branches'.
    pub fn with_errors<T>(
        self,
        validator: &Validator<Representation>,
        read: impl FnOnce(&[ValidationError<'_>], bool) -> T,
    ) -> T {
        ERRORS_LEFT.set(MAX_ERRORS);
        let errors: Vec<_> = validator.iter_errors(self).collect();
        ERRORS_LEFT.set(u32::MAX);
        match errors.iter().position(|error| **error.instance() == TOO_LATE) {
            // The limit fell inside this one, which had been found before.
            Some(0) => read(&errors[..1], false),
            late => read(&errors[..late.unwrap_or(errors.len())], true),
        }
    }

    /// Equal for equal values.
    fn digest(self) -> u64 {
        let hasher = const { ahash::RandomState::with_seeds(1, 2, 3, 4) };
        let children = self.children();
        match self.kind() {
            Kind::Integer | Kind::Decimal => hasher.hash_one(figures(self.text())),
            Kind::Array => children.fold(1, |sum, item| hasher.hash_one((sum, item.digest()))),
            Kind::Object => children.fold(2, |sum: u64, member| {
                sum.wrapping_add(hasher.hash_one((member.name(), member.digest())))
            }),
            _ => BuildHasher::hash_one(&hasher, self.text()),
        }
    }
}

/// A number's significant digits and its power of ten, both wrapped. A float would make all long
/// numbers that are near each other alike.
fn figures(number: &str) -> (u64, u64) {
    let wrapped = |text: &str, base: u64| {
        let digits = text.bytes().filter(u8::is_ascii_digit);
        let size = digits
            .fold(0, |sum, digit| base.wrapping_mul(sum).wrapping_add(u64::from(digit - b'0')));
        if text.starts_with('-') { size.wrapping_neg() } else { size }
    };
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, ""));
    let significant = mantissa.trim_end_matches(['0', '.']);
    let point = mantissa.find('.').unwrap_or(mantissa.len());
    let shift = point.wrapping_sub(significant.len() - usize::from(significant.len() > point));
    // An odd base, so that no digit is shifted out.
    match wrapped(significant, 11) {
        0 => (0, 0),
        digits => (digits, wrapped(exponent, 10).wrapping_add_signed(shift.cast_signed() as i64)),
    }
}

impl Json for Representation {
    type Node<'a> = Node<'a>;
    type PreparedKey = (Box<str>, u16);
    type StringBuffer = ();

    // A lookup is itself a pass over the members.
    const KEYS_PER_LOOKUP: usize = 0;
    const MEMBERS_PER_PROPERTY: usize = 1 << 16;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> Self::PreparedKey {
        (key.into(), Name::new(key).hash)
    }

    /// The string is also the node's name, which is how `lazy_value` tells it from a value.
    fn with_string_node<T>((): &mut (), text: &str, read: impl FnOnce(Node<'_>) -> T) -> T {
        let tokens = [Token::new(Name { text, hash: 0 }, Kind::String, text)];
        // SAFETY: one scalar, whose text outlives the call.
        read(unsafe { Node::first_of(&tokens) })
    }
}

impl<'a> json::Node<'a, Representation> for Node<'a> {
    type Object = Container<'a>;
    type Array = Container<'a>;
    type Number = Number<'a>;

    #[inline]
    fn as_object(&self) -> Option<Container<'a>> {
        (self.kind() == Kind::Object).then_some(Container(*self))
    }

    #[inline]
    fn as_array(&self) -> Option<Container<'a>> {
        (self.kind() == Kind::Array).then_some(Container(*self))
    }

    #[inline]
    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.as_str().map(Cow::Borrowed)
    }

    #[inline]
    fn as_number(&self) -> Option<Number<'a>> {
        matches!(self.kind(), Kind::Integer | Kind::Decimal).then_some(Number(*self))
    }

    #[inline]
    fn as_boolean(&self) -> Option<bool> {
        matches!(self.kind(), Kind::True | Kind::False).then(|| self.kind() == Kind::True)
    }

    #[inline]
    fn is_null(&self) -> bool {
        self.kind() == Kind::Null
    }

    #[inline]
    fn is_string(&self) -> bool {
        self.as_str().is_some()
    }

    #[inline]
    fn json_type(&self) -> JsonType {
        match self.kind() {
            Kind::Null => JsonType::Null,
            Kind::False | Kind::True => JsonType::Boolean,
            Kind::Integer | Kind::Decimal => JsonType::Number,
            Kind::String | Kind::NotFinite => JsonType::String,
            Kind::Array => JsonType::Array,
            Kind::Object => JsonType::Object,
        }
    }

    #[inline]
    fn string_length_within(&self, min: u64, max: u64) -> Option<bool> {
        let text = self.as_str()?;
        // A character takes one to four bytes.
        let bytes = text.len() as u64;
        let surely = bytes <= max && bytes.div_ceil(4) >= min;
        Some(surely || (min..=max).contains(&(text.chars().count() as u64)))
    }

    fn equals_value(&self, expected: &Value) -> bool {
        match expected {
            Value::Null => self.is_null(),
            Value::Bool(expected) => self.as_boolean() == Some(*expected),
            Value::String(expected) => self.as_str() == Some(expected),
            Value::Number(expected) => {
                self.as_number().is_some_and(|number| cmp::equal_numbers(&number, expected))
            }
            Value::Array(items) => {
                (self.kind(), self.children().len()) == (Kind::Array, items.len())
                    && self.children().zip(items).all(|(own, item)| own.equals_value(item))
            }
            Value::Object(members) => {
                let is_expected =
                    |own: Node<'_>| members.get(own.name()).is_some_and(|v| own.equals_value(v));
                (self.kind(), self.children().len()) == (Kind::Object, members.len())
                    && self.children().all(is_expected)
            }
        }
    }

    fn to_value(&self) -> Cow<'a, Value> {
        Cow::Owned(self.value())
    }

    /// Called once for each error. Issues need the value only when it is a member's name.
    fn lazy_value(&self) -> LazyInstance<'a> {
        let Some(left) = ERRORS_LEFT.get().checked_sub(1) else { return (&TOO_LATE).into() };
        ERRORS_LEFT.set(left);
        if std::ptr::eq(self.name(), self.text()) && self.is_string() {
            return LazyInstance::Ready(self.to_value());
        }
        (&IN_TIME).into()
    }

    /// The nodes of successive names share an address, but not their text's.
    #[inline]
    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::tagged(self.address(), self.text().as_ptr().addr() as u32))
    }
}

pub struct Container<'a>(Node<'a>);

pub struct Items<'a>(Children<'a>);

impl<'a> Iterator for Items<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        self.0.next().filter(|_| ERRORS_LEFT.get() > 0)
    }
}

pub struct Members<'a>(Items<'a>);

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Node<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|member| (member.name(), member))
    }
}

impl<'a> json::Object<'a, Representation> for Container<'a> {
    type Node = Node<'a>;
    type MemberName = &'a str;
    type MembersIter = Members<'a>;

    #[inline]
    fn len(&self) -> usize {
        self.0.children().len()
    }

    #[inline]
    fn get(&self, (text, hash): &(Box<str>, u16)) -> Option<Node<'a>> {
        let name = Name { text, hash: *hash };
        self.0.children().find(|member| member.is_named(name)).filter(|_| ERRORS_LEFT.get() > 0)
    }

    #[inline]
    fn members(&self) -> Members<'a> {
        Members(Items(self.0.children()))
    }
}

impl<'a> json::Array<'a, Representation> for Container<'a> {
    type Node = Node<'a>;
    type ElementsIter = Items<'a>;

    #[inline]
    fn len(&self) -> usize {
        self.0.children().len()
    }

    #[inline]
    fn elements(&self) -> Items<'a> {
        Items(self.0.children())
    }

    /// Items are compared exactly only when two digests agree.
    fn is_unique(&self) -> bool {
        let items = self.0.children();
        if items.len() < 2 {
            return true;
        }
        let mut digests: Vec<_> = items.map(|item| (item.digest(), item)).collect();
        digests.sort_unstable_by_key(|(digest, _)| *digest);
        let mut alike = digests.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() > 1);
        alike.all(|run| {
            unique::is_unique(&run.iter().map(|(_, item)| item.value()).collect::<Vec<_>>())
        })
    }
}

/// Reads its digits as `serde_json::Number` does, without copying them.
pub struct Number<'a>(Node<'a>);

impl JsonNumber for Number<'_> {
    #[inline]
    fn as_u64(&self) -> Option<u64> {
        self.is_written_as_integer().then(|| self.0.text().parse().ok())?
    }

    #[inline]
    fn as_i64(&self) -> Option<i64> {
        self.is_written_as_integer().then(|| self.0.text().parse().ok())?
    }

    fn as_f64(&self) -> Option<f64> {
        self.0.text().parse().ok().filter(|float: &f64| float.is_finite())
    }

    fn as_str(&self) -> Cow<'_, str> {
        Cow::Borrowed(self.0.text())
    }

    fn to_number(&self) -> Cow<'_, serde_json::Number> {
        Cow::Owned(self.0.text().parse().unwrap_or_else(|_| 0.into()))
    }

    #[inline]
    fn is_integer(&self) -> bool {
        let text = self.0.text();
        if self.is_written_as_integer() {
            true
        } else if text.contains(['e', 'E']) {
            Decimal::parse(text).is_integer()
        } else {
            text.trim_end_matches('0').ends_with('.')
        }
    }

    #[inline]
    fn is_written_as_integer(&self) -> bool {
        self.0.kind() == Kind::Integer
    }
}

#[test]
fn tokens_keep_the_contract_of_a_representation() {
    let text = json::conformance::document().to_string();
    let document = super::Document::parse(text.as_bytes()).unwrap();
    json::conformance::assert_conformance::<Representation>(&document.root());
}
