//! The embedded editors that are running: at most one for each workspace or worktree.

use std::collections::HashMap;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::thread;

use parking_lot::Mutex;
use serde_json::json;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{EDITOR_TOKEN, NewToken, Scope, Store, TokenKind, WorkspaceId, random_hex};
use sidebench_workspace::Workspace;

use super::code_server::{self, Daemon, Order};
use super::{IdeUpdated, Spot, Subject, in_url};
use crate::Executors;
use crate::capability::{Runtime, embedded_vscode};
use crate::pipe::duplex::Duplex;
use crate::pipe::wire::{self, Request};
use crate::site::{Place, Site};

/// Each takes several hundred megabytes.
const MOST_RUNNING: usize = 8;

/// Locked while its editor starts.
type Slot = Arc<Mutex<Option<Arc<Embedded>>>>;

pub(crate) struct Editors {
    slots: Mutex<HashMap<WorkspaceId, Slot>>,
}

pub struct Embedded {
    /// Differs from one start to the next.
    pub id: String,
    /// The workspace's root, as the editor names it.
    folder: String,
    socket: PathBuf,
    /// The editor lasts as long as this stream does.
    lifeline: UnixStream,
    /// Keeps the connection and the worktree open, until it has ended.
    holds: Mutex<Option<(Site, Arc<Workspace>)>>,
    ended: OnceLock<()>,
}

impl Editors {
    /// The editors of the last daemon ended with it.
    pub(crate) fn new(store: &Store) -> Result<Self> {
        for token in store.read(|db| db.tokens())?.iter().filter(|token| token.id.starts_with(EDITOR_TOKEN)) {
            store.write(|db| db.revoke_token(&token.id))?;
        }
        Ok(Self { slots: Mutex::default() })
    }

    fn running(&self) -> Vec<(WorkspaceId, Arc<Embedded>)> {
        let slots = self.slots.lock();
        let editors = slots.iter().filter_map(|(id, slot)| Some((*id, slot.try_lock()?.clone()?)));
        editors.filter(|(_, editor)| !editor.has_ended()).collect()
    }

    pub(crate) fn is_running(&self, workspace: WorkspaceId) -> bool {
        self.running().iter().any(|(id, _)| *id == workspace)
    }

    /// Returns once it is gone, and says whether there was one.
    pub(crate) fn stop(&self, workspace: WorkspaceId) -> bool {
        let slot = self.slots.lock().get(&workspace).cloned();
        let editor = slot.and_then(|slot| slot.lock().take()).filter(|editor| !editor.has_ended());
        editor.inspect(|editor| editor.lifeline.end_output()).inspect(|editor| editor.await_end()).is_some()
    }

    pub(crate) fn stop_all(&self) {
        let running = self.running();
        running.iter().for_each(|(_, editor)| editor.lifeline.end_output());
        running.iter().for_each(|(_, editor)| editor.await_end());
    }
}

impl Executors {
    pub fn has_editor(&self, workspace: WorkspaceId) -> bool {
        self.editors.is_running(workspace)
    }

    pub fn stop_editor(&self, workspace: WorkspaceId) -> bool {
        self.editors.stop(workspace)
    }

    /// The only way to an embedded editor, running or not.
    pub(super) fn embedded(
        &self,
        subject: &Subject,
        extension: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Arc<Embedded>> {
        let Subject { workspace, run } = subject;
        embedded_vscode(Runtime::of(run.as_ref())).map_err(|why| {
            Error::new(
                Code::EditorUnavailable,
                format!("VS Code cannot be embedded here: {why}"),
                "Use another editor of ide::list.",
            )
        })?;
        let slot = self.editors.slots.lock().entry(workspace.id()).or_default().clone();
        let mut slot = slot.lock();
        if let Some(editor) = slot.as_ref().filter(|editor| !editor.has_ended()) {
            return Ok(editor.clone());
        }
        if self.editors.running().len() >= MOST_RUNNING {
            let message = format!("{MOST_RUNNING} embedded editors are running, which is the most");
            return Err(Error::new(Code::LimitReached, message, "Stop one with ide::stop."));
        }
        let (site, id) = (
            run.as_ref().map_or_else(|| Ok(self.local_site(workspace)), |run| self.site(run))?,
            random_hex::<8>()?,
        );
        let token_id = format!("{EDITOR_TOKEN}{id}");
        // It can only read, because the run's agent shares the environment that it is handed over in.
        let token = NewToken {
            id: &token_id,
            name: "embedded editor",
            kind: TokenKind::Person,
            scopes: &[Scope::Read],
            confinement: Some(workspace.id()),
            run_id: None,
        };
        let extension = extension()?;
        let secret = self.store.write(|db| db.issue_token(&token))?;
        let store = self.store.clone();
        let revoke = move || {
            store.write(|db| db.revoke_token(&token_id).and_then(|()| db.emit(None, None, &IdeUpdated {})))
        };
        let (lifeline, socket) =
            self.start_editor(&site, workspace, secret, &extension).inspect_err(|_| drop(revoke()))?;

        let (folder, holds) = (site.root(), Mutex::new(Some((site, workspace.clone()))));
        let editor = slot
            .insert(Arc::new(Embedded { id, folder, socket, lifeline, holds, ended: OnceLock::new() }))
            .clone();
        drop(slot);
        let watched = editor.clone();
        thread::spawn(move || {
            let _ = io::copy(&mut &watched.lifeline, &mut io::sink());
            watched.holds.lock().take();
            if let Err(error) = revoke() {
                tracing::warn!("an embedded editor's token could not be revoked: {error}");
            }
            watched.ended.set(())
        });
        self.store.write(|db| db.emit(None, None, &IdeUpdated {})).map(|()| editor)
    }

    fn start_editor(
        &self,
        site: &Site,
        workspace: &Workspace,
        token: String,
        extension: &[u8],
    ) -> Result<(UnixStream, PathBuf)> {
        let mut order = Order {
            program: self.store.settings().code_server.clone(),
            extension_bytes: extension.len() as u64,
            token,
            root: workspace.root().into(),
            is_trusted: self
                .store
                .read(|db| db.trusted())?
                .iter()
                .any(|trust| trust.root == workspace.main_root()),
        };
        match &site.place {
            Place::Here { launcher, .. } => {
                let subject = "the embedded editor";
                let (mut stream, served) = UnixStream::pair().about(subject)?;
                let (launcher, home, port) =
                    (launcher.clone(), self.store.home().to_owned(), self.host.api.port());
                thread::spawn(move || {
                    code_server::serve(&served, &order, &launcher, &home, Daemon::Port(port))
                });
                stream.write_all(extension).about(subject)?;
                let socket = wire::receive::<Result<PathBuf>>(&stream).about(subject)??;
                Ok((stream, socket))
            }
            Place::There(link) => {
                order.program = link.pipe.transport.code_server().into();
                let mut stream = link.pipe.send(&Request::Editor(order))?;
                stream.write_all(extension).map_err(|error| link.pipe.broken(&error))?;
                link.pipe.answer(&stream).map(|socket| (stream, socket))
            }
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

    /// What has VS Code open the folder, and a file at a line. `host` is as the browser names the editor: a
    /// file under any other would count as outside the folder.
    pub fn query(&self, host: &str, Spot { path, line }: &Spot) -> String {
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
