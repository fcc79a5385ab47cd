//! Reads each row of a table with the types of the schema that it will be checked against.

use std::collections::HashMap;
use std::sync::Arc;

use docschema_core::set::{Catalog, Release, SCHEMA_FIELD, Tags, VERSION_FIELD};
use docschema_core::table::Columns;
use docschema_core::version::Version;
use serde_json::Value;

use super::admission::Admission;
use crate::Result;
use crate::input::Row;

pub struct RowReader<'a> {
    catalog: &'a Catalog,
    /// For the rows that name no schema.
    columns: &'a Columns,
    /// The columns of the schema, the version and the kind.
    tags: [Option<usize>; 3],
    /// `None` where the header does not suit the version. Validation then says what is missing.
    by_release: HashMap<(Arc<str>, Version), Option<Columns>>,
}

impl<'a> RowReader<'a> {
    pub fn new(admission: &'a Admission, columns: &'a Columns) -> Self {
        let catalog = &admission.snapshot.catalog;
        let [schema, version, kind] = [SCHEMA_FIELD, VERSION_FIELD, &catalog.settings().kind_field]
            .map(|name| columns.position(name));
        // A stamp outranks the kind.
        let tags = [schema, version, kind.filter(|_| admission.stamp.is_none())];
        Self { catalog, columns, tags, by_release: HashMap::new() }
    }

    pub fn document(&mut self, row: &Row) -> Result<Value> {
        let own = self.release(row).and_then(|release| {
            let read = || self.columns.under(release.graph().ok()?).ok();
            let slot = self.by_release.entry((release.name.clone(), release.version));
            slot.or_insert_with(read).as_ref()
        });
        row.document(own.unwrap_or(self.columns))
    }

    fn release(&self, row: &Row) -> Option<&'a Release> {
        let mut tags = Tags::default();
        [tags.schema, tags.version, tags.kind] =
            self.tags.map(|column| row.cell(column?).map(Into::into));
        tags.schema.as_ref().or(tags.kind.as_ref())?;
        self.catalog.resolve(&tags).ok()?
    }
}
