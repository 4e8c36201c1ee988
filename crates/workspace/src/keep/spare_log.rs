//! Notes each spare in a file as it is made, so that a daemon that is killed can still record what it was for.
//!
//! No line is ever taken out. A spare is over when its copy is gone, or a change refers to it.
#![expect(clippy::disallowed_methods, reason = "the log is in the home")]

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use serde::{Deserialize, Serialize};
use sidebench_attribution::Author;

use super::{Lane, Original};

pub(super) const LOG_NAME: &str = "spares.jsonl";

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) path: String,
    pub(super) original: Original,
    pub(super) lane: Lane,
    /// For whom it was made.
    pub(super) author: Author,
    pub(super) is_held: bool,
}

#[derive(Default)]
pub(super) struct SpareLog {
    file: Option<File>,
}

impl SpareLog {
    /// The newest entry of each path. A line that a crash cut off is passed over.
    pub(super) fn read(folder: &Dir) -> impl Iterator<Item = Entry> + use<> {
        let mut newest = BTreeMap::new();
        for line in folder.read(LOG_NAME).unwrap_or_default().split(|byte| *byte == b'\n') {
            if let Ok(entry) = serde_json::from_slice::<Entry>(line) {
                newest.insert(entry.path.clone(), entry);
            }
        }
        newest.into_values()
    }

    pub(super) fn add(&mut self, folder: &Dir, entry: &Entry) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let mut options = OpenOptions::new();
                self.file.insert(
                    folder.open_with(LOG_NAME, options.append(true).create(true).mode(0o600))?.into_std(),
                )
            }
        };
        // The line break comes first, so that it also ends a line that was cut off.
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, entry)?;
        file.write_all(&line)
    }

    pub(super) fn clear(&mut self, folder: &Dir) {
        self.file = None;
        let _ = folder.remove_file(LOG_NAME);
    }
}
