//! Identifies a workspace's folder, whatever its path.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

/// A rename keeps this id, and a copy does not. The time of birth is part of it because inode numbers are reused.
pub(crate) fn folder_id(folder: &Path) -> Option<String> {
    let metadata = folder.symlink_metadata().ok().filter(|it| it.is_dir())?;
    let born = metadata.created().ok().and_then(|born| born.duration_since(UNIX_EPOCH).ok());
    Some(format!("{}:{}", metadata.ino(), born.unwrap_or_default().as_nanos()))
}
