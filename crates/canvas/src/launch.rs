//! The one function that starts an extension, and all that it checks first.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use parking_lot::Mutex;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_process::{Pipes, Supervised, own_program};
use sidebench_store::Version;
use sidebench_workspace::{Workspace, trust};
use walkdir::WalkDir;

use crate::discovery::{ENTRY, Extension, MANIFEST, Source, Transport};

const INHERITED: [&str; 4] = ["PATH", "HOME", "LANG", "TMPDIR"];
/// The oldest Node that the SDK runs on, and the oldest with `node:sqlite`.
const OLDEST_NODE: (u32, u32) = (20, 19);
const RECENT_NODE: (u32, u32) = (22, 13);
const VERSION_PATIENCE: Duration = Duration::from_secs(15);
/// Files that are data, not code. A canvas often keeps them in its own folder, and writes them while a run is at work.
const DATA_ENDINGS: &[&str] = &[
    "json", "jsonl", "md", "txt", "csv", "log", "db", "sqlite", "png", "jpg", "jpeg", "gif", "webp", "svg",
    "pdf",
];

/// What this crate needs from the binary.
pub struct Host {
    /// The `sidebench` binary, which is also the supervisor.
    pub program: PathBuf,
    pub user_home: PathBuf,
    pub sdk: fn() -> Result<Sdk>,
    /// Whether the daemon serves something on this port.
    pub is_own_port: Box<dyn Fn(u16) -> bool + Send + Sync>,
}

/// `@github/copilot-sdk` as one module, and the module that has Node resolve the package to it.
pub struct Sdk {
    pub bundle: Cow<'static, [u8]>,
    pub resolver: Cow<'static, [u8]>,
}

pub(crate) struct Launched {
    pub(crate) process: Supervised,
    pub(crate) pipes: Pipes,
    /// Set if the child's Node is older than some canvases need.
    pub(crate) node_hint: Option<String>,
}

/// `main` is the workspace that holds the extension and is trusted. The child starts in `folder`: its root, or a
/// worktree of it.
pub(crate) fn launch(
    host: &Host,
    main: &Workspace,
    folder: &str,
    extension: &Extension,
    session_id: &str,
) -> Result<Launched> {
    require_approved(main, extension)?;
    let mut command = Command::new(own_program(&host.program));
    let settings = main.settings();
    let names = INHERITED.into_iter().chain(settings.canvas_env.iter().map(String::as_str));
    command.env_clear().envs(names.filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.env("SESSION_ID", session_id).env("EXTENSION_DIR", &extension.folder);
    command.current_dir(folder).args(["supervise", "--"]);
    let mut node_hint = None;
    match extension.transport {
        Transport::Sdk => {
            let node = find(extension, "node", folder)?;
            node_hint = check_node(&node)?;
            let resolver = unpack(&(host.sdk)()?, main.store().home())?;
            let resolver = url::Url::from_file_path(resolver)
                .map_err(|()| Error::internal("the home is not absolute"))?;
            command.arg(node).args(["--import", resolver.as_str()]).arg(extension.folder.join(ENTRY));
        }
        Transport::Lines => {
            let words = extension.command()?;
            command.arg(find(extension, &words[0], folder)?).args(&words[1..]);
        }
    }
    let (process, pipes) = Supervised::start(command).about(folder)?;
    Ok(Launched { process, pipes, node_hint })
}

/// Code that came with the workspace needs its trust, and approval again once a run has changed any of it.
pub(crate) fn require_approved(main: &Workspace, extension: &Extension) -> Result<()> {
    if extension.source != Source::Workspace {
        return Ok(());
    }
    if trust::granted_at(main).is_none() {
        let message =
            format!("the extension {} came with {}, which is not trusted yet", extension.id, main.root());
        return Err(trust::untrusted(message + ". An extension is a program that runs as you"));
    }
    let real = extension.folder.canonicalize().about(&extension.id)?;
    let inside = WalkDir::new(real).into_iter().filter_entry(|entry| entry.file_name() != ".git");
    let inside = inside.collect::<Result<Vec<_>, _>>().map_err(std::io::Error::from).about(&extension.id)?;
    let files = inside.into_iter().filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path());
    let links = extension.folder.ancestors().take(3).filter(|it| it.is_symlink()).map(Path::to_owned);
    let files: Vec<_> = links.chain(files).filter(|file| file.starts_with(main.root())).collect();
    let is_data = |file: &Path| {
        !file.ends_with(MANIFEST)
            && !file.ends_with("package.json")
            && file.extension().is_some_and(|ending| DATA_ENDINGS.iter().any(|it| ending == *it))
    };
    trust::require_approved(main, &files, is_data)
}

fn find(extension: &Extension, program: &str, folder: &str) -> Result<PathBuf> {
    which::which_in(program, std::env::var_os("PATH"), folder).map_err(|_| {
        let (fault, hint) = if program.contains('/') {
            ("is not there, or is not executable", "Check its path in canvas.json, and its mode.")
        } else {
            (
                "is not on the daemon's PATH",
                "Install it, and restart Sidebench from a terminal that finds it.",
            )
        };
        Error::new(
            Code::InternalError,
            format!("the extension {} needs {program}, which {fault}", extension.id),
            hint,
        )
    })
}

fn check_node(node: &Path) -> Result<Option<String>> {
    let mut command = Command::new(node);
    command.arg("--version");
    let output =
        sidebench_process::run(command, b"", VERSION_PATIENCE).map(|it| it.stdout).unwrap_or_default();
    let version = String::from_utf8_lossy(&output).trim().to_owned();
    let mut numbers =
        version.trim_start_matches('v').split('.').map_while(|number| number.parse::<u32>().ok());
    let found = format!("{} is Node {version}", node.display());
    match numbers.next().zip(numbers.next()) {
        Some(numbers) if numbers < OLDEST_NODE => Err(Error::new(
            Code::InternalError,
            format!("{found}, which is too old: canvases need 20.19, and some 22.13"),
            "Put a newer one first on the PATH, and restart Sidebench.",
        )),
        numbers => Ok(numbers
            .filter(|numbers| *numbers < RECENT_NODE)
            .map(|_| format!("{found}, which is too old for some canvases: they need 22.13 or later."))),
    }
}

/// Writes the SDK into the home, in place of other builds' copies. Gives the resolver's path.
fn unpack(Sdk { bundle, resolver }: &Sdk, home: &Path) -> Result<PathBuf> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let all = home.join("canvas/sdk");
    let folder = all.join(&Version::of(&[&**bundle, resolver].concat()).to_string()[..16]);
    if !folder.is_dir() {
        write_sdk(&all, &folder, bundle, resolver).about("the canvas SDK")?;
    }
    Ok(folder.join("resolver.mjs"))
}

#[expect(clippy::disallowed_methods, reason = "the SDK is in no workspace")]
fn write_sdk(all: &Path, folder: &Path, bundle: &[u8], resolver: &[u8]) -> std::io::Result<()> {
    let _ = fs::remove_dir_all(all);
    let draft = all.join("draft");
    fs::create_dir_all(&draft)?;
    fs::write(draft.join("sdk.mjs"), bundle)?;
    fs::write(draft.join("resolver.mjs"), resolver)?;
    fs::rename(draft, folder)
}
