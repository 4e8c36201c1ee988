//! Tells when a file that came and one that went are one file that moved, perhaps with an edit.

use std::collections::HashMap;

use sidebench_error::{IoContext, Result};
use sidebench_store::{Change, ChangeId, ChangeKind, Credit, InvocationId, Omitted, Version};
use sidebench_text::{decode, likeness};

use super::write_lock::Found;
use super::{Rows, Side, WriteLock};
use crate::disk::{Snapshot, stat};
use crate::jail::split;
use crate::secrets::is_secret;

/// As for git's renames, half of the text has to be the same.
const LEAST_LIKENESS: f64 = 0.5;
/// Past this many candidates, only those of the same name are compared by their text.
const MOST_COMPARED: usize = 32;
/// How many of an invocation's newest changes, or of a file's, are searched.
const CHANGES_SEARCHED: u32 = 256;
/// How many of the newest changes are searched for an invocation's deletions.
const DELETIONS_SEARCHED: i64 = 20_000;

/// Known files that have vanished.
#[derive(Default)]
pub(crate) struct Vanished {
    by_version: HashMap<Version, Vec<String>>,
    by_name: HashMap<String, Vec<String>>,
    /// The texts of those that have been compared. `None` if a text is not stored, or the file has been matched with
    /// another.
    texts: HashMap<String, Option<String>>,
    /// For each invocation that was asked about, the files whose deletion by it is recorded already, by name.
    deleted: HashMap<InvocationId, HashMap<String, Vec<String>>>,
}

impl Vanished {
    pub(super) fn add(&mut self, path: &str, version: Version) {
        self.by_version.entry(version).or_default().push(path.into());
        self.by_name.entry(split(path).1.into()).or_default().push(path.into());
    }
}

impl WriteLock<'_> {
    /// Leaves out the files that went after their notices were taken. If one was moved, the next notices have both names.
    pub(super) fn drop_just_gone(&self, files: &mut Vec<Found>) {
        let watcher = &self.recorder.watcher;
        if files.iter().any(|(_, file)| file.is_none()) {
            watcher.flush();
            files.retain(|(path, file)| file.is_some() || !watcher.has_come_or_gone(path));
        }
    }

    /// Records a file at a new name as a move, if it is one.
    pub(super) fn record_as_moved_here(
        &self,
        rows: &mut Rows,
        path: &str,
        file: &Snapshot,
        credit: &Credit,
        vanished: &mut Vanished,
    ) -> Result<bool> {
        let store = &self.recorder.store;
        let id = self.recorder.id;
        let (own, last_move) = store.read(|db| {
            let names = db.file_names(id, path, ChangeId::MAX)?;
            let own = db.changes_under(id, &names, ChangeId::ZERO, CHANGES_SEARCHED)?;
            Ok((own, db.last_move_from(id, path, ChangeId::MAX)?))
        })?;
        let has_had_it = |changes: &[Change]| {
            let mut states = changes.iter().flat_map(|change| [change.before, change.after]).flatten();
            file.metadata.len() > 0 && states.any(|state| state.version == file.state.version)
        };
        // A file that was deleted here and comes back goes on with its own history.
        // One that is in a stash keeps its name too, since a move onto that would end its history.
        if has_had_it(&own) || own.first().is_some_and(|last| last.after.is_none() && last.stash.is_some()) {
            return Ok(false);
        }
        let mut from = self.with_same_bytes(path, file, vanished)?;
        if from.is_none()
            && let Some((moved, to)) = last_move
        {
            // So does a file that left this name and is gone from where it went, as on a switch to another branch and
            // back.
            let (last_name, displaced) = store.read(|db| db.whereabouts_since(id, &to, moved))?;
            let history = store.read(|db| db.file_history(id, &last_name, ChangeId::MAX))?;
            let is_back = displaced.is_none() && has_had_it(&history) && self.is_gone(&last_name)?;
            from = is_back.then_some(last_name);
        }
        if from.is_none() {
            from = self.most_alike(path, file, vanished)?;
        }
        if from.is_none() {
            from = self.deleted_before(path, file, credit, vanished)?;
        }
        let Some(from) = from.filter(|from| !rows.has_moved(from)) else { return Ok(false) };
        vanished.texts.insert(from.clone(), None);
        match self.known(&from)? {
            Some(known) if known.state.version == file.state.version => {
                rows.moved(&from, path, known.state, file.to_known(known.git_object), credit);
            }
            known => {
                let bytes =
                    known.as_ref().map(|known| self.recorder.content_of(known)).transpose()?.flatten();
                if let Some(bytes) = &bytes {
                    rows.keep(&from, bytes)?;
                }
                let content = bytes.as_deref().ok_or(Omitted::Unavailable);
                let before = known.map_or(Side::Absent, |known| Side::Present(known.state, content));
                rows.moved_with_edit(&from, path, before, file, credit, &self.settings)?;
            }
        }
        Ok(true)
    }

    /// Records a deletion as a move, if the same invocation has written the file under another name before.
    pub(super) fn record_as_moved_away(
        &self,
        rows: &mut Rows,
        path: &str,
        before: Side,
        credit: &Credit,
    ) -> Result<bool> {
        let author = &credit.author;
        let store = &self.recorder.store;
        let text = before.bytes().ok().and_then(|bytes| decode(bytes).ok());
        let (Some((text, _)), Some(invocation_id)) = (text, &author.invocation_id) else { return Ok(false) };
        let created = store.read(|db| {
            db.paths_changed(
                self.recorder.id,
                invocation_id,
                ChangeKind::Created,
                db.newest_change_id()?.minus(CHANGES_SEARCHED.into()),
            )
        })?;
        let is_few = created.len() <= MOST_COMPARED;
        let mut best: Option<(f64, &String, Snapshot)> = None;
        for to in created.iter().filter(|to| *to != path && (is_few || split(to).1 == split(path).1)) {
            let history = store.read(|db| db.file_history(self.recorder.id, to, ChangeId::MAX))?;
            let is_all_its_own =
                history.iter().all(|change| change.credit.author == *author && change.from.is_none());
            let file = self
                .snapshot(to)
                .ok()
                .flatten()
                .filter(|_| is_all_its_own && !rows.paths().any(|it| it == to));
            // What is not recorded yet may be someone else's.
            let Some(file) =
                file.filter(|file| history.last().is_some_and(|last| last.after == Some(file.state)))
            else {
                continue;
            };
            let score = text_of(to, &file).map_or(0.0, |written| likeness(&text, &written));
            if history[0].kind == ChangeKind::Created
                && score >= best.as_ref().map_or(LEAST_LIKENESS, |best| best.0)
            {
                best = Some((score, to, file));
            }
        }
        let Some((_, to, file)) = best else { return Ok(false) };
        rows.moved_with_edit(path, to, before, &file, credit, &self.settings)?;
        Ok(true)
    }

    fn with_same_bytes(
        &self,
        path: &str,
        file: &Snapshot,
        vanished: &mut Vanished,
    ) -> Result<Option<String>> {
        let Some(candidates) = vanished.by_version.get_mut(&file.state.version) else { return Ok(None) };
        let same_name = candidates.iter().position(|from| split(from).1 == split(path).1);
        // Empty files are all alike, so their bytes alone prove nothing.
        let any = (file.metadata.len() > 0 && !candidates.is_empty()).then_some(0);
        let Some(from) = same_name.or(any).map(|at| candidates.remove(at)) else { return Ok(None) };
        let is_as_known = self.known(&from)?.is_some_and(|known| known.state.version == file.state.version);
        Ok((is_as_known && self.is_gone(&from)?).then_some(from))
    }

    fn most_alike(&self, path: &str, file: &Snapshot, vanished: &mut Vanished) -> Result<Option<String>> {
        let candidates: Vec<String> = if vanished.by_name.len() <= MOST_COMPARED {
            vanished.by_name.values().flatten().take(MOST_COMPARED).cloned().collect()
        } else {
            vanished.by_name.get(split(path).1).into_iter().flatten().take(MOST_COMPARED).cloned().collect()
        };
        let Some(text) = text_of(path, file).filter(|_| !candidates.is_empty()) else { return Ok(None) };
        let mut best: Option<(f64, String)> = None;
        for from in candidates {
            if !vanished.texts.contains_key(&from) {
                if vanished.texts.len() > 2 * MOST_COMPARED {
                    vanished.texts.clear();
                }
                let bytes =
                    self.known(&from)?.map(|known| self.recorder.content_of(&known)).transpose()?.flatten();
                let text = bytes.and_then(|bytes| Some(decode(&bytes).ok()?.0.into_owned()));
                vanished.texts.insert(from.clone(), text);
            }
            let score = vanished.texts[&from].as_ref().map_or(0.0, |earlier| likeness(earlier, &text));
            let is_better = best.as_ref().is_none_or(|(most, name)| (score, name) > (*most, &from));
            if score >= LEAST_LIKENESS && is_better && self.is_gone(&from)? {
                best = Some((score, from));
            }
        }
        Ok(best.map(|(_, from)| from))
    }

    /// Finds the file among the invocation's recorded deletions. Git deletes all the files of a folder that it renames
    /// before it writes the first.
    fn deleted_before(
        &self,
        path: &str,
        file: &Snapshot,
        credit: &Credit,
        vanished: &mut Vanished,
    ) -> Result<Option<String>> {
        let Some(invocation_id) = &credit.author.invocation_id else { return Ok(None) };
        let store = &self.recorder.store;
        let id = self.recorder.id;
        if !vanished.deleted.contains_key(invocation_id) {
            let by_name = vanished.deleted.entry(invocation_id.clone()).or_default();
            let deleted = store.read(|db| {
                db.paths_changed(
                    id,
                    invocation_id,
                    ChangeKind::Deleted,
                    db.newest_change_id()?.minus(DELETIONS_SEARCHED),
                )
            })?;
            for from in deleted {
                by_name.entry(split(&from).1.into()).or_default().push(from);
            }
        }
        let Some(candidates) = vanished.deleted[invocation_id].get(split(path).1) else { return Ok(None) };
        let Some(text) = text_of(path, file) else { return Ok(None) };
        let mut best: Option<(f64, &String)> = None;
        for from in candidates.iter().filter(|from| *from != path).take(MOST_COMPARED) {
            let Some(last) = store.read(|db| db.changes_at(id, from, ChangeId::ALL, 1))?.pop() else {
                continue;
            };
            let Some(before) = last.before.filter(|_| last.kind == ChangeKind::Deleted) else { continue };
            let bytes = store.read(|db| db.blob(before.version))?.unwrap_or_default();
            let score = decode(&bytes).map_or(0.0, |(earlier, _)| likeness(&earlier, &text));
            if score >= best.map_or(LEAST_LIKENESS, |best| best.0)
                && store
                    .read(|db| db.last_move_from(id, from, ChangeId::MAX))?
                    .is_none_or(|(moved, _)| moved < last.id)
                && self.is_gone(from)?
            {
                best = Some((score, from));
            }
        }
        Ok(best.map(|(_, from)| from.clone()))
    }

    fn is_gone(&self, path: &str) -> Result<bool> {
        Ok(stat(&self.root, path).about(path)?.is_none_or(|metadata| metadata.is_dir())
            || self.is_misspelled(path))
    }
}

fn text_of(path: &str, file: &Snapshot) -> Option<String> {
    let bytes = file.bytes.as_ref().filter(|_| !file.state.is_symlink() && !is_secret(path))?;
    Some(decode(bytes).ok()?.0.into_owned())
}
