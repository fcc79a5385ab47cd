//! Writes documents column by column.

use crate::compact::EncodingError;
use crate::compact::batch::cells::{Cells, Table};
use crate::compact::batch::distinct::Distinct;
use crate::compact::batch::{Lines, Paging, typed};
use crate::compact::cbor::{self, Bytes};
use crate::json::{EXACT_INTEGERS, Kind, Node};

pub fn encode(documents: Node<'_>, paging: &Paging) -> Result<Vec<u8>, EncodingError> {
    let mut columns = Table::default();
    for (row, document) in (0..).zip(documents.children()) {
        for member in document.children() {
            columns.entry(member.name()).or_default().push(row, member);
        }
    }
    let count = documents.children().len();
    let mut out = Bytes::new(Vec::new());
    out.map(2 + u64::from(paging.keys.is_some()) + u64::from(paging.next.is_some()))?;
    out.str("count")?.u64(count as u64)?.str("columns")?.map(columns.len() as u64)?;
    for (name, cells) in &columns {
        out.str(name)?.writer_mut().extend(cells.smallest(count)?);
    }
    if let Some(keys) = &paging.keys {
        out.str("keys")?.encode(keys)?;
    }
    if let Some(next) = &paging.next {
        out.str("next")?.str(next)?;
    }
    Ok(out.into_writer())
}

impl Cells<'_> {
    /// Only numbers may repeat: readers hand out other values as the labels of categories.
    fn smallest(&self, count: usize) -> Result<Vec<u8>, EncodingError> {
        let distinct = Distinct::of(&self.values);
        let is_implied = [1, self.values.len()].contains(&distinct.values.len());
        let coded =
            self.column(&distinct.values, Some(&*distinct.codes).filter(|_| !is_implied), count)?;
        let is_number = |value: &Node<'_>| matches!(value.kind(), Kind::Integer | Kind::Decimal);
        if is_implied || !distinct.values.iter().all(is_number) {
            return Ok(coded);
        }
        Ok(std::cmp::min_by_key(self.column(&self.values, None, count)?, coded, Vec::len))
    }

    fn column(
        &self,
        values: &[Node<'_>],
        index: Option<&[i32]>,
        count: usize,
    ) -> Result<Vec<u8>, EncodingError> {
        let rows = Some(&*self.rows).filter(|rows| rows.len() < count);
        let mut out = Bytes::new(Vec::new());
        out.map(1 + u64::from(index.is_some()) + u64::from(rows.is_some()))?;
        write_values(values, &mut out)?;
        for (name, integers) in [("index", index), ("rows", rows)] {
            if let Some(integers) = integers {
                typed::write_integers(integers, out.str(name)?)?;
            }
        }
        Ok(out.into_writer())
    }
}

fn write_values(values: &[Node<'_>], out: &mut Bytes) -> Result<(), EncodingError> {
    let small = |value: &Node<'_>| i32::try_from(cbor::integer(*value)?).ok();
    if let Some(integers) = values.iter().map(small).collect::<Option<Vec<_>>>() {
        return typed::write_integers(&integers, out.str("numbers")?);
    }
    for (name, with_point) in [("numbers", false), ("decimals", true)] {
        let exact = |value: &Node<'_>| {
            let number: f64 = value.text().parse().ok().filter(|_| value.as_str().is_none())?;
            let is_exact = number.abs() < EXACT_INTEGERS || value.kind() == Kind::Decimal;
            let is_spelt = spell(number, with_point, &mut zmij::Buffer::new()) == value.text();
            (is_exact && is_spelt).then_some(number)
        };
        if let Some(floats) = values.iter().map(exact).collect::<Option<Vec<_>>>() {
            return typed::write_floats(&floats, out.str(name)?);
        }
    }
    if let Some(lines) = Lines::joining(values) {
        return Ok(out.str("lines")?.str(&lines.text)?.ok()?);
    }
    out.str("values")?.array(values.len() as u64)?;
    values.iter().try_for_each(|value| cbor::write(*value, out))
}

/// How a member of `numbers` or `decimals` is written in JSON.
fn spell(number: f64, with_point: bool, buffer: &mut zmij::Buffer) -> &str {
    let text = buffer.format(number);
    text.strip_suffix(".0").filter(|_| !with_point).unwrap_or(text)
}
