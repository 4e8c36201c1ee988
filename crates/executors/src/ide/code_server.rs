//! Starts code-server, with the extension, on the machine that this code runs on. It listens only on a unix socket.
#![expect(clippy::disallowed_methods, reason = "the editor's own files are in no workspace")]

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_process::Tail;
use sidebench_store::Version;
use tempfile::TempDir;

use super::from_home;
use crate::pipe::wire;
use crate::program::{Launcher, Program, Started};

pub(crate) const INSTALL: &str = "curl -fsSL https://code-server.dev/install.sh | sh";
const START_PATIENCE: Duration = Duration::from_mins(2);
const POLL: Duration = Duration::from_millis(25);
const TAIL_BYTES: usize = 1500;
/// Relative to the editor's folder, since some packages' start scripts split their arguments at spaces.
/// A config of its own keeps the user's password, certificate and address out of it.
const OWN_FILES: [&str; 6] =
    ["--config", "config.yaml", "--user-data-dir", "data", "--extensions-dir", "extensions"];
/// The editor's first settings, which are the user's from then on. No marketplace may replace our extension with one of
/// the same name.
const FIRST_SETTINGS: &str = r#"{
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "telemetry.telemetryLevel": "off",
  "window.autoDetectColorScheme": true,
  "window.restoreWindows": "preserve",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none"
}
"#;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) program: String,
    /// The length of the extension's file, which follows.
    pub(crate) extension_bytes: u64,
    /// The extension's token, and the workspace that it is confined to.
    pub(crate) token: String,
    pub(crate) root: String,
    /// The person trusts the workspace, so the editor need not ask again.
    pub(crate) is_trusted: bool,
}

/// How the extension reaches the daemon.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Daemon<'a> {
    Port(u16),
    Socket(&'a Path),
}

struct Child {
    lifeline: Box<dyn Write + Send>,
    exit: Receiver<i32>,
    output: Arc<Tail>,
}

/// A folder for sockets, which only its owner can enter. A socket's path has room for about 100 bytes, so it is in `dir`
/// only if the system's temporary folder cannot be written.
pub(crate) fn socket_folder(dir: &Path) -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("sidebench-").permissions(Permissions::from_mode(0o700));
    builder.tempdir().or_else(|_| builder.tempdir_in(dir)).about("a folder for sockets")
}

/// Answers with the editor's socket, and keeps it running until the stream ends. `dir` is Sidebench's folder here.
pub(crate) fn serve(
    stream: &UnixStream,
    order: &Order,
    launcher: &Launcher,
    dir: &Path,
    daemon: Daemon,
) -> io::Result<()> {
    let mut extension = Vec::new();
    stream.take(order.extension_bytes).read_to_end(&mut extension)?;
    let mut credential = json!(daemon);
    (credential["token"], credential["root"]) = (json!(order.token), json!(order.root));
    credential["folder"] = launcher.folder.to_string_lossy().into();
    let launcher = Launcher { folder: dir.join("editor"), ..launcher.clone() };

    let started = socket_folder(dir).and_then(|sockets| {
        prepare(&launcher, order, &extension)?;
        Ok((start(&launcher, order, sockets.path(), credential.to_string())?, sockets))
    });
    let sent = wire::send(stream, &started.as_ref().map(|((_, socket), _)| socket));
    if let Ok(((Child { lifeline, exit, .. }, _), _sockets)) = started {
        let mut input = stream.try_clone()?;
        thread::spawn(move || {
            let _ = io::copy(&mut input, &mut io::sink());
            drop(lifeline);
        });
        let _ = exit.recv();
    }
    stream.shutdown(std::net::Shutdown::Both).and(sent)
}

fn prepare(launcher: &Launcher, order: &Order, extension: &[u8]) -> Result<()> {
    let subject = "the embedded editor's folder";
    let folder = &launcher.folder;
    let installed = folder.join("extensions/.sidebench");
    let version = Version::of(extension).to_string();
    let _one_at_a_time = write_files(folder, extension).about(subject)?;
    if fs::read_to_string(&installed).is_ok_and(|it| it == version) {
        return Ok(());
    }
    let install = run(launcher, order, &["--install-extension", "sidebench.vsix", "--force"], None)?;
    match install.exit.recv_timeout(START_PATIENCE) {
        Ok(0) => fs::write(installed, version).about(subject),
        _ => Err(install.failure("did not install the extension")),
    }
}

/// Gives the lock on the folder.
fn write_files(folder: &Path, extension: &[u8]) -> std::io::Result<File> {
    fs::create_dir_all(folder.join("data/User"))?;
    fs::create_dir_all(folder.join("extensions"))?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    fs::write(folder.join("config.yaml"), "auth: none\n")?;
    fs::write(folder.join("sidebench.vsix"), extension)?;
    let settings = folder.join("data/User/settings.json");
    if !settings.exists() {
        fs::write(&settings, FIRST_SETTINGS)?;
    }
    Ok(lock)
}

fn start(launcher: &Launcher, order: &Order, sockets: &Path, credential: String) -> Result<(Child, PathBuf)> {
    let [socket, session] =
        ["editor", "session"].map(|name| sockets.join(name).to_string_lossy().into_owned());
    let mut args =
        vec!["--auth", "none", "--socket", &socket, "--socket-mode", "600", "--session-socket", &session];
    args.extend([
        "--disable-telemetry",
        "--disable-update-check",
        "--disable-proxy",
        "--disable-getting-started-override",
        "--ignore-last-opened",
    ]);
    args.extend(order.is_trusted.then_some("--disable-workspace-trust"));
    let server = run(launcher, order, &args, Some(credential))?;
    let began = Instant::now();
    while UnixStream::connect(&socket).is_err() {
        if server.exit.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout)
            || began.elapsed() > START_PATIENCE
        {
            return Err(server.failure("did not start"));
        }
    }
    Ok((server, socket.into()))
}

fn run(launcher: &Launcher, order: &Order, args: &[&str], credential: Option<String>) -> Result<Child> {
    let named = if order.program.contains('/') && !order.program.starts_with(['/', '~']) {
        format!("~/{}", order.program)
    } else {
        order.program.clone()
    };
    let program =
        launcher.find(&from_home(&named).to_string_lossy(), &Default::default()).ok_or_else(|| {
            Error::new(
                Code::EditorUnavailable,
                format!("{} was not found, and the embedded VS Code needs it", order.program),
                format!(
                    "Install it where the editor is to run, with `{INSTALL}`, or set code_server in config.toml to where it is."
                ),
            )
        })?;
    let argv = [&*program.to_string_lossy()]
        .iter()
        .chain(&OWN_FILES)
        .chain(args)
        .map(|word| (*word).to_owned())
        .collect();
    // With `VSCODE_IPC_HOOK_CLI` set, code-server would hand the work to the VS Code in whose terminal the daemon was
    // started.
    let env = [("VSCODE_IPC_HOOK_CLI", Some(String::new())), ("SIDEBENCH_EMBEDDED", credential)];
    let env = env.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
    let Started { stdin, stdout, stderr, wait, .. } =
        launcher.start(&Program { argv, env, role: crate::Role::Command, traced_as: None })?;
    let output = Arc::new(Tail::new(TAIL_BYTES));
    let readers = [stdout, stderr].map(|mut pipe| {
        let output = output.clone();
        thread::spawn(move || io::copy(&mut pipe, &mut &*output))
    });
    let (exited, exit) = mpsc::channel();
    thread::spawn(move || exited.send(wait(&|| readers.iter().all(thread::JoinHandle::is_finished))));
    Ok(Child { lifeline: stdin, exit, output })
}

impl Child {
    fn failure(self, what: &str) -> Error {
        let message = format!("code-server {what}: {}", self.output.text());
        Error::new(Code::EditorUnavailable, message, "Check that `code-server --version` works there.")
    }
}
