//! The folder that one run has on a machine: its copy of the files, and beside that what Sidebench notes about it.
#![expect(clippy::disallowed_methods, reason = "the notes are in no workspace")]

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

const NOTES: &str = ".state";
const COPIED: &str = "copied";
const SETTING_UP: &str = "setting-up";
const SET_UP: &str = "set-up";
const NOTICE: &str = "notice";
const AWAKE: &str = "awake";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SetUp {
    Begun,
    Done,
}

#[derive(Debug, Clone)]
pub(crate) struct RunFolder(pub(crate) PathBuf);

/// The copy has the same name as the original, since tools take a project's name from its folder.
pub(crate) fn tree_name(original: &Path) -> &str {
    original.file_name().and_then(|name| name.to_str()).filter(|name| *name != NOTES).unwrap_or("work")
}

impl RunFolder {
    pub(crate) fn create(&self) -> io::Result<()> {
        create_private(&self.0.join(NOTES))
    }

    pub(crate) fn note(&self, name: &str) -> PathBuf {
        self.0.join(NOTES).join(name)
    }

    pub(crate) fn mark_copied(&self) -> io::Result<()> {
        remove(&self.note(SET_UP)).and_then(|()| fs::write(self.note(COPIED), ""))
    }

    pub(crate) fn is_copied(&self) -> bool {
        self.note(COPIED).exists()
    }

    pub(crate) fn unmark_copied(&self) -> io::Result<()> {
        remove(&self.note(COPIED))
    }

    pub(crate) fn leave_notice(&self, text: &str) -> io::Result<()> {
        fs::write(self.note(NOTICE), text)
    }

    /// Gives the notice once.
    pub(crate) fn take_notice(&self) -> Option<String> {
        fs::read_to_string(self.note(NOTICE)).ok().filter(|_| remove(&self.note(NOTICE)).is_ok())
    }

    /// Notes whether the run's container may be running, for the next start after a kill.
    pub(crate) fn set_awake(&self, is_awake: bool) -> io::Result<()> {
        if is_awake { fs::write(self.note(AWAKE), "") } else { remove(&self.note(AWAKE)) }
    }

    pub(crate) fn is_awake(&self) -> bool {
        self.note(AWAKE).exists()
    }

    pub(crate) fn mark(&self, stage: SetUp) -> io::Result<()> {
        fs::write(self.note(if stage == SetUp::Done { SET_UP } else { SETTING_UP }), "\n")
    }

    pub(crate) fn is_set_up(&self) -> bool {
        self.note(SET_UP).exists()
    }

    /// Gives a test of whether a file is as the copy, or a successful set-up, left it. It goes by this file system's
    /// clock.
    pub(crate) fn preparation(&self) -> io::Result<impl Fn(&fs::Metadata) -> bool> {
        let time = |name| fs::metadata(self.note(name)).map(|marker| (marker.mtime(), marker.mtime_nsec()));
        let copied = time(COPIED)?;
        let set_up = time(SETTING_UP).ok().zip(time(SET_UP).ok());
        Ok(move |file: &fs::Metadata| {
            let changed = (file.ctime(), file.ctime_nsec());
            changed <= copied || set_up.is_some_and(|(begun, done)| (begun..=done).contains(&changed))
        })
    }
}

pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Removes a file or a folder, if there is one. Some tools, Go among them, make their folders read-only.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            for folder in WalkDir::new(path).into_iter().flatten().filter(|entry| entry.file_type().is_dir())
            {
                fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o700))?;
            }
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    }
}
