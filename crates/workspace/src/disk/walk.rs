//! Lists folders. A listing that fails, wholly or in part, is an error and never an empty folder.

use std::io::{self, ErrorKind};

use cap_std::fs::{Dir, DirEntry, FileType};
use sidebench_error::Error;

use crate::jail::{join, or_dot};

pub(crate) struct Listed {
    pub(crate) name: String,
    pub(crate) kind: FileType,
    pub(crate) entry: DirEntry,
}

pub(crate) enum Visit<'a> {
    /// A folder that is about to be listed. The visitor says whether to go in.
    Folder(&'a str),
    /// A file or symlink.
    File(&'a str, &'a DirEntry),
}

/// Names that are not UTF-8 are passed over.
pub(crate) fn list(root: &Dir, folder: &str) -> io::Result<Vec<Listed>> {
    let mut all = Vec::new();
    for entry in root.read_dir(or_dot(folder))? {
        let entry = entry?;
        let Ok(name) = entry.file_name().into_string() else { continue };
        let mut kind = entry.file_type()?;
        // Some file systems give no types in their listings.
        if kind == FileType::unknown() {
            kind = match entry.metadata() {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                other => other?.file_type(),
            };
        }
        all.push(Listed { name, kind, entry });
    }
    Ok(all)
}

/// Visits `from` and what is beneath it, without following symlinks. Gives the folders that could not be listed.
#[must_use]
pub(crate) fn walk(root: &Dir, from: &str, mut visit: impl FnMut(Visit) -> bool) -> Vec<(String, Error)> {
    let mut failures = Vec::new();
    let mut folders = vec![from.to_owned()];
    while let Some(folder) = folders.pop() {
        if !visit(Visit::Folder(&folder)) {
            continue;
        }
        let entries = match list(root, &folder) {
            Ok(entries) => entries,
            // It went after it was listed.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => continue,
            Err(error) => {
                let error = Error::io(&format!("the folder {}", or_dot(&folder)), &error);
                failures.push((folder, error));
                continue;
            }
        };
        for Listed { name, kind, entry } in entries {
            let path = join(&folder, &name);
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() || kind.is_symlink() {
                visit(Visit::File(&path, &entry));
            }
        }
    }
    failures
}
