//! Lists folders. A listing that fails, wholly or in part, is an error and never an empty folder.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, DirEntry, FileType};
use sidebench_error::{Error, IoContext, Result};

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
        if let Some(kind) = kind_of(&entry, entry.file_type()?)? {
            all.push(Listed { name, kind, entry });
        }
    }
    Ok(all)
}

/// Some file systems give no types in their listings. `None` if the entry has gone since.
fn kind_of(entry: &DirEntry, listed: FileType) -> io::Result<Option<FileType>> {
    if listed != FileType::unknown() {
        return Ok(Some(listed));
    }
    match entry.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => Ok(Some(other?.file_type())),
    }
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
            // The folder was removed after it was listed.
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

/// The paths in a folder that need not exist, or be in a workspace.
pub fn list_if_there(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    match listed {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(vec![]),
        other => other.about(&format!("the folder {}", folder.display())),
    }
}

#[test]
fn an_entry_without_a_type_is_asked_for_it() {
    let package = Dir::open_ambient_dir(env!("CARGO_MANIFEST_DIR"), cap_std::ambient_authority()).unwrap();
    let entries = list(&package, "").unwrap();
    let kind = |name: &str| {
        let listed = entries.iter().find(|listed| listed.name == name).unwrap();
        kind_of(&listed.entry, FileType::unknown()).unwrap()
    };
    assert_eq!([kind("src"), kind("Cargo.toml")], [Some(FileType::dir()), Some(FileType::file())]);
}
