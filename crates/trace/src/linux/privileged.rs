//! Programs that need to gain rights as they start, which the filter lets no process do.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A run that starts more such programs than this has been told enough.
const MOST_WARNINGS: usize = 20;

/// Gives one warning for each such program.
#[derive(Default)]
pub(super) struct Warnings {
    given: HashSet<String>,
}

impl Warnings {
    pub(super) fn about(&mut self, program: &Path) -> Option<String> {
        let what = describe(program)?;
        let is_new = self.given.len() < MOST_WARNINGS && self.given.insert(what.clone());
        is_new.then(|| {
            format!("{what}, and will fail if it needs its rights, since nothing gains any in a traced run. Start the run with --no-trace (trace: false in a launch or a definition).")
        })
    }
}

/// Why a command cannot be traced, if its own program is such a one.
pub(super) fn obstacle_in(command: &Command) -> Option<String> {
    let program = Path::new(command.get_program());
    let on_path = || {
        let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
        folders.into_iter().map(|folder| folder.join(program)).find(|file| file.is_file())
    };
    describe(&if program.components().count() > 1 { program.into() } else { on_path()? })
}

/// Such as "sudo is a set-id program".
fn describe(program: &Path) -> Option<String> {
    let file = fs::metadata(program).ok().filter(fs::Metadata::is_file)?;
    let name = program.file_name()?.to_string_lossy();
    // Each of a snap's commands is a link to `snap`, which goes on to start `snap-confine`.
    if fs::read_link(program).is_ok_and(|target| target.ends_with("bin/snap")) {
        return Some(format!("{name} is a snap"));
    }
    let has = |bits| file.mode() & bits == bits;
    let is_set_id = has(libc::S_ISUID) || has(libc::S_ISGID | libc::S_IXGRP);
    (is_set_id && name != "snap-confine").then(|| format!("{name} is a set-id program"))
}
