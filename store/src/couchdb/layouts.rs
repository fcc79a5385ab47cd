//! The view of documents by layout and version. It is installed when it is first needed.

use reqwest::StatusCode;
use serde::de::IgnoredAny;
use serde_json::json;

use super::CouchDb;
use super::http::Request;
use crate::Result;

pub const DESIGN: [&str; 2] = ["_design", "docschema-layouts"];
const VIEW: [&str; 4] = [DESIGN[0], DESIGN[1], "_view", "by_layout"];

/// Emits `[name, version]`, with the version as a number so that 10 comes after 2.
const MAP: &str = r#"function (doc) {
  var id = typeof doc.datatype === "string" && /^([\s\S]+)\/v([0-9]+)$/.exec(doc.datatype);
  if (id && doc.data !== undefined) emit([id[1], Number(id[2])], null);
}"#;

impl CouchDb {
    /// `None` when the view is missing and the user may not install it.
    pub(super) async fn view_layout(
        &self,
        database: &str,
        layout: &str,
        versions: &[u32],
        after: Option<&str>,
        limit: usize,
    ) -> Result<Option<Vec<String>>> {
        if !self.install_layout_view(database).await? {
            return Ok(None);
        }
        let mut keys = Vec::new();
        for version in versions {
            let key = json!([layout, version]);
            let request =
                (Request::get(database, &VIEW).with("start_key", &key).with("end_key", &key))
                    .with("start_key_doc_id", after.unwrap_or_default())
                    .with("limit", limit + 1);
            let rows = self.view::<IgnoredAny>(request).await?;
            keys.extend(rows.into_iter().map(|row| row.id).filter(|id| Some(id.as_str()) != after));
        }
        keys.sort_unstable();
        keys.dedup();
        keys.truncate(limit);
        Ok(Some(keys))
    }

    async fn install_layout_view(&self, database: &str) -> Result<bool> {
        let look = Request::get(database, &DESIGN).tolerating(&[StatusCode::NOT_FOUND]);
        if self.http.read(look).await?.status.is_success() {
            return Ok(true);
        }
        let design = json!({"_id": DESIGN.join("/"), "language": "javascript", "options": {"partitioned": false}, "views": {VIEW[3]: {"map": MAP}}});
        let install = Request::post(database, &[], design.to_string());
        let denied = [StatusCode::CONFLICT, StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN];
        Ok(self.http.read(install.tolerating(&denied)).await?.status.is_success())
    }
}
