//! What has happened to a file in the workspace since it was applied, and which of that was a taking back.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{Cause, Change, ChangeId, FileName, FileState, HeadAction, Version};
use sidebench_workspace::Workspace;

use crate::history::{is_typed, parks, version_of};

/// One state that the file has been in.
pub(super) struct Stage<T> {
    pub(super) value: T,
    /// An undo or git led to it. Otherwise someone edited the file.
    pub(super) is_taken_back: bool,
}

pub(super) struct Aftermath<'a> {
    main: &'a Workspace,
    /// The workspace's names for all the applied files.
    paths: Vec<String>,
    /// HEAD's versions of those. Git is asked once, if at all.
    committed: OnceCell<HashMap<String, Option<Version>>>,
}

impl<'a> Aftermath<'a> {
    pub(super) fn new(main: &'a Workspace, paths: Vec<String>) -> Self {
        Self { main, paths, committed: OnceCell::new() }
    }

    /// The states of the file that was called `name` at the change `since`, from that one on. Empty if it has not changed.
    pub(super) fn stages(&self, name: &str, since: ChangeId) -> Result<Vec<Stage<Option<FileState>>>> {
        let changes = changes_since(self.main, name, since)?;
        if changes.is_empty() {
            return Ok(vec![]);
        }
        let earlier = self.main.store().read(|db| db.file_history(self.main.id(), name, since.next()))?;
        let mut been: HashSet<Place> = earlier.iter().map(place_before).collect();
        let mut name = name;
        let mut stages = Vec::new();
        for change in changes.values() {
            let is_moved_away = change.from.as_deref() == Some(name);
            if change.path != name && !is_moved_away {
                continue;
            }
            if stages.is_empty() {
                let before = change.before.filter(|_| change.from.is_none() || is_moved_away);
                stages.push(Stage { value: before.map(FileState::portable), is_taken_back: false });
            }
            let is_taken_back = self.takes_back(change, &been);
            been.insert(place_before(change));
            // The work follows a file that someone moves, and not one that is moved back to where it was.
            if is_moved_away && !is_taken_back {
                name = &change.path;
            }
            let after = change.after.filter(|_| change.path == name);
            stages.push(Stage { value: after.map(FileState::portable), is_taken_back });
        }
        Ok(stages)
    }

    fn takes_back(&self, change: &Change, been: &HashSet<Place>) -> bool {
        let is_reset = change.git_steps.iter().any(|step| step.action == HeadAction::Reset);
        if change.credit.cause == Cause::Undo || parks(change) || is_reset {
            return true;
        }
        // `git checkout FILE` and `git clean` leave no trace, except that the file is as it has been, or as in HEAD.
        !is_typed(change) && (been.contains(&(&change.path, change.version)) || self.is_back_at_head(change))
    }

    fn is_back_at_head(&self, change: &Change) -> bool {
        let committed = self.committed.get_or_init(|| {
            let found =
                self.main.git().committed_content(&Vec::from_iter(self.paths.iter().map(String::as_str)));
            found
                .into_iter()
                .map(|(path, bytes)| (path.to_owned(), bytes.as_deref().map(Version::of)))
                .collect()
        });
        // An edit that was committed afterwards is HEAD's version too.
        change.from.is_none()
            && change.git_steps.is_empty()
            && committed.get(&change.path) == Some(&change.version)
            && !self.main.git().has_head_moved_since(change.at)
    }
}

/// A name, and the version that was there.
type Place<'a> = (&'a String, Option<Version>);

fn place_before(change: &Change) -> Place<'_> {
    (change.from.as_ref().unwrap_or(&change.path), version_of(change.before))
}

/// Whether one aspect of the work, such as a hunk, counts as applied in the last stage.
///
/// It does while it is as it `arrived`, as it was settled, or as someone has edited it from there.
pub(super) fn stays_applied<T: PartialEq>(arrived: &T, stages: &[Stage<T>]) -> bool {
    let mut accepted = vec![arrived];
    let mut is_applied = true;
    for stage in stages {
        if is_applied && !stage.is_taken_back && !accepted.contains(&&stage.value) {
            accepted.push(&stage.value);
        }
        is_applied = accepted.contains(&&stage.value);
    }
    is_applied
}

/// The changes at `name`, and at every name that a file has been moved to from there.
fn changes_since(main: &Workspace, name: &str, since: ChangeId) -> Result<BTreeMap<ChangeId, Change>> {
    main.store().read(|db| {
        let linked = db.names_linked_by_moves(main.id(), &[name.to_owned()])?;
        let names = Vec::from_iter(linked.into_iter().map(|path| FileName { path, ids: ChangeId::ALL }));
        let changes = db.changes_under(main.id(), &names, since, u32::MAX)?;
        Ok(changes.into_iter().map(|change| (change.id, change)).collect())
    })
}
