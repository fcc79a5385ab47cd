//! JSON values as CBOR (RFC 8949) and back, with every number's digits kept.

use minicbor::data::{Tag, Type};
use minicbor::{Decoder, Encoder};

use super::{EncodingError, Slot};
use crate::json::{Builder, Document, Kind, MAX_DEPTH, Node, as_ascii};

/// IANA's tag for a byte string of JSON. It carries numbers that no CBOR number would spell again.
const EMBEDDED_JSON: Tag = Tag::new(262);

pub(super) type Bytes = Encoder<Vec<u8>>;

pub(super) fn write(value: Node<'_>, out: &mut Bytes) -> Result<(), EncodingError> {
    let (text, children) = (value.text(), value.children());
    match value.kind() {
        Kind::Null => out.null()?,
        Kind::False | Kind::True => out.bool(value.kind() == Kind::True)?,
        Kind::String | Kind::NotFinite => out.str(text)?,
        Kind::Array => out.array(children.len() as u64)?,
        Kind::Object => out.map(children.len() as u64)?,
        Kind::Integer | Kind::Decimal => match (integer(value), float(value)) {
            (Some(integer), _) => out.i128(integer)?,
            (_, Some(float)) if f64::from(float as f32) == float => out.f32(float as f32)?,
            (_, Some(float)) => out.f64(float)?,
            _ => out.tag(EMBEDDED_JSON)?.bytes(text.as_bytes())?,
        },
    };
    for child in children {
        if value.kind() == Kind::Object {
            out.str(child.name())?;
        }
        write(child, out)?;
    }
    Ok(())
}

/// The integer that is printed as `value` was written.
pub(super) fn integer(value: Node<'_>) -> Option<i128> {
    (value.kind() == Kind::Integer && value.text() != "-0").then(|| value.text().parse().ok())?
}

/// The float that is printed as `value` was written.
pub(super) fn float(value: Node<'_>) -> Option<f64> {
    let float: f64 = (value.kind() == Kind::Decimal).then(|| value.text().parse().ok())??;
    (zmij::Buffer::new().format(float) == value.text()).then_some(float)
}

/// Reads `bytes`, which hold one list and nothing more.
pub(super) fn read_list<'n>(
    bytes: &'n [u8],
    name: &'n str,
    out: &mut Builder<'n, '_>,
) -> Result<(), EncodingError> {
    let mut input = Decoder::new(bytes);
    input.probe().array()?;
    read(&mut input, name, out)?;
    match bytes.len() - input.position() {
        0 => Ok(()),
        left => Err(EncodingError::Bytes(format!("{left} bytes follow the values"))),
    }
}

/// Reads a list with exactly one scalar for each slot. For anything else the error is only a
/// sign to use [`read_list`].
#[inline(always)]
pub(super) fn read_scalars<'n>(
    bytes: &'n [u8],
    slots: &'n [Slot],
    mut is_absent: impl FnMut(usize) -> bool,
    out: &mut Builder<'n, '_>,
) -> Result<(), EncodingError> {
    let (mut input, other) = (Decoder::new(bytes), || EncodingError::Bytes(String::new()));
    if input.array()? != Some(slots.len() as u64) {
        return Err(other());
    }
    let mut rest = &bytes[input.position()..];
    for (position, slot) in slots.iter().enumerate() {
        let (kind, text) = match common_scalar(rest, out) {
            Some((kind, text, after)) => {
                rest = after;
                (kind, text)
            }
            None => {
                let mut input = Decoder::new(rest);
                let scalar = scalar(&mut input, out)?.ok_or_else(other)?;
                rest = &rest[input.position()..];
                scalar
            }
        };
        if kind != Kind::Null || !is_absent(position) {
            out.scalar(&slot.label, kind, text);
        }
    }
    rest.is_empty().then_some(()).ok_or_else(other)
}

/// A shortcut past the decoder's calls, for the commonest values. Also gives the bytes after it.
#[inline(always)]
fn common_scalar<'n>(
    bytes: &'n [u8],
    out: &mut Builder<'n, '_>,
) -> Option<(Kind, &'n str, &'n [u8])> {
    const NULL: u8 = 0xf6;
    const F64: u8 = 0xfb;
    let (head, rest) = bytes.split_first()?;
    if *head == NULL {
        return Some((Kind::Null, "null", rest));
    }
    if *head == F64 {
        let (float, rest) = rest.split_first_chunk()?;
        let float = Some(f64::from_be_bytes(*float)).filter(|float| float.is_finite())?;
        return Some((Kind::Decimal, out.keep(zmij::Buffer::new().format_finite(float)), rest));
    }
    let (argument, rest) = match (head & 31, rest) {
        (small @ ..24, rest) => (u32::from(small), rest),
        (24, [a, rest @ ..]) => (u32::from(*a), rest),
        (25, [a, b, rest @ ..]) => (u16::from_be_bytes([*a, *b]).into(), rest),
        (26, [a, b, c, d, rest @ ..]) => (u32::from_be_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let integer = match head >> 5 {
        0 => i64::from(argument),
        1 => -1 - i64::from(argument),
        3 => {
            let (text, rest) = rest.split_at_checked(argument as usize)?;
            return Some((Kind::String, as_ascii(text)?, rest));
        }
        _ => return None,
    };
    Some((Kind::Integer, out.keep(itoa::Buffer::new().format(integer)), rest))
}

fn read<'n>(
    input: &mut Decoder<'n>,
    name: &'n str,
    out: &mut Builder<'n, '_>,
) -> Result<(), EncodingError> {
    if let Some((kind, text)) = scalar(input, out)? {
        out.scalar(name, kind, text);
        return Ok(());
    }
    match input.datatype()? {
        Type::Array | Type::ArrayIndef => {
            read_children(input.array()?, input, name, Kind::Array, out)
        }
        Type::Map | Type::MapIndef => read_children(input.map()?, input, name, Kind::Object, out),
        other => Err(EncodingError::Bytes(format!("JSON has no value of the type {other}"))),
    }
}

/// `None`, and nothing is read, if the next value is not one.
fn scalar<'n>(
    input: &mut Decoder<'n>,
    out: &mut Builder<'n, '_>,
) -> Result<Option<(Kind, &'n str)>, EncodingError> {
    Ok(Some(match input.datatype()? {
        Type::String => (Kind::String, input.str()?),
        Type::U8 | Type::U16 | Type::U32 | Type::I8 | Type::I16 | Type::I32 | Type::I64 => {
            (Kind::Integer, out.keep(itoa::Buffer::new().format(input.i64()?)))
        }
        Type::F16 | Type::F32 | Type::F64 => match input.f64()? {
            float if float.is_finite() => {
                (Kind::Decimal, out.keep(zmij::Buffer::new().format_finite(float)))
            }
            float => return Err(EncodingError::Bytes(format!("JSON has no number {float}"))),
        },
        Type::Null => input.null().map(|()| (Kind::Null, "null"))?,
        Type::Bool if input.bool()? => (Kind::True, "true"),
        Type::Bool => (Kind::False, "false"),
        Type::Tag if input.probe().tag()? == EMBEDDED_JSON => {
            input.tag()?;
            let number = Document::parse(input.bytes()?)?;
            if !matches!(number.root().kind(), Kind::Integer | Kind::Decimal) {
                return Err(EncodingError::Bytes("embedded JSON must be a number".to_owned()));
            }
            (number.root().kind(), out.keep(number.root().text()))
        }
        Type::U64 | Type::Int | Type::Tag => {
            (Kind::Integer, out.keep(itoa::Buffer::new().format(input.i128()?)))
        }
        _ => return Ok(None),
    }))
}

fn read_children<'n>(
    length: Option<u64>,
    input: &mut Decoder<'n>,
    name: &'n str,
    kind: Kind,
    out: &mut Builder<'n, '_>,
) -> Result<(), EncodingError> {
    if out.depth() >= MAX_DEPTH {
        return Err(EncodingError::TooDeep);
    }
    out.container(name, kind, |out| {
        for _ in 0..length.unwrap_or(u64::MAX) {
            if length.is_none() && input.datatype()? == Type::Break {
                input.set_position(input.position() + 1);
                break;
            }
            let name = if kind == Kind::Object { input.str()? } else { "" };
            read(input, name, out)?;
        }
        Ok(())
    })
}
