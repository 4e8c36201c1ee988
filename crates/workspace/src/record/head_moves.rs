//! Finds the changes that moves of HEAD brought, and the ones that a stash made. Git writes files before it moves HEAD,
//! so they have been recorded by then as the work of whoever ran it.

use std::collections::{BTreeSet, HashMap, HashSet};

use sidebench_attribution::Evidence;
use sidebench_error::Result;
use sidebench_store::{Change, ChangeId, Db, HeadAction, HeadMark, JournalUpdated, NewHeadMove};

use super::Recorder;
use super::brought::{Brought, FileMoves};
use crate::git::{Chains, GitNews, GitRoot, Link, TreeContent};
use crate::secrets::is_secret;

/// How many of a file's newest changes a move or a stash is looked for in.
const CHANGES_SEARCHED: u32 = 16;
/// Bounds the blobs that are in memory at once.
const FILES_AT_ONCE: usize = 128;

/// The stored ids of the moves in [`Chains::moves`]. A move is stored when it is first found to have brought something.
struct MoveIds<'a> {
    moves: &'a [NewHeadMove],
    ids: HashMap<usize, i64>,
}

impl MoveIds<'_> {
    fn get(&mut self, db: &Db, recorder: &Recorder, index: usize) -> Result<i64> {
        if !self.ids.contains_key(&index) {
            self.ids.insert(index, db.add_head_move(recorder.id, &self.moves[index])?);
        }
        Ok(self.ids[&index])
    }
}

impl Recorder {
    /// To be read before files are recorded, so that all which those moves wrote is on disk by then.
    pub(super) fn read_reflogs(&self, folders: &BTreeSet<String>) -> Result<Vec<(GitRoot<'_>, GitNews)>> {
        let mut all = Vec::new();
        for folder in folders {
            let git = self.git.git_root(folder);
            if !folder.is_empty() {
                let Some(git_dir) = git.own_git_dir() else { continue };
                self.watcher.watch_repository(folder, &git_dir);
                // A clone sets HEAD first, then writes the files, and the index last.
                if !git_dir.join("index").exists() {
                    continue;
                }
            }
            let news = git.git_news(self.store.read(|db| db.git_position(self.id, folder))?);
            all.extend(news.map(|news| (git, news)));
        }
        Ok(all)
    }

    pub(super) fn account_for_git(&self, all: Vec<(GitRoot, GitNews)>) -> Result<()> {
        if all.is_empty() {
            return Ok(());
        }
        self.watcher.flush();
        let unrecorded = self.watcher.unrecorded();
        for (git, news) in all {
            self.account_for(&git, news, &unrecorded)?;
        }
        Ok(())
    }

    fn account_for(&self, git: &GitRoot, news: GitNews, unrecorded: &HashSet<String>) -> Result<()> {
        let GitNews { earlier, mut now, transitions, is_rebasing } = news;
        // A workspace that is new has no changes to account for.
        let has_changes = !self.store.read(|db| db.changes(self.id, &Default::default(), 1))?.is_empty();
        let chains = if has_changes { git.chains(&transitions) } else { Chains::default() };
        if chains.links.keys().any(|path| unrecorded.contains(path)) {
            // What a move wrote there may have been missed. Recording the file has this tried again.
            self.watcher.ask_for_repository(&git.folder);
            return Ok(());
        }
        if let Some(stash) = now.stash.as_ref().filter(|_| now != earlier && has_changes) {
            self.find_stashed(git, stash, now.stash != earlier.stash)?;
        }
        let mut ids = MoveIds { moves: &chains.moves, ids: HashMap::new() };
        if chains.moves.first().is_some_and(|first| first.summary == "rebase") {
            ids.ids.extend(earlier.rebase.map(|id| (0, id)));
        }
        let files: Vec<(&String, &Vec<Link>)> = chains.links.iter().collect();
        let mut any_brought = false;
        for files in files.chunks(FILES_AT_ONCE) {
            any_brought |= self.find_brought(git, &chains, files, &mut ids)?;
        }
        let last_rebase = chains.moves.iter().rposition(|it| it.action == HeadAction::Rebase);
        now.rebase =
            last_rebase.map_or(earlier.rebase, |index| ids.ids.get(&index).copied()).filter(|_| is_rebasing);
        if now == earlier {
            return Ok(());
        }
        self.store.write(|db| {
            for id in ids.ids.values() {
                db.gather_head_move(self.id, *id)?;
            }
            if chains.is_incomplete {
                for change in db.newest_changes(self.id, u32::MAX)? {
                    db.set_head_mark(change.id, HeadMark::Other)?;
                }
            }
            if any_brought {
                db.emit(
                    Some(self.id),
                    None,
                    &JournalUpdated { root: self.root(), paths: None, run_id: None },
                )?;
            }
            db.set_git_position(self.id, &git.folder, &now)
        })
    }

    fn recent_changes(&self, path: &str) -> Result<Vec<Change>> {
        self.store.read(|db| db.changes_at(self.id, path, ChangeId::ALL, CHANGES_SEARCHED))
    }

    /// Says whether a move brought any.
    fn find_brought(
        &self,
        git: &GitRoot,
        chains: &Chains,
        files: &[(&String, &Vec<Link>)],
        ids: &mut MoveIds,
    ) -> Result<bool> {
        let mut moved = Vec::new();
        let mut marks = Vec::new();
        for &(path, links) in files {
            let changes = self.recent_changes(path)?;
            let Some(newest) = changes.first() else { continue };
            if links.iter().all(|link| link.by.is_none()) && !newest.credit.cause.is_found() {
                marks.push((newest.id, HeadMark::Commit));
            } else {
                moved.push((path.as_str(), links, changes));
            }
        }
        let paths: Vec<&str> = moved.iter().map(|(path, ..)| *path).collect();
        let mut opaque = if paths.is_empty() { Default::default() } else { git.filtered_paths(&paths) };
        for (path, _, changes) in &moved {
            let is_unstored =
                is_secret(path) || changes[0].summary.omitted == Some(sidebench_store::Omitted::TooLarge);
            opaque.extend(is_unstored.then(|| (*path).to_owned()));
        }
        let links =
            moved.iter().filter(|(path, ..)| !opaque.contains(*path)).flat_map(|(_, links, _)| *links);
        let earlier_names = moved.iter().flat_map(|(.., changes)| changes).filter_map(|it| it.from.as_ref());
        let links = links.chain(earlier_names.filter_map(|from| chains.links.get(from)?.first()));
        let blobs =
            git.read_blobs(links.flat_map(|link| [&link.from, &link.to]).flat_map(TreeContent::blob_ids));

        let mut all: Vec<Brought> = Vec::new();
        for (path, links, changes) in &moved {
            let left = self.store.read(|db| db.last_move_from(self.id, path, ChangeId::MAX))?;
            let left_at = left.map_or(ChangeId::ZERO, |(moved, _)| moved);
            let file = FileMoves { store: &self.store, blobs: &blobs, links, chains, left_at };
            if links.iter().any(|link| link.by.is_some()) {
                let found =
                    if opaque.contains(*path) { file.whole(&changes[0]) } else { file.split(changes)? };
                marks.push((found.last().map_or(changes[0].id, |last| last.change.id), HeadMark::Other));
                all.extend(found);
            }
            marks.extend(file.committed(changes).map(|change| (change.id, HeadMark::Commit)));
        }
        if marks.is_empty() {
            return Ok(false);
        }
        self.store.write(|db| {
            for Brought { change, steps, by, blobs } in &all {
                for blob in blobs {
                    db.put_blob(blob)?;
                }
                db.set_git_steps(change, steps, ids.get(db, self, *by)?)?;
                if matches!(steps[..], [only] if only.before == change.before && only.after == change.after) {
                    db.add_evidence(change, true, &Evidence::HeadMove)?;
                }
                db.set_head_mark(change.id, HeadMark::Other)?;
            }
            for (id, mark) in &marks {
                db.set_head_mark(*id, *mark)?;
            }
            Ok(())
        })?;
        Ok(!all.is_empty())
    }

    /// Marks the changes that took the stash's content out of the files.
    fn find_stashed(&self, git: &GitRoot, stash: &str, is_new: bool) -> Result<()> {
        let mut files = git.blobs_differing(Some(&format!("{stash}^")), stash).unwrap_or_default();
        // The third parent holds the untracked files, if there are any.
        files.extend(git.blobs_differing(None, &format!("{stash}^3")).unwrap_or_default());
        let mut stashing = BTreeSet::new();
        for files in Vec::from_iter(files).chunks(FILES_AT_ONCE) {
            let mut candidates = Vec::new();
            for (path, sides) in files {
                let mut changes = self.recent_changes(path)?;
                changes.truncate(
                    changes.iter().position(|change| change.stash.is_some()).unwrap_or(changes.len()),
                );
                changes.retain(|change| change.credit.cause.is_found() && !change.credit.is_from_commit());
                candidates
                    .extend((!changes.is_empty()).then(|| (sides.clone().map(TreeContent::Blob), changes)));
            }
            let blobs = git
                .read_blobs(candidates.iter().flat_map(|(sides, _)| sides).flat_map(TreeContent::blob_ids));
            for ([base, stashed], changes) in &candidates {
                // With --keep-index, or with a switch right after it, the file is left as something else than its base.
                let took_it = |(at, change): &(usize, &Change)| {
                    blobs.is_checked_out_as(stashed, change.before.filter(|_| change.from.is_none()))
                        && (is_new && *at == 0 || blobs.is_checked_out_as(base, change.after))
                };
                stashing.extend(changes.iter().enumerate().find(took_it).map(|(_, change)| change.id));
            }
        }
        if stashing.is_empty() {
            return Ok(());
        }
        self.store.write(|db| {
            for id in &stashing {
                db.set_stash(*id, stash)?;
            }
            Ok(())
        })
    }
}
