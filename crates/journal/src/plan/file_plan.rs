//! What one file is and should become, and the steps between the two.

use sidebench_error::Result;
use sidebench_store::{ChangeId, FileState, Kept, Settings, Step, Version};
use sidebench_text::{AtomId, Labels, decode, unified_diff};
use sidebench_workspace::files::{Batch, PathState};
use sidebench_workspace::{DATABASE_HEADER, Workspace, is_secret};

use super::{KeptReason, Outcome, UndoneFile};
use crate::earlier::Earlier;

/// What one file is, and what it should become. At first the two are the same.
#[derive(Default)]
pub(crate) struct FilePlan {
    pub(crate) path: String,
    /// Something else has the file's name.
    pub(crate) is_blocked: bool,
    pub(crate) now: Option<FileState>,
    /// Only until the plan is shelved.
    pub(crate) bytes: Option<Vec<u8>>,
    /// The file is within `max_file_bytes`, and so was read.
    has_bytes: bool,
    read_only: bool,

    pub(crate) target: Option<FileState>,
    /// Only until the plan is shelved.
    new_bytes: Option<Vec<u8>>,
    /// From `bytes` to `new_bytes`. It is set when the plan is shelved, as is `has_database_header`.
    patch: String,
    has_database_header: bool,
    /// The kept file that has the target's content, in place of `new_bytes`.
    kept_name: Option<String>,
    /// The absolute path of a worktree's file that has it.
    source: Option<String>,
    /// That kept file is a secret's, and may be written to no path that is not.
    pub(crate) holds_a_secret: bool,
    /// What is known of the bytes that are to come back, for the report.
    pub(crate) kept: Option<Kept>,
    /// The recorder does not follow the file.
    pub(crate) is_unwatched: bool,
    pub(crate) destination: Option<String>,
    pub(crate) reverts: Vec<Vec<AtomId>>,
    pub(crate) repairs: Option<ChangeId>,
    /// Some of what was asked is taken back, or already was.
    pub(crate) any_taken: bool,
    reasons: Vec<KeptReason>,
    pub(crate) elsewhere: Option<String>,
    /// The oldest of the changes that are taken back.
    pub(crate) first_change: ChangeId,
    /// The versions that those changes left, which git's index is not to keep. `None` is a deletion.
    pub(crate) stageable: Vec<Option<Version>>,
    pub(super) unstaged: bool,
}

impl FilePlan {
    pub(crate) fn new(looked: PathState, path: String) -> Self {
        match looked {
            PathState::Nothing => Self { path, ..Self::default() },
            PathState::Obstacle => Self { path, is_blocked: true, ..Self::default() },
            PathState::File { state, bytes, read_only } => {
                let has_bytes = bytes.is_some();
                Self {
                    path,
                    now: Some(state),
                    target: Some(state),
                    bytes,
                    has_bytes,
                    read_only,
                    ..Self::default()
                }
            }
        }
    }

    /// The plan for a deleted file whose name is now taken. It can come back only if that file, or all in that folder,
    /// goes.
    pub(crate) fn displaced(path: String, is_unwatched: bool) -> Self {
        Self { is_unwatched, ..Self::new(PathState::Nothing, path) }
    }

    /// Starts from the file as it is. `unwatched` is set if its last change was to an unwatched file, and says whether
    /// that was a folder.
    pub(crate) fn look(
        workspace: &Workspace,
        batch: &Batch,
        path: String,
        unwatched: Option<bool>,
    ) -> Result<Self> {
        let is_known =
            || workspace.store().read(|db| db.known_file(workspace.id(), &path)).map(|it| it.is_some());
        Ok(match unwatched {
            Some(is_folder) if !is_known()? => {
                Self { is_unwatched: true, ..Self::new(batch.peek_unwatched(&path, is_folder), path) }
            }
            _ if batch.is_vacated(&path, |_| true) => Self::displaced(path, false),
            // Reading the file under the lock records a write that the watcher has not reported.
            _ => Self::new(batch.preserve(&path)?, path),
        })
    }

    pub(crate) fn bring_back(&mut self, earlier: Earlier, state: FileState) {
        match earlier {
            // An ignored file that has a stored version was once followed, and is followed again.
            Earlier::Stored(bytes) => {
                self.is_unwatched = false;
                self.write(bytes, state.mode);
            }
            Earlier::Kept(name) => (self.target, self.kept_name) = (Some(state), Some(name)),
            Earlier::EmptyFolder => self.target = Some(state),
        }
    }

    /// Whether the journal holds no copy of the file as it is, or as it is to become.
    pub(crate) fn is_whole_file(&self) -> bool {
        self.kept_name.is_some() || self.now.is_some() && (!self.has_bytes || is_secret(&self.path))
    }

    /// Why the file as it is now could not be kept, so that replacing it could not be undone.
    pub(crate) fn obstacle_to_keeping(&self, workspace: &Workspace) -> Option<Kept> {
        let needs_keeping =
            self.now.is_some_and(|now| !now.is_folder()) && (!self.has_bytes || is_secret(&self.path));
        needs_keeping.then(|| workspace.files().obstacle_to_keeping(&self.path))?
    }

    pub(crate) fn is_repository(&self) -> bool {
        self.path.rsplit('/').next() == Some(".git")
    }

    pub(crate) fn is_database(&self, workspace: &Workspace) -> bool {
        self.has_database_header
            || self.is_whole_file() && workspace.files().is_database(&self.path, self.kept_name.as_deref())
    }

    pub(crate) fn reasons(&self) -> &[KeptReason] {
        &self.reasons
    }

    /// A kept file takes the place of what is there, and so writes into nothing.
    pub(super) fn needs_a_write_that_its_mode_forbids(&self) -> bool {
        let rewrites =
            |(now, target): (FileState, FileState)| now.version != target.version && now.mode == target.mode;
        self.read_only && self.kept_name.is_none() && self.now.zip(self.target).is_some_and(rewrites)
    }

    pub(crate) fn write(&mut self, bytes: Vec<u8>, mode: u32) {
        self.target = Some(FileState { version: Version::of(&bytes), mode });
        self.new_bytes = Some(bytes);
    }

    pub(crate) fn copy(&mut self, source: String, state: FileState) {
        (self.target, self.source) = (Some(state), Some(source));
    }

    /// For a write that has been checked against the file's mode already.
    pub(crate) fn ignore_read_only(&mut self) {
        self.read_only = false;
    }

    pub(crate) fn remove(&mut self) {
        self.target = None;
    }

    pub(crate) fn hold_back(&mut self, reason: KeptReason) {
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }

    pub(crate) fn leave_elsewhere(&mut self, place: String) {
        self.elsewhere.get_or_insert(place);
        self.hold_back(KeptReason::Elsewhere);
    }

    /// Whether some of what was asked stays because of what others have done since.
    pub(crate) fn is_overruled(&self) -> bool {
        self.reasons.iter().any(|reason| {
            matches!(reason, KeptReason::ChangedSince | KeptReason::Elsewhere | KeptReason::InUse)
        })
    }

    pub(crate) fn changes_the_file(&self) -> bool {
        self.target != self.now || self.destination.is_some()
    }

    /// Ends the planning of the file's content, and lets go of its bytes. Every plan is shelved before it is ordered.
    pub(crate) fn shelved(mut self, batch: &Batch, settings: &Settings) -> Result<Self> {
        let is_database = |bytes: &Vec<u8>| bytes.starts_with(DATABASE_HEADER);
        self.has_database_header = self.bytes.iter().chain(&self.new_bytes).any(is_database);
        self.patch = self.make_patch(settings).unwrap_or_default();
        self.shelved_without_patch(batch)
    }

    pub(crate) fn shelved_without_patch(mut self, batch: &Batch) -> Result<Self> {
        self.bytes = None;
        if let Some((bytes, target)) = self.new_bytes.take().zip(self.target) {
            batch.shelf().put(target.version, &bytes)?;
        }
        Ok(self)
    }

    fn make_patch(&self, settings: &Settings) -> Option<String> {
        let is_removed = self.now.is_some() && self.target.is_none();
        if !is_removed && self.new_bytes.is_none() || self.is_whole_file() {
            return None;
        }
        let (before, _) = decode(self.bytes.as_deref().unwrap_or_default()).ok()?;
        let (after, _) = decode(self.new_bytes.as_deref().unwrap_or_default()).ok()?;
        let labels =
            Labels { before: self.now.map(|_| &*self.path), after: self.target.map(|_| &*self.path) };
        (before.len().max(after.len()) <= settings.max_diff_bytes)
            .then(|| unified_diff(&before, &after, labels, settings.diff_context_lines).text)
    }

    /// Leaves the file's content as it is.
    pub(crate) fn give_up(&mut self, reason: KeptReason) {
        (self.target, self.new_bytes, self.any_taken) = (self.now, None, false);
        self.patch.clear();
        self.kept_name = None;
        self.holds_a_secret = false;
        self.hold_back(reason);
    }

    /// Leaves the file where it is too.
    pub(crate) fn give_up_all(&mut self, reason: KeptReason) {
        self.destination = None;
        self.give_up(reason);
    }

    pub(crate) fn is_concerned(&self) -> bool {
        self.any_taken || self.destination.is_some() || !self.reasons.is_empty()
    }

    /// The steps from `now` to `target`, at `path`. Each is one system call's worth of change.
    pub(super) fn steps_at(&self, path: &str) -> Vec<Step> {
        let between = match (self.now, self.target) {
            (now, _) if self.kept_name.is_some() || self.source.is_some() || self.is_unwatched => now,
            (Some(now), Some(target)) if now != target && (now.is_symlink() || target.is_symlink()) => None,
            // The content is written while the mode allows it.
            (Some(now), Some(target)) if self.read_only => Some(FileState { mode: target.mode, ..now }),
            (Some(now), Some(target)) => Some(FileState { mode: now.mode, ..target }),
            (now, _) => now,
        };
        [self.step(path, self.now, between), self.step(path, between, self.target)]
            .into_iter()
            .flatten()
            .collect()
    }

    fn step(&self, path: &str, before: Option<FileState>, after: Option<FileState>) -> Option<Step> {
        let alters_content = before.map(|state| state.version) != after.map(|state| state.version);
        let reverts = if alters_content { self.reverts.clone() } else { vec![] };
        (before != after).then(|| Step {
            path: path.into(),
            from: None,
            before,
            after,
            reverts,
            repairs: self.repairs,
            kept_name: self.kept_name.clone(),
            is_unwatched: self.is_unwatched,
            source: self.source.clone(),
            applying: None,
        })
    }

    pub(super) fn report(self) -> UndoneFile {
        let removed = self.now.is_some() && self.target.is_none();
        let changed = self.changes_the_file();
        let outcome = match changed {
            _ if self.reasons.is_empty() => Outcome::Reverted,
            true => Outcome::Partial,
            false if self.reasons.contains(&KeptReason::NotStored) => Outcome::Unavailable,
            false => Outcome::Kept,
        };
        UndoneFile {
            path: self.path,
            outcome,
            changed,
            patch: self.patch,
            reasons: self.reasons,
            elsewhere: self.elsewhere,
            unstaged: self.unstaged,
            moved_to: self.destination,
            deleted: removed,
            kept: self.kept,
        }
    }
}
