//! Finds the files that may differ from what the journal knows, and has them recorded in batches.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use cap_std::fs::Dir;
use sidebench_error::Result;

use super::origins::Vanished;
use super::{IgnoreRules, Ledger, Pass};
use crate::Workspace;
use crate::disk::{Snapshot, Visit, stamp, stat, walk};
use crate::jail::or_dot;

/// A batch is one transaction and one turn, so these bound both memory and how long a save waits.
const BATCH_FILES: usize = 256;
const BATCH_BYTES: usize = 4 << 20;

impl Workspace {
    /// The files at or beneath `path` that have to be read to know whether they changed. Watches the folders.
    pub(crate) fn suspects(&self, root: &Dir, path: &str, rules: &mut IgnoreRules) -> Result<Vec<String>> {
        let mut known: HashMap<_, _> =
            self.store.read(|db| db.known_stamps(self.id, path))?.into_iter().collect();
        let mut suspects = Vec::new();
        let is_folder = stat(root, path).ok().flatten().map(|metadata| metadata.is_dir());
        if is_folder == Some(false) {
            self.note_repository(path);
        }
        if known.remove(path).is_some() || is_folder == Some(false) && !rules.ignores(path, false) {
            suspects.push(path.to_owned());
        }
        let mut failures = Vec::new();
        if is_folder == Some(true) {
            failures = walk(root, path, |visit| {
                let (Visit::Folder(found) | Visit::File(found, _)) = visit;
                self.note_repository(found);
                match visit {
                    Visit::Folder(folder) if self.is_closed() || rules.ignores(folder, true) => return false,
                    Visit::Folder(folder) => self.watcher.watch(&self.jail.root().join(folder)),
                    Visit::File(file, _) if file.ends_with(&self.temp_name) => self.remove_leftover(file),
                    Visit::File(file, entry) => {
                        let is_suspect = match known.remove(file) {
                            Some(Some(trusted)) => !entry.metadata().is_ok_and(|now| stamp(&now) == trusted),
                            Some(None) => true,
                            None => !rules.ignores(file, false),
                        };
                        suspects.extend(is_suspect.then(|| file.to_owned()));
                    }
                }
                true
            });
        }
        let mut unlisted = self.unlisted.lock();
        unlisted.retain(|folder, _| !Path::new(folder).starts_with(path));
        unlisted.extend(failures);
        drop(unlisted);
        // What is left is gone, or lies in an ignored folder.
        known.keys().for_each(|file| self.watch_folder_of(file));
        let differs = |(file, trusted): &(String, Option<i64>)| {
            trusted.is_none() || stat(root, file).ok().flatten().map(|now| stamp(&now)) != *trusted
        };
        suspects.extend(known.into_iter().filter(differs).map(|(file, _)| file));
        Ok(suspects)
    }

    /// Starts to follow a nested repository, if `path` is its `.git`.
    fn note_repository(&self, path: &str) {
        if let Some(folder) = path.strip_suffix("/.git")
            && self.watcher.watch_repository(folder, &self.jail.root().join(path))
        {
            self.watcher.look_at_repository(folder);
        }
    }

    /// Fails while some folder cannot be listed, and so may hold files that the journal does not know.
    pub fn require_listed(&self) -> Result<()> {
        self.unlisted.lock().values().next().cloned().map_or(Ok(()), Err)
    }

    /// For a known file, whose folder may be ignored.
    pub(crate) fn watch_folder_of(&self, file: &str) {
        self.watcher.watch(&self.jail.root().join(crate::jail::split(file).0));
    }

    /// Records how each of `paths` differs from what is known of it.
    pub(crate) fn record(&self, paths: &BTreeSet<String>, pass: &Pass) -> Result<()> {
        let root = self.jail.dir()?;
        let is_present =
            |path: &&str| stat(&root, path).is_ok_and(|found| found.is_some_and(|it| !it.is_dir()));
        let (present, gone): (Vec<&str>, Vec<&str>) = paths.iter().map(String::as_str).partition(is_present);
        let mut vanished = Vanished::default();
        for path in &gone {
            if let Some(known) = self.store.read(|db| db.known_file(self.id, path))? {
                vanished.add(path, known.state.version);
            }
        }
        // Files that are gone come last: by then, those that only moved are no longer known there.
        for group in [present, gone] {
            let mut rest = group.as_slice();
            while !rest.is_empty() && !self.is_closed() {
                let ledger = self.ledger()?;
                let mut batch = ledger.next_batch(&mut rest);
                ledger.drop_torn(&mut batch);
                ledger.drop_overtaken(&mut batch, pass);
                ledger.commit_found(&ledger.compare(&batch, pass, &mut vanished)?)?;
            }
        }
        Ok(())
    }

    /// A temporary file that is still there between two turns was left by a crash.
    fn remove_leftover(&self, path: &str) {
        let Ok(ledger) = self.ledger() else { return };
        let folder = ledger.root.open_dir(or_dot(crate::jail::split(path).0));
        if let Err(error) = folder.and_then(|folder| ledger.disk().remove_temp(&folder)) {
            tracing::warn!("could not remove {path}: {error}");
        }
    }
}

impl Ledger<'_> {
    /// Takes paths off the front of `rest` and looks at them. One that cannot be read is left as it was known.
    pub(crate) fn next_batch<'p>(&self, rest: &mut &[&'p str]) -> Vec<(&'p str, Option<Snapshot>)> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_FILES
            && bytes < BATCH_BYTES
            && let Some(path) = rest.split_off_first()
        {
            match self.snapshot(path) {
                Ok(file) => {
                    bytes += file.as_ref().map_or(0, |file| file.metadata.len() as usize);
                    batch.push((*path, file));
                }
                Err(error) => tracing::debug!("not recorded: {error}"),
            }
        }
        batch
    }
}
