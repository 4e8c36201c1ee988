//! What some changes to one file come to: hunks of lines, and what is not lines.

use std::collections::BTreeSet;

use sidebench_store::{Change, ChangeKind, FileState, Version};
use sidebench_text::{AtomId, NetHunk, Weave};

use crate::history::{History, changes_content};

pub(crate) struct Effect<'a> {
    /// The selected changes that alter the content, oldest first.
    pub(crate) edits: Vec<&'a Change>,
    pub(crate) content: Content<'a>,
    /// The path before the first move and after the last, if they differ.
    pub(crate) moved: Option<(&'a str, &'a str)>,
    /// The mode before and after, if they differ.
    pub(crate) mode: Option<(u32, u32)>,
    /// The file was made with lines in it, and has never been empty by anyone's own doing.
    pub(crate) born_with_lines: bool,
    /// The content that the file has now was put there by an undo.
    pub(crate) ends_in_undo: bool,
    /// The id of the hunk that stands for all that is not lines.
    pub(crate) file_hunk_id: String,
}

pub(crate) enum Content<'a> {
    Untouched,
    Lines {
        weave: &'a Weave,
        hunks: Vec<NetHunk>,
    },
    /// Binary, a symlink, not stored, or changed in more than its lines.
    Whole,
}

pub(crate) fn hunk_id(AtomId(change, part): AtomId) -> String {
    format!("{change}.{part}")
}

impl<'a> Effect<'a> {
    pub(crate) fn of(history: &'a History, selected: &BTreeSet<i64>) -> Self {
        let own: Vec<&Change> =
            history.changes.iter().filter(|change| selected.contains(&change.id)).collect();
        let edits: Vec<&Change> = own.iter().copied().filter(|change| changes_content(change)).collect();
        let is_selected = |id| selected.contains(&id);
        let only_encoding = |change: &&Change| {
            change.kind == ChangeKind::Modified && change.summary.added + change.summary.removed == 0
        };
        let content = match (&history.weave, edits.first()) {
            (_, None) => Content::Untouched,
            (Some(weave), Some(first))
                if first.id >= history.woven_from && !edits.iter().any(only_encoding) =>
            {
                Content::Lines { weave, hunks: weave.hunks(&is_selected) }
            }
            _ => Content::Whole,
        };

        let moves = || own.iter().filter_map(|change| Some((change.from.as_deref()?, change.path.as_str())));
        // Replacing a file by deleting and creating it can change its mode too.
        let regular =
            |state: Option<FileState>| state.filter(|state| !state.is_symlink()).map(|state| state.mode);
        let alters_mode = |change: &&&Change| regular(change.before) != regular(change.after);
        let (first, last) = (own.iter().find(alters_mode), own.iter().rfind(alters_mode));
        let is_undo = |change: &Change| change.undo_id.is_some();
        let mut fillings =
            history.changes.iter().filter(|change| changes_content(change) && !is_undo(change));
        let last_filling =
            fillings.rfind(|change| change.before.is_none_or(|state| state.version == Version::of(b"")));
        Self {
            ends_in_undo: history.changes.iter().rfind(|change| changes_content(change)).is_some_and(is_undo),
            born_with_lines: last_filling
                .is_some_and(|change| change.kind == ChangeKind::Created && change.summary.added > 0)
                && !edits.iter().any(|change| is_undo(change)),
            moved: moves()
                .next()
                .zip(moves().next_back())
                .map(|((from, _), (_, to))| (from, to))
                .filter(|(from, to)| from != to),
            mode: first
                .zip(last)
                .and_then(|(first, last)| regular(first.before).zip(regular(last.after)))
                .filter(|(old, new)| old != new),
            file_hunk_id: format!("{}.file", selected.first().unwrap_or(&0)),
            edits,
            content,
        }
    }

    /// The file did not exist before these changes.
    pub(crate) fn created(&self) -> bool {
        self.edits.first().is_some_and(|first| first.kind == ChangeKind::Created)
    }

    /// It did not exist after them.
    pub(crate) fn deleted(&self) -> bool {
        self.edits.last().is_some_and(|last| last.kind == ChangeKind::Deleted)
    }

    /// They created the file again after someone else deleted it, or the other way round.
    pub(crate) fn existence_was_contested(&self) -> bool {
        let kinds: Vec<_> = self
            .edits
            .iter()
            .map(|change| change.kind)
            .filter(|kind| *kind != ChangeKind::Modified)
            .collect();
        kinds.windows(2).any(|pair| pair[0] == pair[1])
    }

    pub(crate) fn state_before(&self) -> Option<FileState> {
        self.edits.first()?.before
    }

    pub(crate) fn state_after(&self) -> Option<FileState> {
        self.edits.last()?.after
    }

    /// They left the file as they found it, as with a scratch file that was made and deleted.
    pub(crate) fn is_nothing(&self) -> bool {
        let same_content = match &self.content {
            Content::Lines { hunks, .. } => hunks.is_empty() && self.created() == self.deleted(),
            _ => {
                let version = |state: Option<FileState>| state.map(|state| state.version);
                version(self.state_before()) == version(self.state_after())
                    && self.edits.len() == self.unbroken().len()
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
