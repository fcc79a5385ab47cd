//! Little-endian typed arrays in CBOR (RFC 8746).

use minicbor::Decoder;
use minicbor::data::Tag;

use super::malformed;
use crate::compact::EncodingError;
use crate::compact::cbor::Bytes;

const U8: u64 = 64;
const U16: u64 = 69;
const I8: u64 = 72;
const I16: u64 = 77;
const I32: u64 = 78;
const F64: u64 = 86;

/// The narrowest first: tag, width, and the least and greatest value.
const INTEGERS: [(u64, usize, i32, i32); 5] = [
    (U8, 1, 0, u8::MAX as i32),
    (I8, 1, i8::MIN as i32, i8::MAX as i32),
    (U16, 2, 0, u16::MAX as i32),
    (I16, 2, i16::MIN as i32, i16::MAX as i32),
    (I32, 4, i32::MIN, i32::MAX),
];

pub(super) fn write_integers(values: &[i32], out: &mut Bytes) -> Result<(), EncodingError> {
    let fits = |(_, _, least, most): &(_, _, i32, i32)| {
        values.iter().all(|value| (least..=most).contains(&value))
    };
    let (tag, width, ..) = INTEGERS.into_iter().find(fits).unwrap_or(INTEGERS[4]);
    let bytes = values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(width));
    Ok(out.tag(Tag::new(tag))?.bytes(&bytes.collect::<Vec<_>>())?.ok()?)
}

pub(super) fn write_floats(values: &[f64], out: &mut Bytes) -> Result<(), EncodingError> {
    let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    Ok(out.tag(Tag::new(F64))?.bytes(&bytes)?.ok()?)
}

#[derive(Clone, Copy)]
pub(super) struct Typed<'a> {
    tag: u64,
    bytes: &'a [u8],
}

impl<'a> Typed<'a> {
    pub fn read(input: &mut Decoder<'a>) -> Result<Self, EncodingError> {
        let (tag, bytes) = (input.tag()?.as_u64(), input.bytes()?);
        let width = INTEGERS.iter().find(|kind| kind.0 == tag).map(|kind| kind.1);
        match width.or((tag == F64).then_some(8)) {
            Some(width) if bytes.len() % width == 0 => Ok(Self { tag, bytes }),
            _ => Err(malformed(format!("tag {tag} with {} bytes is no typed array", bytes.len()))),
        }
    }

    pub fn read_integers(input: &mut Decoder<'a>) -> Result<Self, EncodingError> {
        let typed = Some(Self::read(input)?).filter(|typed| typed.tag != F64);
        typed.ok_or_else(|| malformed("an `index` or `rows` has floats"))
    }

    pub fn floats(self) -> Result<Vec<f64>, EncodingError> {
        if self.tag != F64 {
            return Ok(self.map_integers(f64::from));
        }
        let floats = self.each(f64::from_le_bytes);
        let are_finite = floats.iter().fold(true, |all, float| all & float.is_finite());
        are_finite.then_some(floats).ok_or_else(|| malformed("JSON has no NaN and no infinity"))
    }

    pub fn integers(self) -> Vec<i32> {
        self.map_integers(|integer| integer)
    }

    #[inline]
    fn map_integers<T>(self, map: impl Fn(i32) -> T) -> Vec<T> {
        match self.tag {
            U8 => self.each(|bytes| map(u8::from_le_bytes(bytes).into())),
            I8 => self.each(|bytes| map(i8::from_le_bytes(bytes).into())),
            U16 => self.each(|bytes| map(u16::from_le_bytes(bytes).into())),
            I16 => self.each(|bytes| map(i16::from_le_bytes(bytes).into())),
            _ => self.each(|bytes| map(i32::from_le_bytes(bytes))),
        }
    }

    #[inline]
    fn each<const WIDTH: usize, T>(self, read: impl Fn([u8; WIDTH]) -> T) -> Vec<T> {
        self.bytes.as_chunks().0.iter().map(|bytes| read(*bytes)).collect()
    }
}
