//! `docschema init`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use docschema_api::{AdoptAction, AdoptRequest, AdoptedKind, Adoption};
use docschema_bucket::Bucket;
use docschema_core::evolution::project::{Setting, SettingChange, text};
use docschema_core::set::{ANY_KIND, Settings};
use docschema_core::version::Version;
use docschema_store::IfMissing;

use crate::files;
use crate::infer::Choices;
use crate::output::{Output, Status, count};
use crate::progress::with_progress;
use crate::project::manifest::{self, FILE};
use crate::project::{Project, SCHEMAS, location};
use crate::pull::{Outcome, Puller};
use crate::target::{DEFAULT_BUCKET, DEFAULT_STORE, Target, open_bucket};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    target: Target,
}

/// A bucket, and what its documents suggest if it has no schemas.
struct Found {
    bucket: Bucket,
    suggested: Option<Adoption>,
}

/// The store is only read, and nothing is written until all of it has been.
pub async fn run(Arguments { choices, target }: Arguments, output: Output) -> Result<Status> {
    let path = Path::new(FILE);
    ensure!(!path.exists(), "{FILE} exists already; `docschema pull` brings its files up to date");
    // A project in a folder above has no say in this one.
    let given = target.given_store();
    let store = given.as_deref().unwrap_or(DEFAULT_STORE);
    let found = match given.is_none() && location::is_missing_file(store) {
        true => Vec::new(),
        false => survey(store, target.bucket.as_deref(), &choices).await?,
    };
    let mut names: Vec<_> = found.iter().map(|it| it.bucket.name().to_owned()).collect();
    let (folders, has_loose_files) = existing_folders()?;
    if names.is_empty() && target.bucket.is_none() {
        names = folders;
    }
    if names.is_empty() {
        names.push(target.bucket.unwrap_or(DEFAULT_BUCKET.to_owned()));
    }
    if given.is_some() && found.is_empty() {
        eprintln!(
            "note: {} holds nothing; is its name spelt right?",
            location::without_secrets(store)
        );
    }
    let mut text = manifest::template(store, &names);
    match (has_loose_files, &names[..]) {
        (false, _) => {}
        (true, [_]) => text += &format!("schemas = \"{SCHEMAS}\"\n"),
        (true, _) => {
            eprintln!("note: move each file that lies in {SCHEMAS} into its bucket's folder")
        }
    }

    files::create(path, &text)?;
    let project = Project::read(PathBuf::new())?;
    let mut puller = Puller::new(&project)?;
    puller.outcome.wrote(path, count(names.len() as u64, "bucket"));
    for name in &names {
        std::fs::create_dir_all(project.schemas_folder(name))?;
    }
    for Found { bucket, suggested } in &found {
        let (declared, mut published) = puller.read(bucket.name(), bucket).await?;
        // Whatever was applied to the store came from the files of another project.
        published.needs_pull.clone_from(&published.unpulled);
        puller.pull(bucket.name(), &declared, &published)?;
        if let Some(suggested) = suggested {
            let has_file = |name: &str| declared.schemas.contains_key(name);
            suggest(&project, bucket.name(), suggested, has_file, &mut puller.outcome)?;
        }
    }
    if location::without_secrets(store) != store {
        eprintln!("note: {FILE} leaves out the password; set DOCSCHEMA_PASSWORD");
    }
    let ending = match found.is_empty() {
        true if !files::data_files(Path::new(SCHEMAS))?.is_empty() => {
            "Next: run `docschema plan --create`."
        }
        true => {
            "Next: write a schema as schemas/BUCKET/NAME.json, and run `docschema plan --create`."
        }
        false => "Next: commit these files. `docschema plan` compares them with the store.",
    };
    puller.outcome.print(output, ending)
}

/// The folders in [`SCHEMAS`] that hold files already, and whether it holds any itself.
fn existing_folders() -> Result<(Vec<String>, bool)> {
    let paths = files::data_files(Path::new(SCHEMAS))?;
    let (loose, inner): (Vec<_>, Vec<_>) = paths.iter().partition(|it| it.iter().count() == 2);
    let folders =
        inner.iter().filter(|_| loose.is_empty()).filter_map(|it| it.iter().nth(1)?.to_str());
    let mut folders = Vec::from_iter(folders.map(str::to_owned));
    folders.dedup();
    Ok((folders, !loose.is_empty()))
}

async fn survey(location: &str, only: Option<&str>, choices: &Choices) -> Result<Vec<Found>> {
    let store = docschema_store::open(location, IfMissing::Fail).await?;
    let names = match only {
        Some(name) => vec![name.to_owned()],
        None => store.buckets().await?,
    };
    let mut found = Vec::new();
    for name in names {
        let bucket = open_bucket(store.clone(), &name).await?;
        let request = AdoptRequest {
            kind_field: choices.kind_field.clone(),
            sample: choices.sample.map(usize::from),
            seed: choices.seed,
            no_enums: choices.no_enums,
            ..AdoptRequest::default()
        };
        let has_schemas = bucket.snapshot().await?.catalog.history().names().next().is_some();
        let suggested = match has_schemas {
            true => None,
            false => Some(with_progress(async |it| bucket.plan_adoption(request, it).await).await?),
        };
        found.push(Found { bucket, suggested });
    }
    Ok(found)
}

fn suggest(
    project: &Project,
    bucket: &str,
    Adoption { kind_field, kinds, .. }: &Adoption,
    has_file: impl Fn(&str) -> bool,
    outcome: &mut Outcome,
) -> Result<()> {
    let set = |setting, name, to: &str| SettingChange {
        setting,
        name,
        from: None,
        to: Some(to.to_owned()),
    };
    let mut settings = Vec::new();
    if *kind_field != Settings::default().kind_field {
        settings.push(set(Setting::KindField, None, kind_field));
    }
    for AdoptedKind { kind, name, documents, action, schema, .. } in kinds {
        if *action == AdoptAction::Skip {
            continue;
        }
        settings.push(set(Setting::Kinds, Some(kind.clone().unwrap_or(ANY_KIND.to_owned())), name));
        if !has_file(name) {
            let path = project.schemas_folder(bucket).join(files::file_name(name) + ".json");
            let mut schema = schema.clone();
            schema["title"] = Version::FIRST.title(name).into();
            files::create(&path, &text::whole("", &schema))?;
            outcome.wrote(&path, format!("inferred from {}", count(*documents, "document")));
        }
    }
    manifest::edit(&project.path(), bucket, &settings)
}
