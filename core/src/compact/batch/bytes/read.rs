//! Reads a byte batch. Nothing is decoded until its column is asked for.

use std::ops::Range;

use minicbor::Decoder;

use super::spell;
use crate::compact::batch::column::NO_VALUE;
use crate::compact::batch::typed::Typed;
use crate::compact::batch::{
    Batch, Column, Content, Labels, Paging, check_cells, check_text, malformed,
};
use crate::compact::{FormError, cbor};
use crate::json::{Document, Text};

pub struct Stored<'a> {
    pub name: &'a str,
    values: Values<'a>,
    index: Option<Typed<'a>>,
    rows: Option<Typed<'a>>,
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Numbers { typed: Typed<'a>, with_point: bool },
    Lines(&'a str),
    Any(&'a [u8]),
}

fn entries<'a>(
    input: &mut Decoder<'a>,
    mut read: impl FnMut(&'a str, &mut Decoder<'a>) -> Result<(), FormError>,
) -> Result<(), FormError> {
    let length = input.map()?.ok_or_else(|| malformed("its maps must state their length"))?;
    (0..length).try_for_each(|_| read(input.str()?, input))
}

pub fn read(bytes: &[u8]) -> Result<Batch<'_>, FormError> {
    let (mut count, mut paging, mut columns) = (None, Paging::default(), Vec::new());
    entries(&mut Decoder::new(bytes), |name, input| {
        match name {
            "count" => count = Some(input.u32()? as usize),
            "keys" => paging.keys = Some(input.decode()?),
            "next" => paging.next = Some(input.decode()?),
            "columns" => entries(input, |name, input| {
                columns.push(Stored::read(name, input)?);
                Ok(())
            })?,
            _ => input.skip()?,
        }
        Ok(())
    })?;
    let count = count.ok_or_else(|| malformed("it has no `count`"))?;
    Ok(Batch { count, paging, content: Content::Columns(columns) })
}

pub fn documents(columns: &[Stored<'_>], count: usize) -> Result<Vec<u8>, FormError> {
    check_cells(count, columns.iter().filter(|column| column.rows.is_none()).count())?;
    let mut members = Text::default();
    let mut cells: Vec<(usize, Range<usize>)> = Vec::new();
    for column in columns {
        let spans = column.members(&mut members)?;
        let (held, rows) = column.held(&spans, count)?;
        cells.extend(rows.unwrap_or_else(|| (0..count).collect()).into_iter().zip(held));
    }
    cells.sort_by_key(|(row, _)| *row);
    let mut cells = cells.into_iter().peekable();
    let mut out = Text::default();
    out.list(|out| {
        (0..count).try_for_each(|row| {
            out.object(|out| {
                while let Some((_, span)) = cells.next_if(|cell| cell.0 == row) {
                    out.raw(&members.0[span]);
                    check_text(out)?;
                }
                Ok::<_, FormError>(())
            })
        })
    })?;
    Ok(out.0)
}

impl<'a> Stored<'a> {
    fn read(name: &'a str, input: &mut Decoder<'a>) -> Result<Self, FormError> {
        let (mut values, mut index, mut rows) = (None, None, None);
        entries(input, |part, input| {
            match part {
                "numbers" | "decimals" => {
                    let (typed, with_point) = (Typed::read(input)?, part == "decimals");
                    values = Some(Values::Numbers { typed, with_point });
                }
                "lines" => values = Some(Values::Lines(input.str()?)),
                "values" => {
                    let start = input.position();
                    input.skip()?;
                    values = Some(Values::Any(&input.input()[start..input.position()]));
                }
                "index" => index = Some(Typed::read(input)?),
                "rows" => rows = Some(Typed::read(input)?),
                _ => return Err(malformed(format!("the column {name:?} has an unknown `{part}`"))),
            }
            Ok(())
        })?;
        let values = values.ok_or_else(|| malformed(format!("the column {name:?} is empty")))?;
        Ok(Self { name, values, index, rows })
    }

    pub fn column(&self, count: usize) -> Result<Column<'a>, FormError> {
        let values = match self.values {
            Values::Numbers { typed, .. } => Column::Numbers(typed.floats()),
            Values::Lines(lines) => {
                let last = memchr::memchr_iter(b'\n', lines.as_bytes()).count() as i32;
                Column::Coded { labels: Labels::Lines(lines.into()), codes: (0..=last).collect() }
            }
            Values::Any(bytes) => Column::of(list(bytes)?.root().children().map(Some)),
        };
        Ok(match values {
            Column::Numbers(numbers) => Column::Numbers(self.spread(numbers, f64::NAN, count)?),
            Column::Coded { labels, codes } => {
                Column::Coded { labels, codes: self.spread(codes, NO_VALUE, count)? }
            }
        })
    }

    /// From one item for each stored value to one for each document.
    fn spread<T: Clone>(&self, items: Vec<T>, none: T, count: usize) -> Result<Vec<T>, FormError> {
        if self.index.is_none() && self.rows.is_none() && items.len() == count {
            return Ok(items);
        }
        let (held, rows) = self.held(&items, count)?;
        let Some(rows) = rows else { return Ok(held) };
        let mut all = vec![none; count];
        rows.into_iter().zip(held).for_each(|(row, item)| all[row] = item);
        Ok(all)
    }

    /// The item of each document that has the field, and which those are unless all have.
    fn held<T: Clone>(
        &self,
        items: &[T],
        count: usize,
    ) -> Result<(Vec<T>, Option<Vec<usize>>), FormError> {
        let misfit = || malformed(format!("the parts of the column {:?} do not agree", self.name));
        let rows = self.rows.map(|rows| rows.integers(|row| row as usize));
        let holders = rows.as_ref().map_or(count, Vec::len);
        let in_range = std::cell::Cell::new(true);
        let held = match (self.index, items) {
            (Some(index), [first, ..]) => index.integers(|position| {
                let item = items.get(position as usize).unwrap_or_else(|| {
                    in_range.set(false);
                    first
                });
                item.clone()
            }),
            (None, [only]) => vec![only.clone(); holders],
            _ => items.to_vec(),
        };
        let ascend = |rows: &Vec<usize>| rows.iter().chain([&count]).is_sorted_by(|a, b| a < b);
        let fits = in_range.get() && held.len() == holders && rows.as_ref().is_none_or(ascend);
        fits.then_some((held, rows)).ok_or_else(misfit)
    }

    /// Writes each stored value as a member of an object, and gives where.
    fn members(&self, out: &mut Text) -> Result<Vec<Range<usize>>, FormError> {
        let mut member = |write: &dyn Fn(&mut Text)| {
            let start = out.0.len() + usize::from(!out.0.is_empty());
            write(out.name(self.name));
            check_text(out).map(|()| start..out.0.len())
        };
        match self.values {
            Values::Numbers { typed, with_point } => (typed.floats().into_iter())
                .map(|number| match number.is_finite() {
                    true => member(&|out| {
                        out.raw(spell(number, with_point, &mut zmij::Buffer::new()));
                    }),
                    false => Err(malformed(format!("JSON has no number {number}"))),
                })
                .collect(),
            Values::Lines(lines) => {
                lines.split('\n').map(|line| member(&|out| out.string(line))).collect()
            }
            Values::Any(bytes) => {
                list(bytes)?.root().children().map(|it| member(&|out| out.value(it))).collect()
            }
        }
    }
}

fn list(bytes: &[u8]) -> Result<Document<'static>, FormError> {
    let mut list = Document::parse(b"[]")?;
    list.rebuild(|_, out| cbor::read_list(bytes, "", out))?;
    Ok(list)
}
