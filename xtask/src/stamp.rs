//! Skips a step whose inputs have not changed since it last succeeded.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::Result;

use crate::project::{Project, progress};

pub struct Step<'a> {
    /// Shown as progress. It also identifies the step.
    pub title: &'a str,
    /// Files and folders, by their content.
    pub inputs: &'a [&'a Path],
    /// Anything else that decides the result.
    pub settings: &'a str,
    pub output: &'a Path,
}

impl Step<'_> {
    pub fn run(&self, project: &Project, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let folder = project.path("target/stamps");
        let stamp = folder.join(self.title.replace(|c: char| !c.is_alphanumeric(), "-"));
        let fingerprint = self.fingerprint(project)?;
        let unchanged = fs::read_to_string(&stamp).is_ok_and(|last| last == fingerprint);
        if unchanged && project.path(self.output).exists() {
            return Ok(());
        }
        progress(self.title);
        fs::create_dir_all(folder)?;
        // An interrupted run must not leave the earlier stamp beside half an output.
        fs::write(&stamp, "")?;
        work()?;
        Ok(fs::write(stamp, fingerprint)?)
    }

    fn fingerprint(&self, project: &Project) -> Result<String> {
        let mut hasher = DefaultHasher::new();
        self.settings.hash(&mut hasher);
        for input in self.inputs {
            for file in project.files(input)? {
                (fs::read(&file)?, file).hash(&mut hasher);
            }
        }
        Ok(hasher.finish().to_string())
    }
}
