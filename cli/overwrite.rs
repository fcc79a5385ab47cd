//! Keeps a command's output files from taking the place of a store or of its input.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::target::Target;

const STORE_SUFFIXES: [&str; 4] = ["", "-wal", "-shm", "-journal"];
const SQLITE_HEADER: &[u8; 16] = b"SQLite format 3\0";

/// Comes before the store is opened, as closing any handle of a file drops SQLite's locks on it.
pub fn guard(outputs: &[&Option<PathBuf>], inputs: &[PathBuf], target: &Target) -> Result<()> {
    let store = resolved(Path::new(&target.location()?));
    let stores = STORE_SUFFIXES.map(|suffix| PathBuf::from(format!("{}{suffix}", store.display())));
    let mut taken: Vec<_> = inputs.iter().map(|path| resolved(path)).collect();
    for output in outputs.iter().copied().flatten() {
        let (path, name) = (resolved(output), output.display());
        ensure!(!stores.contains(&path) && !is_store(&path), "{name} is a store; write elsewhere");
        ensure!(
            !taken.contains(&path),
            "{name} is also another file of this command; write elsewhere"
        );
        taken.push(path);
    }
    Ok(())
}

/// The file need not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let by_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(by_folder).unwrap_or_else(|| path.to_owned())
}

fn is_store(path: &Path) -> bool {
    let mut start = [0; SQLITE_HEADER.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *SQLITE_HEADER
}
