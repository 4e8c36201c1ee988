//! Finds the folders that hold an extension. It starts nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_workspace::list_if_there;

pub const WORKSPACE_FOLDERS: [&str; 2] = [".agents/extensions", ".github/extensions"];
pub(crate) const ENTRY: &str = "extension.mjs";
pub(crate) const MANIFEST: &str = "canvas.json";
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone)]
pub(crate) struct Extension {
    pub(crate) id: String,
    pub(crate) folder: PathBuf,
    pub(crate) source: Source,
    pub(crate) transport: Transport,
}

/// `copilot` is `~/.copilot/extensions`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ExtensionSource")]
pub enum Source {
    Workspace,
    Home,
    Copilot,
}

/// `sdk` is an `extension.mjs`, and `lines` a `canvas.json`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ExtensionTransport")]
pub enum Transport {
    Sdk,
    Lines,
}

#[derive(Deserialize)]
struct Manifest {
    command: Vec<String>,
}

/// The folders to look in, the winning one first.
pub(crate) struct Places([(Source, PathBuf); 4]);

impl Places {
    pub(crate) fn new(workspace: &Path, home: &Path, user_home: &Path) -> Self {
        let [agents, github] = WORKSPACE_FOLDERS.map(|folder| (Source::Workspace, workspace.join(folder)));
        let copilot = (Source::Copilot, user_home.join(".copilot/extensions"));
        Self([agents, github, (Source::Home, home.join("extensions")), copilot])
    }

    /// In the order of their ids.
    pub(crate) fn all(&self) -> Result<Vec<Extension>> {
        let mut found = BTreeMap::new();
        for (source, place) in &self.0 {
            for folder in list_if_there(place)? {
                let transport = [(ENTRY, Transport::Sdk), (MANIFEST, Transport::Lines)]
                    .into_iter()
                    .find_map(|(file, transport)| folder.join(file).is_file().then_some(transport));
                let id = folder.file_name().and_then(|name| name.to_str()).map(str::to_owned);
                if let Some((id, transport)) = id.zip(transport) {
                    found.entry(id.clone()).or_insert(Extension { id, folder, source: *source, transport });
                }
            }
        }
        Ok(found.into_values().collect())
    }

    pub(crate) fn find(&self, id: &str) -> Result<Extension> {
        let all = self.all()?;
        let in_any_case = || all.iter().find(|each| each.id.eq_ignore_ascii_case(id.trim()));
        all.iter().find(|each| each.id == id).or_else(in_any_case).cloned().ok_or_else(|| {
            let hint = match Vec::from_iter(all.iter().map(|each| each.id.as_str())).join(", ") {
                ids if ids.is_empty() => "There is none yet. `sidebench canvas new NAME` writes one.".into(),
                ids => format!("There are: {ids}."),
            };
            Error::new(Code::UnknownTarget, format!("there is no extension {id:?}"), hint)
        })
    }
}

impl Extension {
    /// The command in a `canvas.json`, which is never empty.
    pub(crate) fn command(&self) -> Result<Vec<String>> {
        let file = self.folder.join(MANIFEST);
        let shown = file.to_string_lossy();
        let broken = |why: &dyn std::fmt::Display| {
            Error::invalid(format!("{shown}: {why}"), r#"Write it as {"command": ["python3", "./main.py"]}."#)
        };
        if fs::metadata(&file).about(&shown)?.len() > MAX_MANIFEST_BYTES {
            return Err(broken(&"it is over 1 MiB"));
        }
        let bytes = fs::read(&file).about(&shown)?;
        let (text, _) = sidebench_text::decode(&bytes).map_err(|_| broken(&"it is not text"))?;
        let Manifest { command } = serde_json::from_str(&text).map_err(|error| broken(&error))?;
        let place = |word: String| match word.strip_prefix("./") {
            Some(inside) => self.folder.join(inside).to_string_lossy().into_owned(),
            None => word,
        };
        if command.is_empty() {
            Err(broken(&"command is empty"))
        } else {
            Ok(command.into_iter().map(place).collect())
        }
    }
}
