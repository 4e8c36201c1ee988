//! The folder that holds Sidebench's state, its lock, and the `daemon.json` by which clients find the daemon.
#![expect(clippy::disallowed_methods, reason = "these files are in the home, not in a workspace")]

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const LOCK_POLL: Duration = Duration::from_millis(10);
const LARGE_LOG_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone)]
pub(crate) struct Home(PathBuf);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct DaemonInfo {
    pub(crate) url: String,
    pub(crate) companion_url: Option<String>,
    /// The owner's token.
    pub(crate) token: String,
    pub(crate) pid: u32,
    pub(crate) version: String,
}

impl Home {
    pub(crate) fn from_env() -> Result<Self> {
        let path = match std::env::var_os("SIDEBENCH_HOME").filter(|path| !path.is_empty()) {
            Some(path) => std::path::absolute(path)?,
            None => std::env::home_dir()
                .context("there is no home folder; set SIDEBENCH_HOME")?
                .join(".sidebench"),
        };
        Ok(Self(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// Makes the folder if it is missing, keeps other users out of it, and gives its canonical form.
    pub(crate) fn prepare(&self) -> Result<Self> {
        let prepare = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
            fs::set_permissions(&self.0, fs::Permissions::from_mode(0o700))?;
            fs::canonicalize(&self.0)
        };
        prepare().map(Self).with_context(|| format!("cannot use {} as Sidebench's home", self.0.display()))
    }

    /// The system releases the lock when the daemon ends, however it ends.
    pub(crate) fn lock(&self) -> Result<File> {
        let file = File::create(self.0.join("daemon.lock"))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => {
                let at = self
                    .info()
                    .map(|info| format!(" at {} (process {})", info.url, info.pid))
                    .unwrap_or_default();
                bail!("a daemon is already running for {}{at}; sidebench stop ends it", self.0.display())
            }
            Err(TryLockError::Error(error)) => Err(error).context("cannot lock Sidebench's home"),
        }
    }

    /// Retries for a moment, since a child that the last daemon was starting as it ended still holds the lock.
    pub(crate) fn lock_once_free(&self) -> Result<File> {
        let started = Instant::now();
        loop {
            let is_served =
                || self.info().is_some_and(|info| sidebench_process::is_alive(info.pid.cast_signed()));
            match self.lock() {
                Err(_) if started.elapsed() < LOCK_PATIENCE && !is_served() => thread::sleep(LOCK_POLL),
                locked => return locked,
            }
        }
    }

    /// What the last daemon wrote. It may have been killed since.
    pub(crate) fn info(&self) -> Option<DaemonInfo> {
        serde_json::from_slice(&fs::read(self.info_path()).ok()?).ok()
    }

    pub(crate) fn publish(&self, info: &DaemonInfo) -> Result<()> {
        // A temporary file is made with mode 0600.
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(&serde_json::to_vec_pretty(info)?)?;
        file.persist(self.info_path())?;
        Ok(())
    }

    pub(crate) fn withdraw(&self) {
        // Clients check that the daemon answers, so a file that stays does no harm.
        let _ = fs::remove_file(self.info_path());
    }

    /// Writes a `config.toml` that lists every setting, unless there is one.
    pub(crate) fn offer_config(&self, text: &str) -> Result<()> {
        match File::create_new(self.0.join("config.toml")) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            file => Ok(file?.write_all(text.as_bytes())?),
        }
    }

    /// Where a daemon that a command started writes its log.
    pub(crate) fn log_path(&self) -> PathBuf {
        self.0.join("daemon.log")
    }

    /// Opens the log. One that has grown large is first renamed, which replaces the previous old log.
    pub(crate) fn open_log(&self) -> Result<File> {
        if fs::metadata(self.log_path()).is_ok_and(|log| log.len() > LARGE_LOG_BYTES) {
            fs::rename(self.log_path(), self.0.join("daemon.log.old"))?;
        }
        Ok(File::options().create(true).append(true).open(self.log_path())?)
    }

    fn info_path(&self) -> PathBuf {
        self.0.join("daemon.json")
    }
}
