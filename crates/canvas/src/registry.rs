//! The sessions: one for each extension and workspace, started on demand and ended when idle.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use sidebench_error::{Code, Error, Result};
use sidebench_store::{AttentionKind, Store, Time, WorkspaceId};
use sidebench_workspace::{OpenWorkspaces, Workspace, trust};

use crate::Instance;
use crate::child::Cancelled;
use crate::discovery::{Extension, Places, Source};
use crate::launch::Host;
use crate::log::{CanvasLogged, Log};
use crate::session::Session;
use crate::shared::Shared;
use crate::slot::{Described, InUse, Slot};

const CHILD_IDLE: Duration = Duration::from_secs(60);
const LOG_PAUSE: Duration = Duration::from_secs(1);

pub struct Canvases {
    pub(crate) shared: Arc<Shared>,
    workspaces: Arc<OpenWorkspaces>,
    slots: Mutex<BTreeMap<(WorkspaceId, String), Arc<Slot>>>,
    /// Every child that may not have exited yet. `None` once the daemon is stopping.
    children: Mutex<Option<Vec<Arc<Session>>>>,
    logs_announced_at: Mutex<Time>,
}

impl Canvases {
    /// Withdraws the prompts that the last daemon left, since its children ended with it.
    pub fn new(store: Arc<Store>, workspaces: Arc<OpenWorkspaces>, host: Host) -> Result<Self> {
        let items = store.read(|db| db.attention_items(None))?;
        for item in items.iter().filter(|item| item.cause.kind == AttentionKind::CanvasPrompt) {
            store
                .write(|db| db.withdraw(item.workspace, |cause| cause.kind == AttentionKind::CanvasPrompt))?;
        }
        Ok(Self {
            shared: Arc::new(Shared { store, host, send_prompt: OnceLock::new() }),
            workspaces,
            slots: Mutex::default(),
            children: Mutex::new(Some(vec![])),
            logs_announced_at: Mutex::new(Time::MIN),
        })
    }

    /// A worktree uses the extensions of the workspace that it was copied from, as it does its definitions.
    pub(crate) fn main_of(&self, workspace: &Arc<Workspace>) -> Result<Arc<Workspace>> {
        let root = workspace.main_root();
        let closed = || Error::new(Code::NotFound, format!("{root} is not an open workspace"), "Open it.");
        self.workspaces.containing(root)?.ok_or_else(closed)
    }

    pub(crate) fn places(&self, workspace: &Workspace) -> Places {
        Places::new(Path::new(workspace.main_root()), self.shared.store.home(), &self.shared.host.user_home)
    }

    pub(crate) fn slot(&self, workspace: &Workspace, extension_id: &str) -> Arc<Slot> {
        let new = || Slot {
            log: Arc::new(Log::new(self.shared.store.clone())),
            starting: Mutex::default(),
            held: Mutex::default(),
        };
        self.slots
            .lock()
            .entry((workspace.id(), extension_id.into()))
            .or_insert_with(|| Arc::new(new()))
            .clone()
    }

    pub(crate) fn sessions(&self) -> Vec<Arc<Session>> {
        let slots: Vec<_> = self.slots.lock().values().cloned().collect();
        slots.iter().filter_map(|slot| slot.now().session).collect()
    }

    /// Gives an extension's session, and starts its child if none is running. Callers that come meanwhile wait for the
    /// same child.
    pub(crate) fn session(
        &self,
        workspace: &Arc<Workspace>,
        id: &str,
        cancelled: Cancelled,
    ) -> Result<InUse> {
        let extension = self.places(workspace).find(id)?;
        let slot = self.slot(workspace, &extension.id);
        let starting = slot.starting.lock();
        let session = match slot.now().session.filter(|session| !session.end_if_unwanted()) {
            Some(session) => session,
            None => {
                let session = self.start(workspace, extension, &slot)?;
                slot.held.lock().session.insert(session).clone()
            }
        };
        session.state.lock().used_at = self.shared.store.now();
        drop(starting);
        InUse::once_ready(session, cancelled)
    }

    fn start(&self, workspace: &Arc<Workspace>, extension: Extension, slot: &Slot) -> Result<Arc<Session>> {
        // A child that is still ending may hold a port.
        let is_leaving = |it: &Arc<Session>| Arc::ptr_eq(&it.log, &slot.log) && it.child.ending().is_some();
        for session in self.children().into_iter().filter(is_leaving) {
            session.child.await_exit();
        }
        let workspaces = [workspace.clone(), self.main_of(workspace)?];
        let session = Session::start(self.shared.clone(), extension, workspaces, slot.log.clone())?;
        match self.children.lock().as_mut() {
            Some(children) => children.push(session.clone()),
            None => session.stop("Sidebench is stopping"),
        }
        Ok(session)
    }

    fn children(&self) -> Vec<Arc<Session>> {
        self.children.lock().clone().unwrap_or_default()
    }

    /// The old child stays unless the new one gets ready, and opens all of its instances again.
    pub fn reload(&self, workspace: &Arc<Workspace>, id: &str) -> Result<Described> {
        let extension = self.places(workspace).find(id)?;
        let slot = self.slot(workspace, &extension.id);
        let _starting = slot.starting.lock();
        let Some(old) = slot.now().session else {
            let new = self.start(workspace, extension, &slot)?;
            slot.held.lock().session = Some(new.clone());
            return Ok(InUse::once_ready(new, &|| false)?.described());
        };
        let instances = old.instances();
        let mut new = self.start_with(workspace, extension.clone(), &slot, &instances);
        // An extension that listens on a fixed port cannot run twice.
        let needs_the_port =
            new.as_ref().is_err_and(|error| error.message.to_lowercase().contains("address already in use"));
        if needs_the_port {
            old.stop("it was reloaded");
            old.child.await_exit();
            new = self.start_with(workspace, extension, &slot, &instances);
        }
        let new = new.map_err(|error| {
            if needs_the_port {
                error
            } else {
                error.prefaced("Nothing was reloaded: the code from before stays in use.")
            }
        })?;
        new.take_over(&old);
        slot.held.lock().session = Some(new.session.clone());
        old.stop("it was reloaded");
        old.child.await_exit();
        new.announce();
        Ok(new.described())
    }

    fn start_with(
        &self,
        workspace: &Arc<Workspace>,
        extension: Extension,
        slot: &Slot,
        instances: &[Instance],
    ) -> Result<InUse> {
        let new = InUse::once_ready(self.start(workspace, extension, slot)?, &|| false)?;
        for instance in instances.iter().filter(|instance| !instance.opening) {
            let instance = Instance { opening: true, url: None, calls: 0, ..instance.clone() };
            new.state.lock().instances.push(instance.clone());
            new.complete_opening(&instance, &|| false)
                .inspect_err(|_| new.stop("it could not open a canvas again"))?;
        }
        Ok(new)
    }

    /// Does all the periodic work. Says whether any child is left, in which case the caller calls again soon.
    pub fn tidy(&self) -> Result<bool> {
        let store = &self.shared.store;
        let children = self.children();
        let is_time = self.logs_announced_at.lock().plus(LOG_PAUSE) <= store.now();
        let mut outcome = Ok(());
        for session in &children {
            let has_exited = session.child.has_exited();
            if (is_time || has_exited) && session.log.take_news() {
                *self.logs_announced_at.lock() = store.now();
                let event = CanvasLogged {
                    root: session.main.root().into(),
                    extension_id: session.extension.id.clone(),
                };
                outcome = outcome.and(store.write(|db| db.emit(Some(session.main.id()), None, &event)));
            }
            if has_exited {
                for all in self.children.lock().iter_mut() {
                    all.retain(|other| !Arc::ptr_eq(other, session));
                }
            } else if !session.end_if_unwanted() {
                session.close_untouched();
                outcome = outcome.and(session.notice_dismissals()).and(session.relay());
            }
        }
        // Listing the sessions drops those that have ended, and so releases their workspaces.
        self.sessions();
        outcome.map(|()| !children.is_empty())
    }

    /// Returns once every child is gone.
    pub fn shut_down(&self) {
        let children = self.children.lock().take().unwrap_or_default();
        for session in &children {
            session.stop("Sidebench is stopping");
        }
        for session in &children {
            session.child.await_exit();
        }
    }
}

impl Session {
    /// Ends a session that is late, idle or no longer allowed. Says whether it is ending, for whatever reason.
    fn end_if_unwanted(&self) -> bool {
        self.child.end_if_late();
        if self.workspace.is_closed() || self.main.is_closed() {
            self.stop("its workspace was closed");
        } else if self.extension.source == Source::Workspace && trust::granted_at(&self.main).is_none() {
            self.stop("its workspace is no longer trusted");
        }
        let state = self.state.lock();
        if state.instances.is_empty()
            && state.users == 0
            && !state.has_unfinished_prompt()
            && state.used_at.plus(CHILD_IDLE) <= self.store().now()
        {
            self.stop("nothing had used it for a minute");
        }
        self.child.ending().is_some()
    }
}
