//! Reads a byte batch. Nothing is decoded until its column is asked for.

use minicbor::Decoder;

use crate::compact::batch::typed::Typed;
use crate::compact::batch::{
    Batch, Column, Content, Labels, Lines, MakeColumn, Member, Paging, check_cells, malformed,
};
use crate::compact::{EncodingError, cbor};
use crate::json::{Builder, Document, Node};

pub struct Stored<'a> {
    name: &'a str,
    values: Values<'a>,
    index: Option<Typed<'a>>,
    rows: Option<Typed<'a>>,
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Numbers(Typed<'a>),
    Lines(&'a str),
    Any(&'a [u8]),
}

fn entries<'a>(
    input: &mut Decoder<'a>,
    mut read: impl FnMut(&'a str, &mut Decoder<'a>) -> Result<(), EncodingError>,
) -> Result<(), EncodingError> {
    let length = input.map()?.ok_or_else(|| malformed("its maps must state their length"))?;
    (0..length).try_for_each(|_| read(input.str()?, input))
}

pub fn read(bytes: &[u8]) -> Result<Batch<'_>, EncodingError> {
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

pub fn members<'b, 'a: 'b>(
    columns: &'b [Stored<'a>],
    count: usize,
    is_wanted: impl Fn(&str) -> bool,
    column: MakeColumn<'a>,
) -> Result<Vec<Member<'b, 'a>>, EncodingError> {
    let wanted = columns.iter().filter(|stored| is_wanted(stored.name));
    check_cells(count, wanted.clone().filter(|stored| stored.rows.is_none()).count())?;
    wanted.map(|stored| stored.member(count, column)).collect()
}

impl<'a> Stored<'a> {
    fn read(name: &'a str, input: &mut Decoder<'a>) -> Result<Self, EncodingError> {
        let (mut values, mut index, mut rows) = (None, None, None);
        entries(input, |part, input| {
            match part {
                "numbers" | "decimals" => values = Some(Values::Numbers(Typed::read(input)?)),
                "lines" => values = Some(Values::Lines(input.str()?)),
                "values" => {
                    let start = input.position();
                    input.skip()?;
                    values = Some(Values::Any(&input.input()[start..input.position()]));
                }
                "index" => index = Some(Typed::read_integers(input)?),
                "rows" => rows = Some(Typed::read_integers(input)?),
                _ => return Err(malformed(format!("the column {name:?} has an unknown `{part}`"))),
            }
            Ok(())
        })?;
        let values = values.ok_or_else(|| malformed(format!("the column {name:?} is empty")))?;
        Ok(Self { name, values, index, rows })
    }

    fn member(
        &self,
        count: usize,
        column: MakeColumn<'a>,
    ) -> Result<Member<'a, 'a>, EncodingError> {
        let rows = self.rows.map(Typed::integers);
        let holders = rows.as_ref().map_or(count, Vec::len);
        let ascend = |rows: &Vec<i32>| {
            [-1].iter().chain(rows).chain([&(count as i32)]).is_sorted_by(|a, b| a < b)
        };
        if !rows.as_ref().is_none_or(ascend) {
            return Err(self.misfit());
        }
        let values = match self.values {
            Values::Numbers(typed) => Column::Numbers(self.held(typed.floats()?, holders)?),
            Values::Lines(text) => {
                let lines = Lines::new(text.into());
                let codes = self.codes(lines.ends.len(), holders)?;
                Column::Coded { labels: Labels::Lines(lines), codes }
            }
            Values::Any(bytes) => {
                let mut list = Document::parse(b"[]")?;
                list.rebuild(|_, out: &mut Builder<'_, 'a>| cbor::read_list(bytes, "", out))?;
                let values: Vec<Node<'_>> = list.root().children().collect();
                column(&self.held(values, holders)?)?
            }
        };
        Ok(Member { name: self.name, values, rows })
    }

    /// From the stored values to the one that each of the `holders` has.
    fn held<T: Copy>(&self, values: Vec<T>, holders: usize) -> Result<Vec<T>, EncodingError> {
        if self.index.is_none() && values.len() == holders {
            return Ok(values);
        }
        let codes = self.codes(values.len(), holders)?;
        Ok(codes.into_iter().map(|code| values[code as usize]).collect())
    }

    /// For each of the `holders`, which of the `stored` values it has.
    fn codes(&self, stored: usize, holders: usize) -> Result<Vec<i32>, EncodingError> {
        let codes = match self.index {
            Some(index) => index.integers(),
            None if stored == 1 => vec![0; holders],
            None if stored == holders => (0..stored as i32).collect(),
            None => return Err(self.misfit()),
        };
        let highest = codes.iter().fold(0, |highest, code| highest.max(code.cast_unsigned()));
        let fits = codes.len() == holders && (codes.is_empty() || (highest as usize) < stored);
        fits.then_some(codes).ok_or_else(|| self.misfit())
    }

    fn misfit(&self) -> EncodingError {
        malformed(format!("the parts of the column {:?} do not agree", self.name))
    }
}
