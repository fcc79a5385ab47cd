//! The positional batch: `{"fields": [...], "shared": {...}, "rows": [[...], ...]}`.
//!
//! `shared` holds the members that are the same in every document. A row is the values of
//! `fields`, or for a document of another shape an object of its other members.

use indexmap::{IndexMap, IndexSet};

use super::column::Distinct;
use super::{Batch, Column, Content, Paging, check_text, malformed};
use crate::compact::FormError;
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
        let mut distinct = Distinct::default();
        let mut values = documents.children().map(|document| document.member(member.name()));
        values.all(|value| value.is_some_and(|value| distinct.add(value) == 0))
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

pub(super) fn read(text: &[u8]) -> Result<Batch<'_>, FormError> {
    let document = Document::parse(text)?;
    let batch = document.root();
    let kind = |name| batch.member(name).map(Node::kind);
    if [kind("fields"), kind("rows")] != [Some(Kind::Array); 2]
        || kind("shared").is_some_and(|kind| kind != Kind::Object)
        || part(batch, "fields").any(|field| field.kind() != Kind::String)
    {
        return Err(malformed("a positional batch has the lists `fields` and `rows`"));
    }
    let width = part(batch, "fields").len();
    for (index, row) in part(batch, "rows").enumerate() {
        if row.kind() != Kind::Object && (row.kind(), row.children().len()) != (Kind::Array, width)
        {
            return Err(malformed(format!("row {index} is not a list of {width} values")));
        }
    }
    let keys =
        batch.member("keys").map(|keys| keys.children().map(|it| it.text().into()).collect());
    let paging = Paging { keys, next: document.text("next").map(str::to_owned) };
    let count = part(batch, "rows").len();
    Ok(Batch { count, paging, content: Content::Rows(document) })
}

pub(super) fn documents(batch: Node<'_>) -> Result<Vec<u8>, FormError> {
    let (fields, shared) = (part(batch, "fields"), part(batch, "shared"));
    let mut out = Text::default();
    out.list(|out| {
        part(batch, "rows").try_for_each(|row| {
            out.object(|out| {
                match row.kind() {
                    Kind::Object => row.children().for_each(|member| out.member(member)),
                    _ => (fields.clone().zip(row.children()))
                        .for_each(|(field, value)| out.name(field.text()).value(value)),
                }
                shared.clone().for_each(|member| out.member(member));
            });
            check_text(out)
        })
    })?;
    Ok(out.0)
}

pub(super) fn fields(batch: Node<'_>) -> Vec<&str> {
    let others = part(batch, "rows").filter(|row| row.kind() == Kind::Object);
    let members = others.flat_map(Node::children).chain(part(batch, "shared"));
    let names = part(batch, "fields").map(Node::text).chain(members.map(Node::name));
    names.collect::<IndexSet<_>>().into_iter().collect()
}

pub(super) fn column<'a>(batch: Node<'_>, field: &str) -> Column<'a> {
    let shared = batch.member("shared").and_then(|shared| shared.member(field));
    let position = part(batch, "fields").position(|each| each.text() == field);
    Column::of(part(batch, "rows").map(|row| match row.kind() {
        _ if shared.is_some() => shared,
        Kind::Object => row.member(field),
        _ => row.children().nth(position?),
    }))
}
