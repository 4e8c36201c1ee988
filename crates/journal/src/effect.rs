//! The net effect of some changes on one file: hunks of lines, a move, a mode, or the whole content.

use sidebench_store::{Cause, Change, ChangeId, ChangeKind, FileState, Woven};
use sidebench_text::{AtomId, HunkState, NetHunk};

use crate::weaving::key_of;

pub(crate) struct Effect<'a> {
    /// The selected changes that alter the content, oldest first.
    pub(crate) edits: Vec<&'a Change>,
    pub(crate) content: Content,
    /// The path before the first move and after the last, if they differ.
    pub(crate) moved: Option<(&'a str, &'a str)>,
    /// The mode before and after, if they differ.
    pub(crate) mode: Option<(u32, u32)>,
    /// The id of the hunk for all effects other than lines.
    pub(crate) file_hunk_id: String,
}

pub(crate) enum Content {
    Untouched,
    Lines(Vec<NetHunk>),
    /// Binary, a symlink, not stored, or changed in more than its lines.
    Whole,
}

pub(crate) fn hunk_id(hunk: &NetHunk) -> String {
    let AtomId(change, part) = hunk.atoms[0];
    format!("{change}.{part}")
}

impl<'a> Effect<'a> {
    /// `now` is the file's state after its newest change.
    pub(crate) fn of(own: &'a [Change], woven: Option<&Woven>, now: Option<FileState>) -> Self {
        let edits: Vec<&Change> = own.iter().filter(|change| change.changes_content()).collect();
        let content = match woven {
            _ if edits.is_empty() => Content::Untouched,
            Some(woven)
                if woven.weave.version() == key_of(now)
                    && edits.iter().all(|change| is_of_lines(change, woven)) =>
            {
                let mut hunks = woven.weave.hunks(&edits.iter().map(|change| change.id.0).collect());
                hunks.retain(|hunk| !is_applied_again(hunk, &edits));
                Content::Lines(hunks)
            }
            _ => Content::Whole,
        };

        let moves = || own.iter().filter_map(|change| Some((change.from.as_deref()?, change.path.as_str())));
        // Replacing a file by deleting and creating it can change its mode too.
        let regular =
            |state: Option<FileState>| state.filter(|state| !state.is_symlink()).map(|state| state.mode);
        let alters_mode = |change: &&Change| regular(change.before) != regular(change.after);
        let first = own.iter().find(alters_mode);
        let last = own.iter().rfind(alters_mode);
        Self {
            moved: moves()
                .next()
                .zip(moves().next_back())
                .map(|((from, _), (_, to))| (from, to))
                .filter(|(from, to)| from != to),
            mode: first
                .zip(last)
                .and_then(|(first, last)| regular(first.before).zip(regular(last.after)))
                .filter(|(old, new)| old != new),
            file_hunk_id: format!("{}.file", own.first().map_or(ChangeId::ZERO, |change| change.id)),
            edits,
            content,
        }
    }

    pub(crate) fn hunks(&self) -> &[NetHunk] {
        if let Content::Lines(hunks) = &self.content { hunks } else { &[] }
    }

    /// The file did not exist before these changes.
    pub(crate) fn created(&self) -> bool {
        self.edits.first().is_some_and(|first| first.kind == ChangeKind::Created)
    }

    /// The file did not exist after these changes.
    pub(crate) fn deleted(&self) -> bool {
        self.edits.last().is_some_and(|last| last.kind == ChangeKind::Deleted)
    }

    /// These changes created the file again after someone else deleted it, or the other way round.
    pub(crate) fn existence_was_contested(&self) -> bool {
        let mut comings_and_goings = self.edits.clone();
        comings_and_goings
            .retain(|change| change.before.is_none() != change.after.is_none() && !self.is_undone(change));
        // An apply brings again what git has taken away of an earlier one.
        comings_and_goings.dedup_by(|later, earlier| {
            later.credit.cause == Cause::Apply && later.after.is_none() == earlier.after.is_none()
        });
        comings_and_goings.windows(2).any(|pair| pair[0].after.is_none() == pair[1].after.is_none())
    }

    fn is_undone(&self, change: &Change) -> bool {
        match &self.content {
            // A first attempt that was undone has no hunk left.
            Content::Lines(hunks) => {
                change.summary.added + change.summary.removed > 0
                    && !hunks.iter().any(|hunk| hunk.atoms.iter().any(|atom| atom.0 == change.id.0))
            }
            _ => false,
        }
    }

    pub(crate) fn state_before(&self) -> Option<FileState> {
        self.edits.first()?.before
    }

    pub(crate) fn state_after(&self) -> Option<FileState> {
        self.edits.last()?.after
    }

    /// These changes left the file as they found it, as with a scratch file that was made and deleted.
    pub(crate) fn is_nothing(&self) -> bool {
        let same_content = match &self.content {
            Content::Lines(hunks) => hunks.is_empty() && self.created() == self.deleted(),
            _ => {
                let version = |state: Option<FileState>| state.map(|state| state.version);
                version(self.state_before()) == version(self.state_after())
                    && self.edits.len() == self.unbroken().len()
                    && self
                        .edits
                        .iter()
                        .all(|it| version(it.before) != version(it.after) || it.kept.is_none())
            }
        };
        same_content && (self.created() || self.moved.is_none() && self.mode.is_none())
    }

    /// The latest edits that follow each other with nobody else's in between.
    pub(crate) fn unbroken(&self) -> &[&'a Change] {
        let follows =
            |earlier: &&Change, later: &&Change| earlier.version == later.before.map(|state| state.version);
        self.edits.chunk_by(follows).next_back().unwrap_or_default()
    }
}

/// Whether git took the hunk away, and a later apply has taken its place.
fn is_applied_again(hunk: &NetHunk, edits: &[&Change]) -> bool {
    let is_later = |change: &&Change| {
        change.credit.cause == Cause::Apply && hunk.overruled_by.is_some_and(|by| by < change.id.0)
    };
    (hunk.state == HunkState::Elsewhere || hunk.is_wiped) && edits.iter().any(is_later)
}

/// Whether the weave holds the change line by line.
fn is_of_lines(change: &Change, woven: &Woven) -> bool {
    let only_encoding =
        change.kind == ChangeKind::Modified && change.summary.added + change.summary.removed == 0;
    let is_woven = change.id >= woven.first && woven.authors.contains_key(&change.id);
    is_woven && change.summary.omitted.is_none() && !only_encoding
}
