//! Lets a copy of the workspace on another machine keep pace with it.

use std::path::PathBuf;
use std::sync::Arc;

use sidebench_error::{Error, Result};

use crate::Workspace;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// Something was recorded here. It must not wait for the other machine.
    Soon,
    /// Both are to hold the same when it returns.
    Now,
    /// As `Now`, after a look at every file on both.
    Thorough,
}

pub(crate) type Mirror = Arc<dyn Fn(Urgency) -> Result<()> + Send + Sync>;

impl Workspace {
    /// `root` is where the other machine has the files. Paths that start there mean the same files here.
    pub fn mirror_with(&self, root: PathBuf, level: impl Fn(Urgency) -> Result<()> + Send + Sync + 'static) {
        self.jail.set_alias(root);
        *self.mirror.lock() = Some(Arc::new(level));
    }

    /// Where another machine has the files, if one has had them since the workspace was opened.
    pub fn far_root(&self) -> Option<PathBuf> {
        self.jail.alias()
    }

    /// Returns once what was written on either side is on both. It fails if a change made here after the one
    /// with the id `since` lost to another there.
    pub fn level_mirror(&self, since: i64) -> Result<()> {
        self.urge_mirror(Urgency::Now)?;
        self.overruled
            .lock()
            .clone()
            .filter(|(change, _)| *change > since)
            .map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Whoever finds that out may not be the writer, who has to be told.
    pub fn note_overruled(&self, change_id: i64, error: Error) {
        *self.overruled.lock() = Some((change_id, error));
    }

    pub(crate) fn urge_mirror(&self, urgency: Urgency) -> Result<()> {
        let mirror = self.mirror.lock().clone();
        mirror.map_or(Ok(()), |level| level(urgency))
    }

    /// The files that an agent may be about to overwrite.
    pub fn closely_watched(&self) -> Vec<String> {
        self.watcher.closely_watched()
    }
}
