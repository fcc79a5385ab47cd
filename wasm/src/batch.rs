//! The exports behind `docschema/compact`: batches.

use docschema_core::compact::batch::{
    self, Batch, BatchEncoding, Column, Labels, Lines, Member, Paging,
};
use serde_json::json;
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use crate::compact::text;
use crate::failure::Failure;
use crate::input;

#[wasm_bindgen(js_name = encodeBatch)]
pub fn encode_batch(length: usize, encoding: JsValue) -> Result<Vec<u8>, Failure> {
    let encoding: BatchEncoding = from_value(encoding)?;
    Ok(input::read(length, |documents| batch::encode(documents, &Paging::default(), encoding))?)
}

#[wasm_bindgen]
extern "C" {
    /// Is told of each column in parts. It takes copies: the slices are views of this module's memory.
    pub type ColumnSink;

    #[wasm_bindgen(method)]
    fn field(this: &ColumnSink, name: &str, rows: Option<&[i32]>);

    #[wasm_bindgen(method)]
    fn numbers(this: &ColumnSink, numbers: &[f64]);

    #[wasm_bindgen(method)]
    fn lines(this: &ColumnSink, codes: &[i32], text: &str, ends: &[u32]);

    #[wasm_bindgen(method)]
    fn json(this: &ColumnSink, codes: &[i32], list: &str, fits_floats: bool);
}

impl ColumnSink {
    fn column(&self, name: &str, column: Column<'_>, rows: Option<&[i32]>) -> Result<(), Failure> {
        self.field(name, rows);
        match column {
            Column::Numbers(numbers) => self.numbers(&numbers),
            Column::Coded { labels: Labels::Lines(mut lines), codes } => {
                count_in_utf16(&mut lines);
                self.lines(&codes, &lines.text, &lines.ends);
            }
            Column::Coded { labels: Labels::Json { list, fits_floats }, codes } => {
                self.json(&codes, &text(list)?, fits_floats);
            }
        }
        Ok(())
    }
}

/// Makes the ends offsets into a JavaScript string.
fn count_in_utf16(Lines { text, ends }: &mut Lines<'_>) {
    if text.is_ascii() {
        return;
    }
    let (mut bytes, mut units) = (0, 0);
    for end in ends {
        units += text[bytes..*end as usize].encode_utf16().count() as u32;
        bytes = std::mem::replace(end, units) as usize;
    }
}

/// The JSON of its count and paging.
fn head(Batch { count, paging: Paging { keys, next }, .. }: &Batch<'_>) -> String {
    json!({"count": count, "keys": keys, "next": next}).to_string()
}

/// Gives `sink` each field with the documents that have it, and returns the batch's head.
#[wasm_bindgen(js_name = readMembers)]
pub fn read_members(length: usize, sink: &ColumnSink) -> Result<String, Failure> {
    input::read(length, |bytes| {
        let batch = Batch::read(bytes)?;
        for Member { name, values, rows } in batch.members()? {
            sink.column(name, values, rows.as_deref())?;
        }
        Ok(head(&batch))
    })
}

/// Gives `sink` columns for charts, and returns the batch's head.
#[wasm_bindgen(js_name = readColumns)]
pub fn read_columns(
    length: usize,
    fields: Option<Vec<String>>,
    sink: &ColumnSink,
) -> Result<String, Failure> {
    let fields = fields.as_ref().map(|fields| Vec::from_iter(fields.iter().map(String::as_str)));
    input::read(length, |bytes| {
        let batch = Batch::read(bytes)?;
        for (name, column) in batch.columns(fields.as_deref())? {
            sink.column(name, column, None)?;
        }
        Ok(head(&batch))
    })
}
