//! Commands to MongoDB, in raw BSON, and what its errors mean.

use std::fmt::Display;
use std::time::Duration;

use futures_util::TryStreamExt;
use mongodb::bson::{RawDocument, RawDocumentBuf, rawdoc};
use mongodb::error::{Error, ErrorKind};
use mongodb::options::ClientOptions;
use mongodb::raw_batch_cursor::{RawBatch, RawBatchCursor};
use mongodb::{Client, Database};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::remote::link::{Attempt, Failure, Link};
use crate::remote::location::{Location, invalid};
use crate::{Result, StoreError};

/// The driver's own default is 30 s of silence. Failures are retried on top of this.
const SELECTION_TIMEOUT: Duration = Duration::from_secs(3);
/// A node is unreachable, stepping down or shutting down, or a cursor went with it.
const TRANSIENT_CODES: [i32; 15] =
    [6, 7, 43, 89, 91, 133, 134, 189, 262, 9001, 10107, 11600, 11602, 13435, 13436];

pub fn is_transient(code: i32) -> bool {
    TRANSIENT_CODES.contains(&code)
}

pub struct Commands {
    pub link: Link,
    database: Database,
}

/// The answer to a command that lists documents.
pub struct Cursor<'a> {
    commands: &'a Commands,
    /// `None` after a tolerated error.
    batches: Option<RawBatchCursor>,
}

impl Commands {
    pub async fn connect(mut location: Location) -> Result<Self> {
        let link = location.link()?;
        let escaped = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        let credentials = match (&location.user, &location.password) {
            (Some(user), Some(password)) => format!("{}:{}@", escaped(user), escaped(password)),
            (Some(user), None) => format!("{}@", escaped(user)),
            (None, _) => String::new(),
        };
        let Location { scheme, hosts, path, .. } = &location;
        let url = format!("{scheme}://{credentials}{hosts}/{path}{}", location.query());
        let unusable = |error: Error| link.unavailable(&error.kind);
        let mut options = ClientOptions::parse(url).await.map_err(unusable)?;
        options.server_selection_timeout.get_or_insert(SELECTION_TIMEOUT);
        options.app_name.get_or_insert_with(|| "docschema".to_owned());
        let client = Client::with_options(options).map_err(unusable)?;
        let database = client.default_database();
        // Dropping the last one starts a task that panics if the program is just ending.
        std::mem::forget(client);
        let database =
            database.ok_or_else(|| invalid("needs a database: mongodb://HOST/DATABASE"))?;
        Ok(Self { link, database })
    }

    /// For commands that do no harm when repeated. `None` after an error with a `tolerated` code.
    pub async fn read(
        &self,
        command: RawDocumentBuf,
        tolerated: &[i32],
    ) -> Result<Option<RawDocumentBuf>> {
        self.link.retry(|| self.run(command.clone(), tolerated)).await
    }

    pub async fn run(
        &self,
        command: RawDocumentBuf,
        tolerated: &[i32],
    ) -> Attempt<Option<RawDocumentBuf>> {
        let reply = self.answer(self.database.run_raw_command(command).as_raw(), tolerated).await?;
        let unconfirmed = reply.as_ref().and_then(|it| it.get_document("writeConcernError").ok());
        if let Some(error) = unconfirmed {
            let cause = error.get_str("errmsg").unwrap_or_default();
            return Err(self.unconfirmed(cause).into());
        }
        Ok(reply)
    }

    /// The write concern of every command that changes something.
    pub fn majority(&self) -> RawDocumentBuf {
        rawdoc! {"w": "majority", "wtimeout": self.majority_millis()}
    }

    /// How long the server waits for a majority. It gives up before we do, and so says why.
    pub fn majority_millis(&self) -> i32 {
        (self.link.timeout.as_millis() * 3 / 4).try_into().unwrap_or(i32::MAX)
    }

    pub fn unconfirmed(&self, cause: impl Display) -> StoreError {
        self.link.unavailable(format!(
            "a write was not confirmed by a majority of the nodes, so a failover may undo it: {cause}"
        ))
    }

    pub async fn cursor(&self, command: RawDocumentBuf, tolerated: &[i32]) -> Attempt<Cursor<'_>> {
        let opening = self.database.run_raw_cursor_command(command).batch();
        Ok(Cursor { commands: self, batches: self.answer(opening, tolerated).await? })
    }

    /// Every document that a command lists.
    pub async fn list(&self, command: RawDocumentBuf) -> Result<Vec<RawDocumentBuf>> {
        let attempt = || async {
            let (mut cursor, mut all) = (self.cursor(command.clone(), &[]).await?, Vec::new());
            while let Some(batch) = cursor.next().await? {
                all.extend(self.documents(&batch)?.into_iter().map(ToOwned::to_owned));
            }
            Ok(all)
        };
        self.link.retry(attempt).await
    }

    pub fn documents<'a>(&self, batch: &'a RawBatch) -> Result<Vec<&'a RawDocument>> {
        let items = batch.doc_slices().map_err(|error| self.garbled(error))?.into_iter();
        let documents = items.filter_map(|item| item.map(|it| it.as_document()).transpose());
        documents.collect::<std::result::Result<_, _>>().map_err(|error| self.garbled(error))
    }

    pub fn garbled(&self, error: impl Display) -> StoreError {
        self.link.unavailable(format!("an answer cannot be read: {error}"))
    }

    /// MongoDB reads a missing collection as an empty one, and makes it on the first write.
    pub async fn require(&self, bucket: &str) -> Result<()> {
        let listed = self.listed(rawdoc! {"name": bucket}).await?;
        let cause = match listed.first().and_then(|it| it.get_str("type").ok()) {
            None => return Err(StoreError::NoBucket(bucket.to_owned())),
            Some("view") => {
                "a view, which cannot take writes or run a validator; \
                 use the collection that it reads"
            }
            Some("timeseries") => {
                "a time series collection, which cannot run a validator, and has \
                 no unique _id to find a document by"
            }
            Some(_) => return Ok(()),
        };
        Err(StoreError::Invalid(format!("{bucket:?} cannot be a bucket: it is {cause}")))
    }

    pub async fn collections(&self) -> Result<Vec<String>> {
        let listed = self.listed(rawdoc! {"type": "collection"}).await?;
        Ok(listed.iter().filter_map(|it| Some(it.get_str("name").ok()?.to_owned())).collect())
    }

    /// Names and types. In this form it needs no right beyond those to the collections themselves.
    async fn listed(&self, filter: RawDocumentBuf) -> Result<Vec<RawDocumentBuf>> {
        self.list(rawdoc! {
            "listCollections": 1, "filter": filter, "nameOnly": true, "authorizedCollections": true,
        })
        .await
    }

    async fn answer<T>(
        &self,
        request: impl Future<Output = mongodb::error::Result<T>>,
        tolerated: &[i32],
    ) -> Attempt<Option<T>> {
        let request = Box::pin(request);
        let error = match self.link.timed(async { Ok(request.await) }).await? {
            Ok(answer) => return Ok(Some(answer)),
            Err(error) => error,
        };
        Err(match &*error.kind {
            ErrorKind::Command(failed) if tolerated.contains(&failed.code) => return Ok(None),
            ErrorKind::Command(failed) => {
                let cause = format!("{} ({})", failed.message, failed.code_name);
                match is_transient(failed.code) {
                    true => Failure::Transient(cause),
                    false => self.link.unavailable(cause).into(),
                }
            }
            ErrorKind::ServerSelection { message, .. } => Failure::Transient(unreachable(message)),
            kind @ (ErrorKind::Io(_) | ErrorKind::ConnectionPoolCleared { .. }) => {
                Failure::Transient(kind.to_string())
            }
            kind => self.link.unavailable(kind).into(),
        })
    }
}

/// The driver describes the whole topology. The first node's error says enough.
fn unreachable(message: &str) -> String {
    match message.split_once("Error: Kind: ").and_then(|(_, rest)| rest.split_once(", labels")) {
        Some((cause, _)) => format!("no server can be reached: {cause}"),
        None => "no primary server can be reached".to_owned(),
    }
}

impl Cursor<'_> {
    pub async fn next(&mut self) -> Attempt<Option<RawBatch>> {
        let Some(batches) = &mut self.batches else { return Ok(None) };
        Ok(self.commands.answer(batches.try_next(), &[]).await?.flatten())
    }
}
