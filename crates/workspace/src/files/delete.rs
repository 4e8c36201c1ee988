//! Deleting files and folders, in a way that an undo can take back.

use std::collections::BTreeSet;
use std::io::ErrorKind;

use cap_std::fs::Dir;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_attribution::Evidence;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{Cause, KeptState, PathList};

use super::Files;
use crate::Writer;
use crate::disk::{Identity, Visit, stat, walk};
use crate::jail::{Resolved, is_in_vcs_dir, vcs_dir_refused};
use crate::keep::{Candidate, Lane, Need};
use crate::record::Extent;
use crate::secrets::is_secret;
use crate::tabs::Buffer;

const MOST_LISTED: usize = 100;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteRequest {
    /// A symlink is deleted itself, not its target.
    pub path: String,
    /// Needed for a folder that is not empty.
    #[serde(default)]
    pub recursive: bool,
    /// Only say what could not be brought back, and delete nothing.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Deleted {
    pub path: String,
    pub deleted: bool,
    /// The paths of the tabs that were closed.
    pub buffers_closed: Vec<String>,
    pub buffers: Vec<Buffer>,
    /// The first 100 of the files and folders that an undo cannot bring back.
    pub not_kept: Vec<NotKept>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct NotKept {
    pub path: String,
    /// Null for what a build makes again.
    pub state: Option<KeptState>,
}

/// What a deletion takes away.
#[derive(Default)]
struct Doomed {
    /// The files that the recorder follows.
    watched: BTreeSet<String>,
    /// What needs a spare, in either lane.
    to_keep: Vec<Candidate>,
    not_kept: Vec<NotKept>,
}

impl Files {
    pub fn delete(&self, writer: &Writer, request: &DeleteRequest) -> Result<Deleted> {
        let path = self.resolve_entry(&request.path)?;
        self.recorder.catch_up(Extent::Reported);
        let _turn = self.recorder.turn.lock();
        let lock = self.recorder.write_lock()?;
        let Doomed { watched, to_keep, not_kept } = self.doomed(&lock.root, &path, request.recursive)?;
        if request.dry_run {
            let buffers = self.store.read(|db| self.tabs.buffers_in(db))?;
            return Ok(Deleted {
                path: path.shown,
                deleted: false,
                buffers_closed: vec![],
                buffers,
                not_kept,
            });
        }
        lock.preserve_paths(&Vec::from_iter(watched.iter().map(String::as_str)))?;
        // A removal cannot be taken back, so a journal that has no room for it must say so first.
        self.store.check_writable()?;
        lock.protect(&writer.author, &to_keep, Need::Removal)?;
        let removed = lock.disk().remove(&path.entry, request.recursive);
        // Even a removal that failed half way is recorded as far as it got.
        let pass = self.recorder.own_pass(Cause::Delete, Some(Evidence::Token(writer.author.clone())));
        let recorded = self
            .recorder
            .record(&watched, &pass)
            .and_then(|()| lock.record_spares_at(to_keep.iter().map(|it| it.path.as_str()), &pass));
        recorded.map_err(|error| Error {
            message: format!("{} was deleted, but that is not recorded yet: {error}", path.shown),
            ..error
        })?;
        removed.map_err(|error| match error.kind() {
            ErrorKind::DirectoryNotEmpty => not_empty(&path.shown),
            _ => Error::io(&path.shown, &error),
        })?;
        self.store.write(|db| {
            db.forget_views(self.id, &path.entry, &writer.viewer.name())?;
            let mut buffers_closed = Vec::new();
            let mut collapsed = 0;
            for form in BTreeSet::from([&path.shown, &path.entry]) {
                buffers_closed.extend(db.unlist_beneath(self.id, PathList::Tabs, form)?);
                collapsed += db.unlist_beneath(self.id, PathList::ExpandedFolders, form)?.len();
            }
            if buffers_closed.len() + collapsed > 0 {
                self.tabs.announce(db, Some(&writer.author), None, None)?;
            }
            Ok(Deleted {
                path: path.shown.clone(),
                deleted: true,
                buffers_closed,
                buffers: self.tabs.buffers_in(db)?,
                not_kept,
            })
        })
    }

    fn doomed(&self, root: &Dir, path: &Resolved, recursive: bool) -> Result<Doomed> {
        let metadata =
            stat(root, &path.entry).about(&path.shown)?.ok_or_else(|| self.not_found(&path.shown))?;
        let mut doomed = Doomed::default();
        if !metadata.is_dir() {
            // The deletion is refused if the file cannot be read, and so could not be brought back.
            let file = self.recorder.snapshot(root, &path.entry)?;
            // A file that is named is followed from here on, even if it is ignored.
            doomed.watched.insert(path.entry.clone());
            if file.is_some_and(|file| file.bytes.is_none() || is_secret(&path.entry)) {
                doomed.to_keep.push(Candidate {
                    path: path.entry.clone(),
                    lane: Lane::Watched,
                    identity: Identity::of(&metadata),
                });
            }
        } else if !recursive && root.read_dir(&path.entry).about(&path.shown)?.next().is_some() {
            return Err(not_empty(&path.shown));
        } else {
            self.add_folder(root, &path.entry, &mut doomed)?;
        }
        // The smallest come first, so that the budget covers as many as it can.
        doomed.to_keep.sort_by_key(|candidate| candidate.identity.size);
        let can_link = self.recorder.keeper.can_link(root);
        let mut total = 0;
        for Candidate { path, identity, .. } in doomed.to_keep.iter().filter(|it| !it.identity.is_folder()) {
            total += identity.size;
            if let Some(state) = self.recorder.keeper.refusal(total, can_link) {
                doomed.not_kept.insert(0, NotKept { path: path.clone(), state: Some(state) });
                doomed.not_kept.truncate(MOST_LISTED);
            }
        }
        doomed.not_kept.truncate(MOST_LISTED);
        Ok(doomed)
    }

    fn add_folder(&self, root: &Dir, folder: &str, doomed: &mut Doomed) -> Result<()> {
        let mut selector = self.recorder.selector();
        doomed.to_keep = selector.candidates(root, folder)?;
        doomed.watched.extend(
            self.store.read(|db| db.known_stamps(self.id, folder))?.into_iter().map(|(file, _)| file),
        );
        let kept: BTreeSet<&str> = doomed.to_keep.iter().map(|candidate| candidate.path.as_str()).collect();
        let mut vcs_dir = None;
        let failures = walk(root, folder, |visit| {
            let (Visit::Folder(found) | Visit::File(found, _)) = visit;
            let is_lost = match visit {
                _ if is_in_vcs_dir(found) => {
                    vcs_dir = Some(found.to_owned());
                    false
                }
                Visit::Folder(_) => selector.skips_folder(found),
                Visit::File(..) if selector.rules.ignores(found, false) => {
                    !kept.contains(found) && !doomed.watched.contains(found)
                }
                Visit::File(..) => {
                    doomed.watched.insert(found.to_owned());
                    false
                }
            };
            let is_listed = |lost: &NotKept| std::path::Path::new(found).starts_with(&lost.path);
            if is_lost && doomed.not_kept.len() < MOST_LISTED && !doomed.not_kept.iter().any(is_listed) {
                doomed.not_kept.push(NotKept { path: found.into(), state: None });
            }
            vcs_dir.is_none()
        });
        if let Some((_, error)) = failures.into_iter().next() {
            return Err(error);
        }
        vcs_dir.map_or(Ok(()), |found| Err(vcs_dir_refused(&found)))
    }
}

fn not_empty(path: &str) -> Error {
    Error::new(
        Code::NotEmpty,
        format!("{path} is not empty"),
        "Set recursive: true to delete all that it holds.",
    )
    .for_people("Delete it with all that it holds, or empty it first.")
}
