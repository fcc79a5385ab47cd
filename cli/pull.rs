//! `docschema pull`

use std::path::Path;

use anyhow::{Context, Result, bail};
use docschema_bucket::Bucket;
use docschema_core::evolution::project::pull::{self, Standing};
use docschema_core::evolution::project::{Declared, Published, Setting, text};
use docschema_core::migrate::Migration;
use docschema_core::schema::Schema;
use docschema_core::set::Release;
use docschema_core::version::Version;
use docschema_store::IfMissing;
use serde::Serialize;
use serde_json::json;

use crate::files;
use crate::output::{Output, Status};
use crate::project::lock::Lock;
use crate::project::manifest::{self, Environment};
use crate::project::{Project, git, report, titles};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only these schemas, and no settings or migrations
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Take the store's version, even in place of changes of your own
    #[arg(long)]
    force: bool,
    /// Keep your files, as you have merged the store's changes or mean to undo them
    #[arg(long, conflicts_with = "force")]
    keep: bool,
    #[command(flatten)]
    target: Target,
}

/// What to do where a file would lose something.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnLoss {
    None,
    Force,
    Keep,
}

#[derive(Default, Serialize)]
pub struct Outcome {
    written: Vec<Note>,
    /// The files that were left as they are, although the store differs.
    conflicts: Vec<Note>,
}

#[derive(Serialize)]
struct Note {
    file: String,
    message: String,
}

impl Outcome {
    pub fn wrote(&mut self, file: &Path, message: String) {
        self.written.push(Note { file: files::label(file), message });
    }

    pub fn print(&self, output: Output, ending: &str) -> Result<Status> {
        output.print(self, || {
            let written =
                self.written.iter().map(|it| format!("Wrote {}: {}", it.file, it.message));
            let kept = self.conflicts.iter().map(|it| format!("Left {}: {}", it.file, it.message));
            let ending = match self.conflicts.is_empty() {
                true => ending,
                false => "`docschema pull --force` takes the store's side, and `--keep` yours.",
            };
            written.chain(kept).chain([ending.to_owned()]).collect()
        })?;
        Ok(if self.conflicts.is_empty() { Status::Fine } else { Status::Rejected })
    }
}

pub struct Puller<'a> {
    project: &'a Project,
    environment: Option<&'a Environment>,
    names: &'a [String],
    on_loss: OnLoss,
    lock: Lock,
    /// Asked before the first edit of it.
    is_manifest_committed: bool,
    pub outcome: Outcome,
}

pub async fn run(
    Arguments { names, force, keep, target }: Arguments,
    output: Output,
) -> Result<Status> {
    let project = Project::require()?;
    let on_loss = match (force, keep) {
        (true, _) => OnLoss::Force,
        (_, true) => OnLoss::Keep,
        _ => OnLoss::None,
    };
    let environment = target.environment()?;
    let mut puller = Puller { environment, names: &names, on_loss, ..Puller::new(project)? };
    let mut buckets = Vec::new();
    for name in project.buckets(target.bucket.as_deref())? {
        let bucket = target.open_named(&target.stored_name(name)?, IfMissing::Fail).await?;
        buckets.push((name, puller.read(name, &bucket).await?));
    }
    let is_published = |schema: &&String| {
        buckets.iter().any(|(_, (_, it))| it.catalog.history().current(schema).is_some())
    };
    if let Some(unknown) = names.iter().find(|name| !is_published(name)) {
        bail!("no bucket of the project has a schema named {unknown:?}");
    }
    for (name, (declared, published)) in &buckets {
        puller.pull(name, declared, published)?;
    }
    puller.outcome.print(output, "The files hold all that the store has.")
}

impl<'a> Puller<'a> {
    pub fn new(project: &'a Project) -> Result<Self> {
        Ok(Self {
            project,
            environment: None,
            names: &[],
            on_loss: OnLoss::None,
            lock: Lock::read(project)?,
            is_manifest_committed: git::is_committed(&project.path()),
            outcome: Outcome::default(),
        })
    }

    pub async fn read(&self, name: &str, bucket: &Bucket) -> Result<(Declared, Published)> {
        let (published, _) = bucket.published(&self.lock.pulled(name)).await?;
        Ok((self.project.declared(name, self.environment)?, published))
    }

    pub fn pull(&mut self, bucket: &str, declared: &Declared, published: &Published) -> Result<()> {
        for (release, standing) in pull::schemas(declared, published) {
            let is_wanted =
                self.names.is_empty() || self.names.iter().any(|it| **it == *release.name);
            let file = declared.schemas.get(&*release.name);
            if is_wanted && self.schema(bucket, file, release, standing)? {
                match standing {
                    Standing::Diverged | Standing::Behind => {
                        self.lock.record(bucket, published, &release.name)
                    }
                    _ => self.lock.take_in(bucket, published, &release.name),
                }
            }
        }
        self.lock.save()?;
        if self.names.is_empty() {
            self.settings(bucket, declared, published)?;
            published.migrations.iter().try_for_each(|it| self.migration(bucket, declared, it))?;
        }
        Ok(())
    }

    /// Whether the file now accounts for `release`.
    fn schema(
        &mut self,
        bucket: &str,
        file: Option<&Schema>,
        release: &Release,
        standing: Standing,
    ) -> Result<bool> {
        let Release { name, version, .. } = release;
        let Some(schema) = file else {
            let path = self.project.schemas_folder(bucket).join(files::file_name(name) + ".json");
            files::create(&path, &text::whole("", &pull::content(release)))?;
            self.outcome.wrote(&path, format!("{name} {version}"));
            return Ok(true);
        };
        let is_kept = standing == Standing::Untitled || self.on_loss == OnLoss::Keep;
        if standing == Standing::UpToDate {
            return Ok(true);
        } else if !is_kept {
            return self.replace(bucket, schema, release, standing);
        }
        if Version::of(schema.value()) < Some(*version) {
            let file = titles::write(schema, name, *version)?;
            self.outcome.wrote(file.as_ref(), format!("the version {version} in its title"));
        }
        Ok(true)
    }

    fn replace(
        &mut self,
        bucket: &str,
        schema: &Schema,
        release: &Release,
        standing: Standing,
    ) -> Result<bool> {
        let Release { name, version, .. } = release;
        let origin = schema.origins().first().context("the schema is in no file")?;
        let (file, path) = (&origin.file, Path::new(origin.file.name()));
        let is_faithful = |text: &String| {
            let schema = self.project.open_folder(bucket).and_then(|it| it.with_text(file, text));
            schema.is_ok_and(|it| pull::is_content_of(&self.project.as_member(it), release))
        };
        let referring = (schema.origins().len() > 1).then(|| {
            let value = pull::with_references(schema, pull::content(release));
            value.map(|value| text::whole(file.name(), &value)).filter(is_faithful)
        });
        let lost = match &referring {
            Some(None) => Some("its references to other files, which are now copies"),
            _ if text::may_have_comments(file) => Some("its comments"),
            _ if !origin.pointer.is_empty() => Some("what stood around its schema"),
            _ => None,
        };
        let conflict = match lost {
            _ if standing == Standing::Diverged => Some(format!(
                "it has changes of yours, and the store has others in {name} {version}"
            )),
            Some(lost) if !git::is_committed(path) => {
                Some(format!("it is not committed, and {name} {version} would lose {lost}"))
            }
            _ => None,
        };
        if conflict.is_some_and(|cause| !self.may_overwrite(path, cause)) {
            return Ok(false);
        }
        let text = referring
            .flatten()
            .unwrap_or_else(|| text::whole(file.name(), &pull::content(release)));
        files::replace_text(path, text.as_bytes())?;
        let without = lost.map(|lost| format!(", without {lost}")).unwrap_or_default();
        self.outcome.wrote(path, format!("{name} {version}{without}"));
        Ok(true)
    }

    fn settings(&mut self, bucket: &str, declared: &Declared, published: &Published) -> Result<()> {
        let (path, mut changes) = (self.project.path(), Vec::new());
        let is_own_enforcement = self.environment.is_some_and(|it| it.enforcement.is_some());
        for (change, replaces) in pull::settings(declared, published) {
            let message = format!("{} in {bucket}", report::setting(&change).heading());
            let is_harmless =
                !replaces || (self.is_manifest_committed && self.on_loss != OnLoss::Keep);
            if !(is_own_enforcement && change.setting == Setting::Enforcement)
                && (is_harmless
                    || self.may_overwrite(
                        &path,
                        format!("it is not committed, and would get {message}"),
                    ))
            {
                self.outcome.wrote(&path, message);
                changes.push(change);
            }
        }
        if changes.is_empty() { Ok(()) } else { manifest::edit(&path, bucket, &changes) }
    }

    fn migration(&mut self, bucket: &str, declared: &Declared, stored: &Migration) -> Result<()> {
        let message = format!("the migration {}", crate::migrations::summary(stored));
        let Some((file, own)) = declared.migrations.iter().find(|(_, it)| it.has_ends_of(stored))
        else {
            let name =
                format!("{}-{}-to-{}.json", stored.subject()?.name(), stored.from, stored.to);
            let path = self.project.migrations_folder(bucket).join(files::file_name(&name));
            files::create(&path, &text::whole("", &json!(stored)))?;
            self.outcome.wrote(&path, message);
            return Ok(());
        };
        let path = Path::new(file);
        let cause = || "it is not committed, and the store has other steps".to_owned();
        if own != stored
            && self.on_loss != OnLoss::Keep
            && (git::is_committed(path) || self.may_overwrite(path, cause()))
        {
            files::replace_text(path, text::whole(file, &json!(stored)).as_bytes())?;
            self.outcome.wrote(path, message);
        }
        Ok(())
    }

    /// Notes a conflict unless the user has chosen a side.
    fn may_overwrite(&mut self, path: &Path, message: String) -> bool {
        if self.on_loss == OnLoss::None {
            self.outcome.conflicts.push(Note { file: files::label(path), message });
        }
        self.on_loss == OnLoss::Force
    }
}
