//! `docschema types`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use docschema_core::evolution::project::Declared;
use docschema_core::relations::Relations;
use docschema_core::schema::bson;
use docschema_core::typescript::{self, Driver, NamedBucket, module_name};
use docschema_core::validate::Validator;
use docschema_store::IfMissing;

use crate::database;
use crate::files::{self, Reading};
use crate::output::{self, Status};
use crate::project::Project;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// Schema files, each perhaps with #POINTER [default: the project's, or else the bucket's]
    #[arg(value_name = "FILE", conflicts_with = "all_buckets")]
    files: Vec<PathBuf>,
    /// One module for every bucket of the store
    #[arg(long)]
    all_buckets: bool,
    /// Give values as MongoDB's driver does, such as ObjectId and Date, and add _id
    #[arg(long)]
    driver: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    target: Target,
}

type Buckets = Vec<(String, Relations)>;

pub async fn run(arguments: Arguments) -> Result<Status> {
    let Arguments { files, all_buckets, driver, reading, target } = arguments;
    let module = if !files.is_empty() {
        written(&vec![(String::new(), of_files(&files, &reading)?)], false, driver)?
    } else if let Some(project) = target.files()? {
        let chosen = target.bucket.as_deref().filter(|_| !all_buckets);
        let buckets = of_project(project, chosen, &reading)?;
        written(&buckets, all_buckets || (chosen.is_none() && buckets.len() > 1), driver)?
    } else if all_buckets {
        database::open(&target).await?.types(driver).await?
    } else {
        target.open(IfMissing::Fail).await?.types(driver).await?
    };
    output::write(module.as_bytes())?;
    Ok(Status::Fine)
}

fn of_files(arguments: &[PathBuf], reading: &Reading) -> Result<Relations> {
    let mut declared = Declared::default();
    for argument in arguments {
        let (path, fragment) = files::split(argument);
        let (name, schema) =
            (module_name(&path.to_string_lossy(), fragment), reading.schema(argument)?);
        Validator::new(&schema, reading.options()).map_err(|error| files::blame(&schema, error))?;
        let is_new = declared.schemas.insert(name.clone(), schema).is_none();
        ensure!(is_new, "{}: another schema is also named {name}", files::label(argument));
    }
    Ok(Relations::new(Arc::new(declared.catalog())))
}

/// All buckets, or the `chosen` one and then those that it refers to.
fn of_project(project: &Project, chosen: Option<&str>, reading: &Reading) -> Result<Buckets> {
    let read = |bucket: &str| -> Result<_> {
        for (_, schema) in project.schemas(Some(bucket))? {
            Validator::new(&schema, reading.options()).map_err(|it| files::blame(&schema, it))?;
        }
        let catalog = project.declared(bucket, None)?.catalog();
        Ok((bucket.to_owned(), Relations::new(Arc::new(catalog))))
    };
    let mut buckets: Buckets =
        project.buckets(chosen)?.into_iter().map(read).collect::<Result<_>>()?;
    for other in project.buckets(None)? {
        let refers =
            |(_, it): &(_, Relations)| it.far_targets().values().any(|far| far.bucket == other);
        if chosen.is_some_and(|chosen| chosen != other) && buckets.first().is_some_and(refers) {
            buckets.push(read(other)?);
        }
    }
    Ok(buckets)
}

/// Files hold no document to take the type of `_id` from, so it is the driver's own.
fn written(buckets: &Buckets, is_whole: bool, for_driver: bool) -> Result<String> {
    let keys = buckets.iter().map(|(name, _)| (name.clone(), bson::Type::ObjectId));
    let driver = for_driver.then(|| Driver::from_iter(keys));
    let named: Vec<NamedBucket<'_>> =
        buckets.iter().map(|(name, it)| (name.as_str(), it)).collect();
    let write = if is_whole { typescript::database_module } else { typescript::module_among };
    Ok(write(&named, driver.as_ref())?)
}
