//! The positional batch: `{"fields": [...], "shared": {...}, "rows": [[...], ...]}`.
//!
//! `shared` holds the members that are the same in every document. A row is the values of
//! `fields`, or for a document of another shape an object of its other members.

use indexmap::IndexMap;

use super::cells::{Cells, Table};
use super::distinct::spelling;
use super::{Batch, Content, MakeColumn, Member, Paging, check_cells, malformed};
use crate::compact::EncodingError;
use crate::json::{Document, Kind, Node, Text};

pub(super) fn encode<'n>(documents: Node<'n>, paging: &Paging) -> Vec<u8> {
    let shared = shared(documents);
    let own = |document: Node<'n>| document.children().filter(|it| !shared.contains_key(it.name()));
    let mut shapes: IndexMap<Vec<&str>, usize, ahash::RandomState> = IndexMap::default();
    for document in documents.children() {
        *shapes.entry(own(document).map(Node::name).collect()).or_default() += 1;
    }
    let commonest = shapes.into_iter().rev().max_by_key(|(_, count)| *count);
    let fields = commonest.map(|(fields, _)| fields).unwrap_or_default();

    let mut out = Text::default();
    out.object(|out| {
        out.name("fields").list(|out| fields.iter().for_each(|field| out.string(field)));
        out.name("shared").object(|out| shared.values().for_each(|member| out.member(*member)));
        out.name("rows").list(|out| {
            for document in documents.children() {
                match own(document).map(Node::name).eq(fields.iter().copied()) {
                    true => out.list(|out| own(document).for_each(|value| out.value(value))),
                    false => out.object(|out| own(document).for_each(|member| out.member(member))),
                }
            }
        });
        if let Some(keys) = &paging.keys {
            out.name("keys").list(|out| keys.iter().for_each(|key| out.string(key)));
        }
        if let Some(next) = &paging.next {
            out.name("next").string(next);
        }
    });
    out.0
}

fn shared(documents: Node<'_>) -> IndexMap<&str, Node<'_>, ahash::RandomState> {
    let first = documents.children().next().filter(|_| documents.children().len() > 1);
    let is_shared = |member: &Node<'_>| {
        let (first, mut documents) = (spelling(*member), documents.children());
        documents.all(|it| it.member(member.name()).is_some_and(|it| spelling(it) == first))
    };
    let members = first.into_iter().flat_map(Node::children).filter(is_shared);
    members.map(|member| (member.name(), member)).collect()
}

fn part<'n>(
    batch: Node<'n>,
    name: &str,
) -> impl ExactSizeIterator<Item = Node<'n>> + Clone + use<'n> {
    let none = || batch.children().take(0);
    batch.member(name).map_or_else(none, |part| part.children().take(usize::MAX))
}

pub(super) fn read(text: &[u8]) -> Result<Batch<'_>, EncodingError> {
    let document = Document::parse(text)?;
    let batch = document.root();
    let kind = |name| batch.member(name).map(Node::kind);
    if [kind("fields"), kind("rows")] != [Some(Kind::Array); 2]
        || kind("shared").is_some_and(|kind| kind != Kind::Object)
        || part(batch, "fields").any(|field| field.kind() != Kind::String)
    {
        return Err(malformed("a positional batch has the lists `fields` and `rows`"));
    }
    let (width, mut lists) = (part(batch, "fields").len(), 0);
    for (index, row) in part(batch, "rows").enumerate() {
        match row.kind() {
            Kind::Array if row.children().len() == width => lists += 1,
            Kind::Object => {}
            _ => return Err(malformed(format!("row {index} is not a list of {width} values"))),
        }
    }
    let keys =
        batch.member("keys").map(|keys| keys.children().map(|it| it.text().into()).collect());
    let paging = Paging { keys, next: document.text("next").map(str::to_owned) };
    let count = part(batch, "rows").len();
    Ok(Batch { count, paging, content: Content::Rows { document, lists } })
}

/// `lists` is how many of the rows are lists.
pub(super) fn members<'n, 'a>(
    batch: Node<'n>,
    lists: usize,
    is_wanted: impl Fn(&str) -> bool,
    column: MakeColumn<'a>,
) -> Result<Vec<Member<'n, 'a>>, EncodingError> {
    let (rows, mut table) = (part(batch, "rows"), Table::default());
    let (count, mut slots) = (rows.len(), Vec::new());
    for name in part(batch, "fields").map(Node::text) {
        let new = || Cells { rows: Vec::new(), values: Vec::with_capacity(lists) };
        slots.push(match is_wanted(name).then(|| table.insert_full(name, new())) {
            Some((_, Some(_))) => return Err(twice(name)),
            added => added.map(|(slot, _)| slot),
        });
    }
    if lists == count {
        let mut columns = table.values_mut().map(|cells| &mut cells.values);
        let mut columns =
            Vec::from_iter(slots.iter().map(|slot| slot.and_then(|_| columns.next())));
        for row in rows {
            for (column, value) in columns.iter_mut().zip(row.children()) {
                column.iter_mut().for_each(|column| column.push(value));
            }
        }
    } else {
        for (row, values) in (0..).zip(rows) {
            if values.kind() == Kind::Object {
                for member in values.children().filter(|member| is_wanted(member.name())) {
                    table.entry(member.name()).or_default().push(row, member);
                }
                continue;
            }
            for (slot, value) in slots.iter().zip(values.children()) {
                slot.iter().for_each(|slot| table[*slot].push(row, value));
            }
        }
    }
    let shared = part(batch, "shared").filter(|member| is_wanted(member.name()));
    check_cells(count, shared.clone().count())?;
    for member in shared {
        let cells = Cells { rows: Vec::new(), values: vec![member; count] };
        table.insert(member.name(), cells).map_or(Ok(()), |_| Err(twice(member.name())))?;
    }
    let member = |(name, Cells { rows, values }): (&'n str, Cells<'n>)| {
        let rows = Some(rows).filter(|_| values.len() < count);
        Ok(Member { name, values: column(&values)?, rows })
    };
    table.into_iter().map(member).collect()
}

fn twice(field: &str) -> EncodingError {
    malformed(format!("it has the field {field:?} twice"))
}
