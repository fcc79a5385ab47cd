//! Asks the `git` program for files as they were committed.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::files;

const EXTENSIONS: [&str; 5] = ["json", "jsonc", "yaml", "yml", "toml"];
const SYMBOLIC_LINK: &str = "120000";

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).arg("--literal-pathspecs");
    // A hook gets these, and they hold only in the folder where it was started.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git
}

fn run(git: &mut Command) -> Result<String> {
    let output = git.output().context("git cannot be run")?;
    ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches(['\r', '\n']).to_owned())
}

/// Whether git holds the file just as it is, so that nothing is lost with it.
pub fn is_committed(path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    let Some((folder, name)) = path.parent().zip(path.file_name()) else { return false };
    let committed = run(git(folder).arg("rev-parse").arg(format!("HEAD:./{}", name.display())));
    let now = run(git(folder).args(["hash-object", "--"]).arg(name));
    committed.is_ok_and(|committed| now.is_ok_and(|now| now == committed))
}

/// The root of the repository that holds `folder`.
pub fn top(folder: &Path) -> Result<PathBuf> {
    Ok(Path::new(&run(git(folder).args(["rev-parse", "--show-toplevel"]))?).canonicalize()?)
}

/// The files of one commit that can hold schemas, in a temporary folder. The repository, its index
/// and the working files are only read.
pub struct Commit {
    scratch: TempDir,
    top: PathBuf,
    here: PathBuf,
}

impl Commit {
    /// `named` is a file that is wanted whatever its extension.
    pub fn open(reference: &str, named: Option<&Path>) -> Result<Self> {
        let here = std::env::current_dir()?.canonicalize()?;
        let top = top(&here).context("--against needs a git repository")?;
        let commit = Self { scratch: tempfile::tempdir()?, top: top.clone(), here };
        std::fs::create_dir_all(commit.folder()?)?;
        let tree = format!("{reference}^{{tree}}");
        match run(git(&top).args(["rev-parse", "--verify", "--end-of-options", &tree])) {
            Ok(tree) => commit.extract(&top, &tree, named)?,
            // Before the first commit, every file is new.
            Err(_)
                if reference == "HEAD" && run(git(&top).args(["symbolic-ref", "HEAD"])).is_ok() => {
            }
            Err(_) => {
                bail!("git knows no commit {reference:?}; in a shallow clone, fetch it first")
            }
        }
        Ok(commit)
    }

    fn extract(&self, top: &Path, tree: &str, named: Option<&Path>) -> Result<()> {
        let with_own_index = || {
            let mut git = git(top);
            git.env("GIT_INDEX_FILE", self.scratch.path().join("index"));
            git.args(["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"]);
            git
        };
        run(with_own_index().args(["read-tree", tree]))?;
        let mut list = tempfile::tempfile()?;
        let entries = run(with_own_index().args(["ls-files", "--stage", "-z"]))?;
        for (about, name) in entries.split('\0').filter_map(|entry| entry.split_once('\t')) {
            let is_named = named.is_some_and(|it| it.file_name() == Path::new(name).file_name());
            let is_wanted = is_named
                || about.starts_with(SYMBOLIC_LINK)
                || files::has_extension(name.as_ref(), &EXTENSIONS);
            // A name that is not UTF-8 cannot be a schema's, nor be referred to.
            if is_wanted && !name.contains(char::REPLACEMENT_CHARACTER) {
                write!(list, "{name}\0")?;
            }
        }
        list.rewind()?;
        let prefix = format!("--prefix={}/", self.scratch.path().join("files").display());
        run(with_own_index()
            .args(["checkout-index", "--force", "-z", "--stdin", &prefix])
            .stdin(list))?;
        Ok(())
    }

    /// What stands for the working folder.
    pub fn folder(&self) -> Result<PathBuf> {
        Ok(self.scratch.path().join("files").join(self.here.strip_prefix(&self.top)?))
    }

    /// The way from the working folder to `path`, if that lies in the repository.
    pub fn relative(&self, path: &Path) -> Option<PathBuf> {
        let path = path.canonicalize().ok().filter(|path| path.starts_with(&self.top))?;
        let below = |(up, folder)| Some((up, path.strip_prefix(folder).ok()?));
        let (up, rest) = self.here.ancestors().enumerate().find_map(below)?;
        let way: PathBuf = std::iter::repeat_n("..".as_ref(), up).chain(rest.iter()).collect();
        Some(if way == Path::new("") { ".".into() } else { way })
    }

    /// Runs `read` with relative paths leading to the commit's files, which so keep their names.
    pub fn within<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let back = std::env::current_dir()?;
        std::env::set_current_dir(self.folder()?)?;
        let outcome = read();
        std::env::set_current_dir(back)?;
        outcome
    }
}
