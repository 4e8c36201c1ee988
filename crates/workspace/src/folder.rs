//! Which folder a workspace is, whatever its path.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use sidebench_error::Result;

use crate::Workspace;

/// A rename keeps it, and a copy does not. The time of birth is part of it because inode numbers are reused.
pub(crate) fn folder_id(folder: &Path) -> Option<String> {
    let metadata = folder.symlink_metadata().ok().filter(|it| it.is_dir())?;
    let born = metadata.created().ok().and_then(|born| born.duration_since(UNIX_EPOCH).ok());
    Some(format!("{}:{}", metadata.ino(), born.unwrap_or_default().as_nanos()))
}

impl Workspace {
    /// A worktree keeps its first id, so that a folder which takes its place does not pass for it. Any workspace
    /// keeps it while an empty folder is in its place, so that it can be found where it went.
    pub(crate) fn note_folder(&self) -> Result<()> {
        let Some(now) = folder_id(self.jail.root()) else { return Ok(()) };
        match self.store.read(|db| db.folder_id(self.id))? {
            Some(noted) if noted == now || self.origin().is_some() => Ok(()),
            Some(_) if self.jail.root().read_dir().is_ok_and(|mut entries| entries.next().is_none()) => {
                Ok(())
            }
            _ => self.store.write(|db| db.set_folder_id(self.id, &now)),
        }
    }

    /// Whether another folder, or none, is where the workspace was.
    pub fn is_replaced(&self) -> Result<bool> {
        Ok(self.store.read(|db| db.folder_id(self.id))? != folder_id(self.jail.root()))
    }
}
