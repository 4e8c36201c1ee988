//! Finds the bytes that a change replaced: in the store, or in a kept file.

use std::io::Read;

use sidebench_error::{IoContext, Result};
use sidebench_store::{Change, Omitted};
use sidebench_workspace::Workspace;

pub(crate) enum Earlier {
    Stored(Vec<u8>),
    /// The name of the kept file.
    Kept(String),
    EmptyFolder,
}

impl Earlier {
    /// `None` if there was no file before the change, or its bytes are gone.
    pub(crate) fn of(workspace: &Workspace, change: &Change) -> Result<Option<Self>> {
        if let Some(name) = change.kept.as_ref().and_then(|kept| workspace.files().usable_name(kept)) {
            return Ok(Some(Self::Kept(name.into())));
        }
        match (change.before, change.summary.omitted) {
            // A trimmed change may stand for several, and so may not start from the version that is meant.
            (None, _) | (_, Some(Omitted::Secret | Omitted::Forgotten | Omitted::Trimmed)) => Ok(None),
            (_, Some(Omitted::Folder)) => Ok(Some(Self::EmptyFolder)),
            (Some(before), _) => Ok(workspace.store().read(|db| db.blob(before.version))?.map(Self::Stored)),
        }
    }

    /// `None` for a folder, and past `max_bytes`.
    pub(crate) fn into_bytes(self, workspace: &Workspace, max_bytes: usize) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Stored(bytes) => Ok(Some(bytes)),
            Self::EmptyFolder => Ok(None),
            Self::Kept(name) => {
                let mut file = workspace.files().open_kept(&name)?;
                if !file.metadata().is_ok_and(|it| it.is_file() && it.len() <= max_bytes as u64) {
                    return Ok(None);
                }
                let mut bytes = Vec::new();
                file.read_to_end(&mut bytes).about("a kept file")?;
                Ok(Some(bytes))
            }
        }
    }
}
