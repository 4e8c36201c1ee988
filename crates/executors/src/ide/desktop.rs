//! The editors on the daemon's machine, and those of the settings. For a remote run they open its worktree.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{EditorSettings, Settings};

use super::list::{EditorKind, ListedEditor};
use super::{FilePosition, Opened, from_home, in_url};

const LIKE_CODE: &[&str] = &["--goto", "{path}:{line}"];
/// Each one's command, its name, and what follows the folder to open a file.
const KNOWN: &[(&str, &str, &[&str])] = &[
    ("code", "VS Code", LIKE_CODE),
    ("code-insiders", "VS Code Insiders", LIKE_CODE),
    ("codium", "VSCodium", LIKE_CODE),
    ("cursor", "Cursor", LIKE_CODE),
    ("windsurf", "Windsurf", LIKE_CODE),
    ("zed", "Zed", &["{path}:{line}"]),
    ("subl", "Sublime Text", &["{path}:{line}"]),
    ("idea", "IntelliJ IDEA", &["--line", "{line}", "{path}"]),
];
/// How long to wait for an editor to fail, as it does without a display.
const FAILING_TIME: Duration = Duration::from_millis(700);

pub(super) struct Editor {
    pub(super) id: String,
    name: String,
    kind: EditorKind,
    /// The command's words, or a URL as one word.
    words: Vec<String>,
    /// Added when there is a file to open.
    for_a_file: &'static [&'static str],
}

/// The known editors and the configured ones. A configured editor replaces a known one with the same id.
pub(super) fn all(settings: &Settings) -> Vec<Editor> {
    let found =
        KNOWN.iter().filter(|(id, ..)| !settings.editors.contains_key(*id) && which::which(id).is_ok());
    let found = found.map(|&(id, name, for_a_file)| Editor {
        id: id.into(),
        name: name.into(),
        kind: EditorKind::Desktop,
        words: vec![id.into(), "{root}".into()],
        for_a_file,
    });
    let own = settings.editors.iter().map(|(id, EditorSettings { name, command, url })| Editor {
        id: id.clone(),
        name: name.as_ref().filter(|name| !name.is_empty()).unwrap_or(id).clone(),
        kind: if url.is_some() { EditorKind::Url } else { EditorKind::Command },
        words: command.iter().flatten().chain(url).cloned().collect(),
        for_a_file: &[],
    });
    found.chain(own).collect()
}

impl Editor {
    pub(super) fn listed(&self) -> ListedEditor {
        ListedEditor {
            id: self.id.clone(),
            name: self.name.clone(),
            kind: self.kind,
            enabled: true,
            reason: None,
            installed: self.kind == EditorKind::Url || which::which(from_home(&self.words[0])).is_ok(),
            running: false,
        }
    }

    pub(super) fn open(&self, root: &str, position: &FilePosition) -> Result<Opened> {
        let path = position
            .path
            .as_ref()
            .map_or(root.into(), |path| Path::new(root).join(path).to_string_lossy().into_owned());
        let values =
            [("{root}", root), ("{path}", &path), ("{line}", &position.line.unwrap_or(1).to_string())];
        if self.kind == EditorKind::Url {
            return Ok(Opened::Link(fill(&self.words[0], &values, in_url)));
        }
        let program = which::which(from_home(&self.words[0])).map_err(|_| {
            let message = format!(
                "the program {} of the editor {} is not on the daemon's PATH",
                self.words[0], self.id
            );
            Error::new(Code::EditorUnavailable, message, "Install it, or give its full path in config.toml.")
        })?;
        let more = self.for_a_file.iter().copied().filter(|_| position.path.is_some());
        let words = self.words[1..].iter().map(String::as_str).chain(more);
        let mut command = Command::new(program);
        command.args(words.map(|word| fill(word, &values, str::to_owned))).current_dir(root);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let editor = sidebench_process::detach(command).about(&self.words[0])?;
        let (exited, exit) = mpsc::channel();
        thread::spawn(move || exited.send(editor.wait()));
        match exit.recv_timeout(FAILING_TIME) {
            Ok(Ok(status)) if !status.success() => Err(Error::new(
                Code::EditorUnavailable,
                format!("{} did not start ({status})", self.name),
                "It gets the daemon's environment and no terminal. Start Sidebench from your desktop session.",
            )),
            _ => Ok(Opened::Started),
        }
    }
}

/// Fills in the placeholders in one pass, so that a value which looks like one stays as it is.
fn fill(mut template: &str, values: &[(&str, &str)], encode: fn(&str) -> String) -> String {
    let mut filled = String::new();
    while let Some((at, name, value)) =
        values.iter().filter_map(|(name, value)| Some((template.find(name)?, name, value))).min()
    {
        filled += &(template[..at].to_owned() + &encode(value));
        template = &template[at + name.len()..];
    }
    filled + template
}
