//! The embedded editors that are running: at most one for each workspace or worktree.

use std::collections::HashMap;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{EDITOR_TOKEN, Event, Store, WorkspaceId};
use sidebench_workspace::Workspace;

use super::{FilePosition, in_url};
use crate::pipe::duplex::Duplex;
use crate::pipe::wire::Request;
use crate::site::{Place, Site};

/// Each editor takes several hundred megabytes.
pub(crate) const MOST_RUNNING: usize = 8;

/// Locked while its editor starts.
type Slot = Arc<Mutex<Option<Arc<Embedded>>>>;

pub(crate) struct Editors {
    pub(crate) slots: Mutex<HashMap<WorkspaceId, Slot>>,
}

pub struct Embedded {
    /// Differs from one start to the next.
    pub id: String,
    /// The workspace's root, as the editor names it.
    pub(crate) folder: String,
    pub(crate) socket: PathBuf,
    /// The editor lasts as long as this stream does.
    pub(crate) lifeline: UnixStream,
    /// Keeps the connection and the worktree open until the editor has ended.
    pub(crate) holds: Mutex<Option<(Site, Arc<Workspace>)>>,
    pub(crate) ended: OnceLock<()>,
}

impl Editors {
    /// No editor is running at first, since those of the last daemon ended with it.
    pub(crate) fn new(store: &Store) -> Result<Self> {
        for token in store.read(|db| db.tokens())?.iter().filter(|token| token.id.starts_with(EDITOR_TOKEN)) {
            store.write(|db| db.revoke_token(&token.id))?;
        }
        Ok(Self { slots: Mutex::default() })
    }

    pub(crate) fn running(&self) -> Vec<(WorkspaceId, Arc<Embedded>)> {
        let slots = self.slots.lock();
        let editors = slots.iter().filter_map(|(id, slot)| Some((*id, slot.try_lock()?.clone()?)));
        editors.filter(|(_, editor)| !editor.has_ended()).collect()
    }

    pub(crate) fn is_running(&self, workspace: WorkspaceId) -> bool {
        self.running().iter().any(|(id, _)| *id == workspace)
    }

    /// Stops a workspace's editor and waits until it is gone. Says whether there was one.
    pub(crate) fn stop(&self, workspace: WorkspaceId) -> bool {
        let slot = self.slots.lock().get(&workspace).cloned();
        let editor = slot.and_then(|slot| slot.lock().take()).filter(|editor| !editor.has_ended());
        editor.inspect(|editor| editor.lifeline.end_output()).inspect(|editor| editor.await_end()).is_some()
    }

    pub(crate) fn stop_all(&self) {
        let running = self.running();
        for (_, editor) in &running {
            editor.lifeline.end_output();
        }
        for (_, editor) in &running {
            editor.await_end();
        }
    }
}

impl Embedded {
    /// A new connection to its HTTP server.
    pub fn connect(&self) -> Result<UnixStream> {
        let place = self.holds.lock().as_ref().map(|(site, _)| site.place.clone());
        match place {
            Some(Place::Here { .. }) => {
                UnixStream::connect(&self.socket).about("the embedded editor's socket")
            }
            Some(Place::There(link)) => link.pipe.send(&Request::Connect(self.socket.clone())),
            None => {
                Err(Error::new(Code::EditorUnavailable, "the embedded editor has stopped", "Open it again."))
            }
        }
    }

    pub fn has_ended(&self) -> bool {
        self.holds.lock().is_none()
    }

    pub fn await_end(&self) {
        self.ended.wait();
    }

    /// The query that makes VS Code open the folder, and a file at a line. `host` must be the editor's host as the
    /// browser names it, or the file would count as outside the folder.
    pub fn query(&self, host: &str, FilePosition { path, line }: &FilePosition) -> String {
        let folder = format!("folder={}", in_url(&self.folder));
        let Some(path) = path else { return folder };
        let file = in_url(&Path::new(&self.folder).join(path).to_string_lossy());
        let payload = json!([
            ["gotoLineMode", "true"],
            ["openFile", format!("vscode-remote://{host}{file}:{}", line.unwrap_or(1))]
        ]);
        format!("{folder}&payload={}", in_url(&payload.to_string()))
    }
}

/// The saved choice of editor changed, or an embedded one started or stopped.
#[derive(Debug, Serialize, JsonSchema)]
pub struct IdeUpdated {}

impl Event for IdeUpdated {
    const TYPE: &str = "ide::updated";
}
