//! Failing documents as CSV, a row for each issue.

use docschema_core::audit::Failing;
use docschema_core::table::formula;

use crate::Result;

pub const HEADER: &[u8] = b"key,schema,version,field,keyword,message\r\n";

/// What comes before [`HEADER`] in the table of several buckets.
pub const BUCKET_HEADER: &[u8] = b"bucket,";

pub fn rows(documents: &[Failing]) -> Result<Vec<u8>> {
    rows_in(None, documents)
}

/// With `bucket` as the first cell of each.
pub fn rows_in(bucket: Option<&str>, documents: &[Failing]) -> Result<Vec<u8>> {
    // Every cell is quoted, as some spreadsheets also cut cells at semicolons.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    for Failing { key, schema, version, issues } in documents {
        let [schema, version] = [schema, version].map(|tag| tag.as_deref().unwrap_or_default());
        for issue in issues {
            let field = issue.pointer();
            let cells: [&str; 6] = [key, schema, version, &field, &issue.keyword, &issue.message];
            let cells: Vec<_> = bucket.into_iter().chain(cells).map(formula::guarded).collect();
            writer
                .write_record(cells.iter().map(|cell| cell.as_bytes()))
                .map_err(std::io::Error::from)?;
        }
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}

#[cfg(test)]
mod tests {
    use docschema_core::validate::Issue;

    use super::*;

    #[test]
    fn no_cell_is_read_as_a_formula_whatever_the_delimiter() {
        let formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "\r1", "\n=1", "＝1"];
        let harmless = ["a=1", "a;=1", "a\",=1", "a\r\n=1"];
        for (texts, guard) in [(&formulas[..], "'"), (&harmless[..], "")] {
            for text in texts {
                let own = || (*text).to_owned();
                let issues = vec![Issue { path: Vec::new(), keyword: own(), message: own() }];
                let failing =
                    Failing { key: own(), schema: Some(own()), version: Some(own()), issues };
                let cell = format!("\"{guard}{}\"", text.replace('"', "\"\""));
                let expected = format!("{cell},{cell},{cell},\"\",{cell},{cell}\r\n");
                assert_eq!(String::from_utf8(rows(&[failing]).unwrap()).unwrap(), expected);
            }
        }
    }
}
