//! Starts and stops the embedded editor of a workspace or a run.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread;

use parking_lot::Mutex;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{EDITOR_TOKEN, NewToken, Scope, TokenKind, WorkspaceId, random_hex};
use sidebench_workspace::Workspace;

use super::code_server::{self, Daemon, Order};
use super::embedded::{Embedded, MOST_RUNNING};
use super::{IdeUpdated, Subject};
use crate::Executors;
use crate::capability::{Runtime, embedded_vscode};
use crate::pipe::wire::{self, Request};
use crate::site::{Place, Site};

impl Executors {
    pub fn has_editor(&self, workspace: WorkspaceId) -> bool {
        self.editors.is_running(workspace)
    }

    pub fn stop_editor(&self, workspace: WorkspaceId) -> bool {
        self.editors.stop(workspace)
    }

    /// Gives the subject's embedded editor, and starts it if it is not running.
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
            .for_people("Choose another editor.")
        })?;
        let slot = self.editors.slots.lock().entry(workspace.id()).or_default().clone();
        let mut slot = slot.lock();
        if let Some(editor) = slot.as_ref().filter(|editor| !editor.has_ended()) {
            return Ok(editor.clone());
        }
        if self.editors.running().len() >= MOST_RUNNING {
            let message = format!("{MOST_RUNNING} embedded editors are running, which is the most");
            return Err(Error::new(Code::LimitReached, message, "Stop one with ide::stop.")
                .for_people("Stop one of them first."));
        }
        let (site, id) = (
            run.as_ref().map_or_else(|| Ok(self.local_site(workspace)), |run| self.site(run))?,
            random_hex::<8>()?,
        );
        let token_id = format!("{EDITOR_TOKEN}{id}");
        // The token can only read and report saves, because the run's agent shares the environment in which it is handed over.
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
