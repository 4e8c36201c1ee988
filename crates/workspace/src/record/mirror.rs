//! Lets a copy of the workspace on another machine keep pace with it.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use sidebench_error::{Error, Result};
use sidebench_store::ChangeId;

use crate::jail::Jail;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// Something was recorded here. The caller must not wait for the other machine.
    Soon,
    /// Both sides are to hold the same when the call returns.
    Now,
    /// As `Now`, after a look at every file on both sides.
    Thorough,
}

type Synchronise = Arc<dyn Fn(Urgency) -> Result<()> + Send + Sync>;

pub struct Mirror {
    jail: Arc<Jail>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` if the workspace has no copy.
    synchronise: Option<Synchronise>,
    /// The last change here that lost to one on the other side.
    overruled: Option<(ChangeId, Error)>,
}

impl Mirror {
    pub(super) fn new(jail: Arc<Jail>) -> Self {
        Self { jail, state: Mutex::default() }
    }

    /// `root` is where the other machine has the files. Paths that start there mean the same files here.
    pub fn connect(
        &self,
        root: PathBuf,
        synchronise: impl Fn(Urgency) -> Result<()> + Send + Sync + 'static,
    ) {
        self.jail.set_alias(root);
        self.state.lock().synchronise = Some(Arc::new(synchronise));
    }

    /// Where another machine has the files, if one has had them since the workspace was opened.
    pub fn far_root(&self) -> Option<PathBuf> {
        self.jail.alias()
    }

    /// Returns once what was written on either side is on both. It fails if a change made here after `since` lost to
    /// one made there.
    pub fn confirm_changes_after(&self, since: ChangeId) -> Result<()> {
        self.synchronise(Urgency::Now)?;
        match &self.state.lock().overruled {
            Some((change, error)) if *change > since => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Notes that a change here lost. Whoever finds that out may not be the writer, who has to be told.
    pub fn note_overruled(&self, change_id: ChangeId, error: Error) {
        self.state.lock().overruled = Some((change_id, error));
    }

    /// Does nothing for a workspace that has no such copy.
    pub fn synchronise(&self, urgency: Urgency) -> Result<()> {
        let synchronise = self.state.lock().synchronise.clone();
        synchronise.map_or(Ok(()), |synchronise| synchronise(urgency))
    }
}
