//! Keeps a command's output files from taking the place of a store or of its input.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use docschema_store::Sqlite;

use crate::target::Target;

/// Comes before the store is opened, as closing any handle of a file drops the store's locks on it.
pub fn guard(outputs: &[&Option<PathBuf>], inputs: &[PathBuf], target: &Target) -> Result<()> {
    let stores = Sqlite::files(&resolved(Path::new(&target.location()?)));
    let mut taken: Vec<_> = inputs.iter().map(|path| resolved(path)).collect();
    for output in outputs.iter().copied().flatten() {
        let (path, name) = (resolved(output), output.display());
        ensure!(
            !stores.contains(&path) && !Sqlite::is_database(&path),
            "{name} is a store; write elsewhere"
        );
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
