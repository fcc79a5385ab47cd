//! Server processes and their folders, which go when the tests do, however those end.

use std::fs::File;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

/// A file of the conda-forge installation.
pub fn installed(path: &str) -> PathBuf {
    let usual = || Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools/databases");
    let file = std::env::var_os("DOCSCHEMA_DATABASES").map_or_else(usual, PathBuf::from).join(path);
    assert!(file.exists(), "{} is missing: `cargo xtask test` installs it", file.display());
    file
}

/// Below the ports that the system hands out, so none is taken while its server starts.
pub fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let next =
        || 12_000 + (std::process::id() * 97 + TRIED.fetch_add(1, Ordering::Relaxed)) % 20_000;
    let mut ports = std::iter::repeat_with(next).map(|port| port as u16);
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

pub async fn until(what: &str, ready: impl AsyncFn() -> bool) {
    let start = Instant::now();
    while !ready().await {
        assert!(start.elapsed() < Duration::from_secs(180), "waited in vain for {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// A shell that acts when its input closes. Statics are never dropped, but their pipes do close.
struct Watcher(Child);

impl Watcher {
    fn start(script: &str, configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("trap '' INT; {script}"), "sh"]).stdin(Stdio::piped());
        Self(configure(&mut shell).spawn().unwrap())
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // Waiting closes the input first.
        self.0.wait().unwrap();
    }
}

pub struct Scratch {
    pub path: PathBuf,
    _remover: Watcher,
}

impl Scratch {
    pub fn new() -> Self {
        let path = tempfile::Builder::new().prefix("docschema-").tempdir().unwrap().keep();
        let _remover = Watcher::start(r#"read _; sleep 0.2; rm -rf "$1""#, |shell| {
            shell.arg(&path).stdout(Stdio::null()).stderr(Stdio::null())
        });
        Self { path, _remover }
    }
}

/// A server that can be killed outright and started again on the same data.
pub struct Daemon {
    command: Command,
    log: PathBuf,
    running: Option<Watcher>,
}

impl Daemon {
    pub fn start(command: Command, folder: &Path) -> Self {
        let mut daemon = Self { command, log: folder.join("log"), running: None };
        daemon.restart();
        daemon
    }

    pub fn kill(&mut self) {
        self.running = None;
    }

    pub fn restart(&mut self) {
        self.kill();
        let log = File::create(&self.log).unwrap();
        let variables = self.command.get_envs().map(|(name, value)| (name, value.unwrap()));
        self.running = Some(Watcher::start(r#""$@" & read _; kill -9 $!; wait"#, |shell| {
            shell.arg(self.command.get_program()).args(self.command.get_args()).envs(variables);
            shell.stdout(log.try_clone().unwrap()).stderr(log)
        }));
    }
}
