//! Which editors a run can be opened in, which of them it would be, and opening it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::INTERNAL_EDITOR;

use super::embedded::IdeUpdated;
use super::{FilePosition, Opened, Subject, desktop, from_home};
use crate::Executors;
use crate::capability::{Runtime, embedded_vscode};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct EditorList {
    pub editors: Vec<ListedEditor>,
    /// The one that `ide::open` would use here. Null if there is none.
    pub default: Option<String>,
    /// The saved choice, whether or not it can be used here.
    pub preferred: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedEditor {
    pub id: String,
    pub name: String,
    pub kind: EditorKind,
    /// Whether it can open this run, or this workspace.
    pub enabled: bool,
    /// Why it is not enabled.
    pub reason: Option<String>,
    /// Whether its program was found. For a remote run, that is as of the last connection.
    pub installed: bool,
    /// For the embedded editor: whether it is running here.
    pub running: bool,
}

/// A `desktop` editor and a `command` start on the daemon's machine. Later releases may add kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EditorKind {
    Embedded,
    Desktop,
    Command,
    Url,
}

impl Executors {
    pub fn list_editors(&self, Subject { workspace, run }: &Subject) -> Result<EditorList> {
        let settings = self.store.settings();
        let refusal = embedded_vscode(Runtime::of(run.as_ref())).err();
        let installed = match run.as_ref().filter(|run| run.is_remote()).and_then(|run| run.worktree.as_ref())
        {
            Some(worktree) => worktree.far_side.as_ref().is_some_and(|far| far.has_code_server),
            None => which::which(from_home(&settings.code_server)).is_ok(),
        };
        let embedded = ListedEditor {
            id: INTERNAL_EDITOR.into(),
            name: "Embedded VS Code".into(),
            kind: EditorKind::Embedded,
            enabled: refusal.is_none(),
            reason: refusal.map(Into::into),
            installed,
            running: refusal.is_none() && self.editors.is_running(workspace.id()),
        };
        let editors: Vec<_> = [embedded]
            .into_iter()
            .chain(desktop::all(&settings).iter().map(desktop::Editor::listed))
            .collect();
        let preferred = self.store.read(|db| db.preferred_editor())?;
        let usable = editors.iter().filter(|editor| editor.enabled);
        let default = usable.min_by_key(|editor| (Some(&editor.id) != preferred.as_ref(), !editor.installed));
        Ok(EditorList { default: default.map(|editor| editor.id.clone()), editors, preferred })
    }

    /// Saves the choice, and gives the editor's id as it is listed.
    pub fn set_default_editor(&self, id: &str) -> Result<String> {
        let id = self.editor_id(id)?;
        self.store
            .write(|db| db.set_preferred_editor(&id).and_then(|()| db.emit(None, None, &IdeUpdated {})))?;
        Ok(id)
    }

    /// Gives the editor's id too. `extension` is asked for only if the embedded editor has to start.
    pub fn open_editor(
        &self,
        subject: &Subject,
        id: Option<&str>,
        position: &FilePosition,
        extension: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<(String, Opened)> {
        // If there is no editor at all, the error says why the embedded one cannot be used.
        let id = match id {
            Some(id) => self.editor_id(id)?,
            None => self.list_editors(subject)?.default.unwrap_or(INTERNAL_EDITOR.into()),
        };
        let opened = match desktop::all(&self.store.settings()).into_iter().find(|editor| editor.id == id) {
            Some(editor) => editor.open(subject.workspace.root(), position)?,
            None => Opened::Embedded(self.embedded(subject, extension)?),
        };
        Ok((id, opened))
    }

    fn editor_id(&self, id: &str) -> Result<String> {
        let others = desktop::all(&self.store.settings()).into_iter().map(|editor| editor.id);
        let ids: Vec<String> = [INTERNAL_EDITOR.into()].into_iter().chain(others).collect();
        ids.iter().find(|own| own.eq_ignore_ascii_case(id.trim())).cloned().ok_or_else(|| {
            let hint = format!(
                "There are: {}. Others are found on the daemon's PATH, or named in config.toml.",
                ids.join(", ")
            );
            Error::new(Code::NotFound, format!("there is no editor {id:?}"), hint)
        })
    }
}
