//! One extension's place in one workspace, and the use of the session that is in it.

use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};

use crate::child::Cancelled;
use crate::contract::{Declaration, Declared, Tool};
use crate::log::Log;
use crate::session::Session;

/// What is known of an extension in a workspace, whether or not it is running.
pub(crate) struct Slot {
    pub(crate) log: Arc<Log>,
    /// Held while a child is started, and through a reload.
    pub(crate) starting: Mutex<()>,
    pub(crate) held: Mutex<SlotState>,
}

#[derive(Default, Clone)]
pub(crate) struct SlotState {
    pub(crate) session: Option<Arc<Session>>,
    /// What the last child that got ready declared.
    pub(crate) declared: Option<Arc<Declared>>,
    /// Why the last child ended, if that was a fault.
    pub(crate) failure: Option<Error>,
}

/// A session that is ready. It does not count as idle while this is held.
pub(crate) struct InUse {
    pub(crate) session: Arc<Session>,
    pub(crate) declared: Arc<Declared>,
}

impl Deref for InUse {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        let mut state = self.session.state.lock();
        (state.users, state.used_at) = (state.users - 1, self.session.store().now());
    }
}

impl InUse {
    pub(crate) fn once_ready(session: Arc<Session>, cancelled: Cancelled) -> Result<Self> {
        session.state.lock().users += 1;
        let mut this = Self { session, declared: Arc::default() };
        this.declared = this.session.child.await_ready(cancelled)?;
        Ok(this)
    }
}

impl Slot {
    /// The slot's state, without a session that has begun to end.
    pub(crate) fn now(&self) -> SlotState {
        let mut held = self.held.lock();
        if let Some(session) = held.session.clone() {
            held.declared = session.child.declared().or(held.declared.take());
            held.session.take_if(|_| session.child.ending().is_some());
            held.failure = session.child.ending().filter(|why| why.code != Code::Unavailable);
        }
        held.clone()
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DescribedExtension")]
pub struct Described {
    pub extension_id: String,
    pub canvases: Vec<Declaration>,
    pub tools: Vec<Tool>,
    /// Whether the extension has any hooks.
    pub hooks: bool,
    /// What it uses that is not supported, and what else is amiss.
    pub warnings: Vec<String>,
}

impl InUse {
    pub(crate) fn described(&self) -> Described {
        Described {
            extension_id: self.extension.id.clone(),
            canvases: self.declared.canvases.clone(),
            tools: self.declared.tools.clone(),
            hooks: self.declared.hooks,
            warnings: self.log.warnings(),
        }
    }
}
