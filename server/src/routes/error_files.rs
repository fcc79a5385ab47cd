//! Keeps what the latest imports left out, for their authors to download.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use docschema_bucket::{Results, parallel};
use futures_util::StreamExt;

use crate::lock;
use crate::problem::{Failure, Result};

const RETENTION: Duration = Duration::from_secs(3600);
const MAX_FILES: usize = 32;
const PIECE_BYTES: u64 = 256 << 10;

/// Oldest first.
#[derive(Default)]
pub struct ErrorFiles(Mutex<VecDeque<Arc<Kept>>>);

struct Kept {
    id: String,
    bucket: String,
    /// It has no name, so it is gone with the process.
    file: Mutex<File>,
    time: Instant,
}

impl ErrorFiles {
    /// Gives the file's id.
    pub fn keep(&self, bucket: &str, file: File) -> String {
        let (id, mut all) = (uuid::Uuid::now_v7().to_string(), lock(&self.0));
        all.retain(|kept| kept.time.elapsed() < RETENTION);
        if all.len() == MAX_FILES {
            all.pop_front();
        }
        let (bucket, file, time) = (bucket.to_owned(), Mutex::new(file), Instant::now());
        all.push_back(Arc::new(Kept { id: id.clone(), bucket, file, time }));
        id
    }

    pub fn read(&self, bucket: &str, id: &str) -> Result<Results<Vec<u8>>> {
        let is_it =
            |it: &&Arc<Kept>| it.id == id && it.bucket == bucket && it.time.elapsed() < RETENTION;
        let Some(kept) = lock(&self.0).iter().find(is_it).cloned() else {
            let detail = format!("there is no error file {id:?}; one is kept for an hour at most");
            return Err(Failure::new(StatusCode::NOT_FOUND, detail));
        };
        let mut position = 0;
        let next = move || {
            let (mut file, mut piece) = (lock(&kept.file), Vec::new());
            file.seek(SeekFrom::Start(position))?;
            position += file.by_ref().take(PIECE_BYTES).read_to_end(&mut piece)? as u64;
            Ok(Some(piece).filter(|piece| !piece.is_empty()))
        };
        Ok(parallel::pull(next).boxed())
    }
}
