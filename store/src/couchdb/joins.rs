//! Join indexes: a collated view for each reference, in a design document of its own.

use std::collections::HashMap;

use docschema_core::field::{FieldPath, Step};
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use super::http::Request;
use super::view::Row;
use super::{CouchDb, database};
use crate::remote::link::Failure;
use crate::{JoinIndex, JoinIndexes, Lookup, Referrer, Result, Scan, Store, async_trait};

const PREFIX: &str = "docschema-join-";

/// ES5, which every query server takes. In a path, `null` stands for every item or value.
const MAP: &str = "
  function has(tags) {
    return tags.some(function (tag) { return String(doc[tag[0]]) === tag[1]; });
  }
  function keys(path) {
    var found = [doc], seen = {};
    path.forEach(function (step) {
      var next = [];
      found.forEach(function (value) {
        if (value === null || typeof value !== 'object') return;
        (step === null ? Object.keys(value) : [step]).forEach(function (name) {
          if (Object.prototype.hasOwnProperty.call(value, name)) next.push(value[name]);
        });
      });
      found = next;
    });
    return found.filter(function (key) {
      var usable = (typeof key === 'string' || typeof key === 'number') && !seen['k' + key];
      if (usable) seen['k' + key] = true;
      return usable;
    }).map(String);
  }
  if (has(join.parents)) emit([doc._id, 0], null);
  if (!has(join.children)) return;
  var far = join.far ? keys(join.far) : [];
  keys(join.path).forEach(function (key) { emit([key, 1], far.length ? { _id: far[0] } : null); });
";

fn map_function(index: &JoinIndex) -> String {
    let steps = |path: &FieldPath| -> Value {
        let name =
            |step: &Step| if let Step::Field(name) = step { json!(name) } else { Value::Null };
        path.0.iter().map(name).collect()
    };
    let JoinIndex { parents, children, path, far, .. } = index;
    let join = json!({"parents": parents, "children": children, "path": steps(path), "far": far.as_ref().map(steps)});
    // In ES5 these two end a line, even inside a string.
    let join = join.to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029");
    format!("function (doc) {{\n  var join = {join};{MAP}}}")
}

fn name(index: &JoinIndex) -> String {
    format!("{PREFIX}{}", index.label)
}

/// What a view emits for an integer with these digits, if that differs: JavaScript reads it as a
/// double.
fn rounded(key: &str) -> Option<String> {
    let is_integer = key.strip_prefix('-').unwrap_or(key).bytes().all(|it| it.is_ascii_digit());
    let double = key.parse::<f64>().ok().filter(|it| is_integer && it.abs() >= 2f64.powi(53))?;
    let spelt = match double.abs() < 1e21 {
        true => double.to_string(),
        false => format!("{double:e}").replace('e', "e+"),
    };
    Some(spelt).filter(|spelt| spelt != key)
}

impl CouchDb {
    /// `null` if there is none.
    async fn join_design(&self, bucket: &str, index: &JoinIndex) -> Result<Value> {
        let found = self.get(bucket, &[&format!("_design/{}", name(index))]).await?.pop().flatten();
        Ok(found.and_then(|stored| serde_json::from_slice(&stored.text).ok()).unwrap_or_default())
    }

    /// Asking a view builds it, which can take longer than any one request may.
    async fn await_view(&self, bucket: &str, name: &str) -> Result<()> {
        let view = Request::get(bucket, &["_design", name, "_view", "join"]).with("limit", 1);
        while let Err(failure) = self.http.send(&view).await {
            let info = self.http.read(Request::get(bucket, &["_design", name, "_info"])).await?;
            let building =
                self.http.parse::<Value>(&info)?["view_index"]["updater_running"] == true;
            if matches!(failure, Failure::Final(_)) || !building {
                return self.http.read(view).await.map(drop);
            }
        }
        Ok(())
    }

    /// The first rows of the view for each target that `spell` gives a key for.
    async fn emitted(
        &self,
        bucket: &str,
        index: &JoinIndex,
        lookup: Lookup<'_>,
        spell: fn(&str) -> Option<String>,
    ) -> Result<Vec<Referrer>> {
        let (mut keys, mut positions) = (Vec::new(), HashMap::<String, Vec<usize>>::new());
        for (position, target) in lookup.targets.iter().enumerate() {
            let Some(key) = spell(target) else { continue };
            if !positions.contains_key(&key) {
                keys.push(json!([key, 1]));
            }
            positions.entry(key).or_default().push(position);
        }
        let query = match (lookup.after, keys.first()) {
            (_, None) => return Ok(Vec::new()),
            // Ids sort by their bytes, so this is the very next one.
            (Some(after), Some(key)) => {
                json!({"start_key": key, "end_key": key, "start_key_doc_id": format!("{after}\0")})
            }
            (None, _) => json!({"keys": keys}),
        };
        let view = ["_design", &name(index), "_view", "join"];
        let request =
            Request::post(database(bucket)?, &view, query.to_string()).with("limit", lookup.limit);
        let rows = self.view::<(String, u8)>(request).await?;
        let mut found: Vec<(usize, &String)> = Vec::new();
        for Row { id, key } in &rows {
            found.extend(positions.get(&key.0).into_iter().flatten().map(|at| (*at, id)));
        }
        found.sort_unstable();
        Ok(found.into_iter().take(lookup.limit).map(|(at, id)| (at, id.clone())).collect())
    }
}

#[async_trait]
impl JoinIndexes for CouchDb {
    fn definition(&self, _bucket: &str, index: &JoinIndex) -> Option<String> {
        Some(format!("// _design/{}/_view/join\n{}", name(index), map_function(index)))
    }

    async fn holds(&self, bucket: &str, index: &JoinIndex) -> Result<bool> {
        Ok(self.join_design(bucket, index).await?["views"]["join"]["map"] == map_function(index))
    }

    async fn install(&self, bucket: &str, index: &JoinIndex) -> Result<()> {
        let (bucket, name) = (database(bucket)?, name(index));
        // The usual collation takes some different keys for the same.
        let views = json!({"join": {"map": map_function(index), "options": {"collation": "raw"}}});
        let mut design = self.join_design(bucket, index).await?;
        if design["views"] != views {
            design["views"] = views;
            design["options"] = json!({"partitioned": false});
            design["_id"] = format!("_design/{name}").into();
            let write = Request::post(bucket, &[], design.to_string());
            // Another process, or a retry, has then just written the same.
            self.http.read(write.tolerating(&[StatusCode::CONFLICT])).await?;
        }
        self.await_view(bucket, &name).await
    }

    async fn remove_except(&self, bucket: &str, kept: &[JoinIndex]) -> Result<()> {
        let designs = self.scan(bucket, &Scan::prefix(&format!("_design/{PREFIX}"))).await?;
        for design in designs.iter() {
            let own = design.key.trim_start_matches("_design/");
            if kept.iter().all(|index| name(index) != own) {
                let delete = Request::new(Method::DELETE, bucket, &["_design", own]);
                self.http
                    .read(delete.with("rev", design.revision).tolerating(&[StatusCode::NOT_FOUND]))
                    .await?;
            }
        }
        Ok(())
    }

    async fn referrers(
        &self,
        bucket: &str,
        index: &JoinIndex,
        lookup: Lookup<'_>,
    ) -> Result<Vec<Referrer>> {
        let mut found = self.emitted(bucket, index, lookup, |key| Some(key.to_owned())).await?;
        found.extend(self.emitted(bucket, index, lookup, rounded).await?);
        found.sort_unstable();
        found.dedup();
        found.truncate(lookup.limit);
        Ok(found)
    }
}
