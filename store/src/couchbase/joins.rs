//! Join indexes: a secondary index on the field, which SQL++ reads.

use couchbase::options::query_options::ScanConsistency::RequestPlus;
use docschema_core::field::{FieldPath, Step};
use xxhash_rust::xxh3::xxh3_64;

use super::Couchbase;
use super::keyspace::{Keyspace, Statement};
use crate::{JoinIndex, JoinIndexes, Lookup, Referrer, Result, StoreError, async_trait};

const PREFIX: &str = "docschema_join_";

/// A path as SQL++: the fields up to a list, and those inside its items.
struct Field {
    outer: String,
    inner: Option<String>,
}

impl Field {
    /// Identifiers cannot be arguments, so only names that need no escape are taken.
    fn of(path: &FieldPath) -> Option<Self> {
        let quoted = |step: &Step| match step {
            Step::Field(name)
                if !name.is_empty()
                    && !name.contains(|it: char| it.is_control() || "`\\".contains(it)) =>
            {
                Some(format!(".`{name}`"))
            }
            _ => None,
        };
        let runs =
            path.0.split(|step| *step == Step::Items).map(|run| run.iter().map(quoted).collect());
        let mut runs = runs.collect::<Option<Vec<String>>>()?.into_iter();
        let (outer, inner) = (runs.next()?.strip_prefix('.')?.to_owned(), runs.next());
        runs.next().is_none().then_some(Self { outer, inner })
    }

    fn required(index: &JoinIndex) -> Result<Self> {
        Self::of(&index.path)
            .ok_or_else(|| StoreError::Invalid(format!("Couchbase cannot index {}", index.label)))
    }

    fn index_key(&self) -> String {
        match &self.inner {
            None => format!("TOSTRING({})", self.outer),
            Some(inner) => format!("DISTINCT ARRAY TOSTRING(v{inner}) FOR v IN {} END", self.outer),
        }
    }

    fn index_name(&self) -> String {
        format!("{PREFIX}{:016x}", xxh3_64(self.index_key().as_bytes()))
    }

    fn create(&self, keyspace: &Keyspace<'_>) -> String {
        format!(
            "CREATE INDEX {} IF NOT EXISTS ON {}({})",
            self.index_name(),
            keyspace.path(),
            self.index_key()
        )
    }

    fn select(&self, keyspace: &Keyspace<'_>, lookup: Lookup<'_>) -> Statement {
        let places: Vec<_> = (0..lookup.targets.len()).map(|at| format!("${}", at + 2)).collect();
        let (targets, outer) = (format!("[{}]", places.join(", ")), &self.outer);
        let (held, indexed) = match &self.inner {
            None => (format!("[TOSTRING(d.{outer})]"), format!("TOSTRING(d.{outer}) IN {targets}")),
            Some(inner) => (
                format!("ARRAY_DISTINCT(ARRAY TOSTRING(v{inner}) FOR v IN d.{outer} END)"),
                format!("ANY v IN d.{outer} SATISFIES TOSTRING(v{inner}) IN {targets} END"),
            ),
        };
        let text = format!(
            "SELECT RAW [place, META(d).id] FROM {} AS d UNNEST {held} AS target \
             LET place = ARRAY_POSITION({targets}, target) \
             WHERE {indexed} AND place >= 0 AND META(d).id > $1 ORDER BY place, META(d).id LIMIT {}",
            keyspace.path(),
            lookup.limit
        );
        let after = lookup.after.unwrap_or_default().to_owned();
        Statement {
            text,
            arguments: std::iter::once(after).chain(lookup.targets.iter().cloned()).collect(),
        }
    }
}

impl Couchbase {
    /// The names of our indexes that are ready.
    async fn join_indexes(&self, bucket: &str) -> Result<Vec<String>> {
        let mut names = self.indexes(bucket, "is_primary IS MISSING").await?;
        names.retain(|name| {
            name.strip_prefix(PREFIX).is_some_and(|it| u64::from_str_radix(it, 16).is_ok())
        });
        Ok(names)
    }

    async fn execute(&self, bucket: &str, text: String) -> Result<()> {
        self.keys(bucket, Statement { text, arguments: Vec::new() }, RequestPlus).await.map(drop)
    }
}

#[async_trait]
impl JoinIndexes for Couchbase {
    fn definition(&self, bucket: &str, index: &JoinIndex) -> Option<String> {
        Some(Field::of(&index.path)?.create(&Keyspace::parse(bucket).ok()?))
    }

    async fn holds(&self, bucket: &str, index: &JoinIndex) -> Result<bool> {
        let Some(field) = Field::of(&index.path) else { return Ok(false) };
        Ok(self.join_indexes(bucket).await?.contains(&field.index_name()))
    }

    async fn install(&self, bucket: &str, index: &JoinIndex) -> Result<()> {
        self.execute(bucket, Field::required(index)?.create(&Keyspace::parse(bucket)?)).await
    }

    async fn remove_except(&self, bucket: &str, kept: &[JoinIndex]) -> Result<()> {
        let kept: Vec<_> =
            kept.iter().filter_map(|it| Some(Field::of(&it.path)?.index_name())).collect();
        let mut names = self.join_indexes(bucket).await?;
        names.retain(|name| !kept.contains(name));
        for name in &names {
            self.execute(
                bucket,
                format!("DROP INDEX `{name}` IF EXISTS ON {}", Keyspace::parse(bucket)?.path()),
            )
            .await?;
        }
        Ok(())
    }

    async fn referrers(
        &self,
        bucket: &str,
        index: &JoinIndex,
        lookup: Lookup<'_>,
    ) -> Result<Vec<Referrer>> {
        let select = Field::required(index)?.select(&Keyspace::parse(bucket)?, lookup);
        let rows = self.session.query(bucket, select, RequestPlus).await?;
        serde_json::from_value(rows.into()).map_err(|error| self.session.link.unavailable(error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(steps: &[&str]) -> Option<Field> {
        let step =
            |name: &&str| if *name == "[]" { Step::Items } else { Step::Field((*name).into()) };
        Field::of(&FieldPath(steps.iter().map(step).collect()))
    }

    #[test]
    fn keys_are_arguments_and_the_query_repeats_the_index_key() {
        let (keyspace, lines) =
            (Keyspace::parse("b.s.c").unwrap(), field(&["lines", "[]", "it's"]).unwrap());
        assert!(
            lines.create(&keyspace).ends_with(
                "ON `b`.`s`.`c`(DISTINCT ARRAY TOSTRING(v.`it's`) FOR v IN `lines` END)"
            )
        );
        let targets = ["p'1".to_owned(), "p2".to_owned()];
        let select = lines.select(&keyspace, Lookup { targets: &targets, after: None, limit: 5 });
        assert!(
            select
                .text
                .contains("WHERE ANY v IN d.`lines` SATISFIES TOSTRING(v.`it's`) IN [$2, $3] END")
        );
        assert_eq!(select.arguments, ["", "p'1", "p2"]);
    }

    #[test]
    fn paths_that_cannot_be_written_safely_have_no_index() {
        assert_eq!(field(&["a", "b c"]).unwrap().index_key(), "TOSTRING(`a`.`b c`)");
        for steps in [&["a`b"][..], &["a\\"], &[""], &["a", "[]", "[]"], &["[]"]] {
            assert!(field(steps).is_none(), "{steps:?}");
        }
    }
}
