//! Finds the files that may differ from what the journal knows, and has them recorded in batches.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use cap_std::fs::Dir;
use sidebench_error::{IoContext, Result};
use sidebench_store::Time;

use super::Recorder;
use super::compare::Pass;
use super::digest::LARGE_FILE_BYTES;
use super::moves::Vanished;
use super::write_lock::is_much;
use crate::disk::{Visit, stamp, stat, walk};
use crate::ignore_rules::IgnoreRules;
use crate::jail::split;
use crate::spelling::Spellings;

impl Recorder {
    /// Looks at the whole workspace. Files that new ignore rules reveal were there before `revealed_before`.
    pub(super) fn scan(&self, mut pass: Pass, revealed_before: Option<Time>) -> Result<()> {
        let started = SystemTime::now().into();
        let root = self.jail.dir()?;
        root.entries().about(self.jail.root_name())?;
        let mut files =
            BTreeSet::from_iter(self.files_to_read(&root, "", &mut IgnoreRules::new(&self.jail))?);
        files.retain(|path| !self.watcher.is_being_written(path));
        if pass.in_baseline {
            pass.head = self.git.head_objects();
        } else if revealed_before.is_some() || self.ignore_rules_changed_at(&files)?.is_some() {
            pass.adopt_before = revealed_before.or(self.health.lock().scanned_at);
        }
        self.record(&files, &pass)?;
        if !self.watcher.is_closed() && (pass.in_baseline || !files.is_empty()) {
            self.store.write(|db| db.set_scanned_at(self.id, started))?;
            self.health.lock().scanned_at = Some(started);
        }
        Ok(())
    }

    /// When a `.gitignore` among these files last changed, if any differs from what the journal knows.
    pub(super) fn ignore_rules_changed_at(&self, files: &BTreeSet<String>) -> Result<Option<Time>> {
        let mut latest = None;
        for path in files.iter().filter(|path| split(path).1 == ".gitignore") {
            let lock = self.write_lock()?;
            let on_disk = lock.snapshot(path).ok().flatten();
            let known_version = lock.known(path)?.map(|known| known.state.version);
            if known_version != on_disk.as_ref().map(|file| file.state.version) {
                let changed_at = on_disk.map_or(SystemTime::now().into(), |file| file.changed_at());
                latest = latest.max(Some(changed_at));
            }
        }
        Ok(latest)
    }

    /// Git follows a file that was added by force, whatever `.gitignore` says, and so does the journal.
    pub(super) fn adopt_tracked_but_ignored(&self) -> Result<()> {
        let mut paths = self.git.tracked_but_ignored();
        paths.retain(|path| {
            self.store.read(|db| db.known_file(self.id, path)).is_ok_and(|known| known.is_none())
        });
        let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
        let mut rest = paths.as_slice();
        while !rest.is_empty() && !self.watcher.is_closed() {
            let lock = self.write_lock()?;
            lock.preserve(&lock.next_batch(&mut rest))?;
        }
        Ok(())
    }

    /// The files at or beneath `path` that have to be read to know whether they changed. It watches the folders.
    pub(crate) fn files_to_read(
        &self,
        root: &Dir,
        path: &str,
        rules: &mut IgnoreRules,
    ) -> Result<Vec<String>> {
        // A known file has a stamp if its stat fields can be trusted to show a change.
        let mut known = HashMap::<_, _>::from_iter(self.store.read(|db| db.known_stamps(self.id, path))?);
        let mut files = Vec::new();
        let found = stat(root, path).ok().flatten().filter(|_| !rules.is_misspelled(path));
        let is_folder = found.map(|metadata| metadata.is_dir());
        if is_folder == Some(false) {
            self.note_repository(path);
        }
        if known.remove(path).is_some() || is_folder == Some(false) && !rules.ignores(path, false) {
            files.push(path.to_owned());
        }
        let mut failures = Vec::new();
        if is_folder == Some(true) {
            failures = walk(root, path, |visit| {
                let (Visit::Folder(found) | Visit::File(found, _)) = visit;
                self.note_repository(found);
                match visit {
                    Visit::Folder(folder) if self.watcher.is_closed() || rules.ignores(folder, true) => {
                        return false;
                    }
                    Visit::Folder(folder) => self.watcher.watch(folder),
                    Visit::File(file, _) if self.jail.is_own_temp(file) => self.remove_leftover(file),
                    Visit::File(file, entry) => {
                        let may_differ = match known.remove(file) {
                            Some(Some(trusted)) => !entry.metadata().is_ok_and(|now| stamp(&now) == trusted),
                            Some(None) => true,
                            None => !rules.ignores(file, false),
                        };
                        if may_differ {
                            files.push(file.to_owned());
                        }
                    }
                }
                true
            });
        }
        let mut health = self.health.lock();
        health.unlisted.retain(|folder, _| !Path::new(folder).starts_with(path));
        health.unlisted.extend(failures);
        drop(health);

        // The known files that the walk did not meet are gone, or lie in an ignored folder.
        for (file, trusted) in known {
            if rules.is_misspelled(&file) {
                files.push(file);
                continue;
            }
            self.watch_folder_of(&file);
            if trusted.is_none() || stat(root, &file).ok().flatten().map(|now| stamp(&now)) != trusted {
                files.push(file);
            }
        }
        Ok(files)
    }

    /// Starts to follow a nested repository, if `path` is its `.git`.
    fn note_repository(&self, path: &str) {
        if let Some(folder) = path.strip_suffix("/.git")
            && self.watcher.watch_repository(folder, &self.jail.root().join(path))
        {
            self.watcher.ask_for_repository(folder);
        }
    }

    /// Records how each of `paths` differs from what is known of it.
    pub(crate) fn record(&self, paths: &BTreeSet<String>, pass: &Pass) -> Result<()> {
        let root = self.jail.dir()?;
        let mut present = Vec::new();
        let mut gone = Vec::new();
        let mut vanished = Vanished::default();
        let mut large = HashSet::new();
        let mut bytes = 0;
        let mut spellings = Spellings::default();
        for path in paths {
            if let Some(file) = stat(&root, path).ok().flatten().filter(|entry| !entry.is_dir())
                && !spellings.is_misspelled(self.jail.root(), path)
            {
                present.push(path.as_str());
                bytes += file.len();
                if file.len() > LARGE_FILE_BYTES && !pass.in_baseline {
                    large.insert(path.as_str());
                }
                continue;
            }
            gone.push(path.as_str());
            if let Some(known) = self.store.read(|db| db.known_file(self.id, path))? {
                vanished.add(path, known.state.version);
            }
        }
        if pass.follows_notices && is_much(paths.len(), bytes) {
            self.is_recording_much.store(true, Ordering::Relaxed);
        }
        // Files that are gone come last: by then, those that only moved are no longer known there.
        let are_small = |one: &&str, next: &&str| !large.contains(one) && !large.contains(next);
        for mut rest in present.chunk_by(are_small).chain([gone.as_slice()]) {
            while !rest.is_empty() && !self.watcher.is_closed() {
                let ahead = large.get(rest[0]).and_then(|path| self.digest_ahead(path));
                let lock = self.write_lock()?;
                lock.ahead.set(ahead);
                let mut batch = lock.next_batch(&mut rest);
                lock.drop_torn(&mut batch);
                if pass.follows_notices {
                    lock.drop_just_gone(&mut batch);
                }
                lock.drop_overtaken(&mut batch, pass);
                lock.commit_found(&lock.compare(&batch, pass, &mut vanished)?)?;
            }
        }
        Ok(())
    }

    /// A temporary file that is there while nobody holds the turn or the write lock was left by a crash.
    fn remove_leftover(&self, path: &str) {
        let Some(_turn) = self.turn.try_lock() else { return };
        let Ok(lock) = self.write_lock() else { return };
        if let Err(error) = lock.disk().remove(path, false)
            && error.kind() != ErrorKind::NotFound
        {
            tracing::warn!("could not remove {path}: {error}");
        }
    }
}
