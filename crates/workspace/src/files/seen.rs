//! What a caller has seen of a file, which decides what it may overwrite.
//!
//! An agent's sighting is the text that it believes the file to hold: what it read, plus its own changes.
//! Writing a file is not reading it, so lines that a merge kept stay protected until the agent reads them.

use std::ops::Range;

use sidebench_error::Result;
use sidebench_store::{Sighting, Version};
use sidebench_text::{Encoding, Lines, decode, edits, merge, split_lines};

use crate::Viewer;
use crate::record::{Entries, Ledger};

impl Ledger<'_> {
    pub(super) fn sighting(&self, viewer: &Viewer, path: &str) -> Result<Option<Sighting>> {
        self.workspace.store.read(|db| db.sighting(self.workspace.id, path, &viewer.id))
    }

    /// The text of a version, if it is stored.
    pub(super) fn stored_text(&self, version: Version) -> Result<Option<String>> {
        let bytes = self.workspace.store.read(|db| db.blob(version))?;
        Ok(bytes.and_then(|bytes| Some(decode(&bytes).ok()?.0.into_owned())))
    }

    /// The sighting after the lines `shown` of a file were read, if that changes it.
    pub(super) fn seen_after_read(
        &self,
        entries: &mut Entries,
        viewer: &Viewer,
        path: &str,
        (version, lines, encoding): (Version, &Lines, Encoding),
        shown: Range<usize>,
    ) -> Result<Option<Sighting>> {
        let earlier = self.sighting(viewer, path)?;
        let first_look =
            Sighting { unread: without(std::iter::once(0..lines.len()), &shown), ..Sighting::whole(version) };
        let seen = match &earlier {
            Some(earlier) if earlier.version == version => Sighting {
                unread: without(earlier.unread.iter().cloned(), &shown),
                ..Sighting::whole(version)
            },
            Some(earlier) if earlier.unread.is_empty() && !first_look.unread.is_empty() => {
                match self.stored_text(earlier.version)? {
                    Some(believed) => {
                        believe(entries, path, &with_shown_edits(&believed, lines, &shown), encoding)?
                            .unwrap_or(first_look)
                    }
                    None => first_look,
                }
            }
            _ => first_look,
        };
        Ok((earlier.as_ref() != Some(&seen)).then_some(seen))
    }

    /// The sighting after an agent's own exact edit turned `before` into `after`, if that changes it.
    pub(super) fn seen_after_edit(
        &self,
        entries: &mut Entries,
        viewer: &Viewer,
        path: &str,
        (before, after, encoding): (&str, &str, Encoding),
    ) -> Result<Option<Sighting>> {
        let Some(earlier) = self.sighting(viewer, path)? else { return Ok(None) };
        let believed = match self.stored_text(earlier.version)?.filter(|_| earlier.unread.is_empty()) {
            Some(believed) => merge(before, after, &believed).into_text(),
            // A secret file's text is not stored, but an agent that was up to date still is.
            None => (earlier == Sighting::whole(version_of(before, encoding))).then(|| after.to_owned()),
        };
        let seen = believed.map_or(Ok(None), |believed| believe(entries, path, &believed, encoding))?;
        Ok(Some(with_result(seen.unwrap_or(earlier), version_of(after, encoding), false)))
    }

    /// Which text an agent's `sent` text started from: its own, or the result of its last write.
    pub(super) fn closest_base(&self, seen: &Sighting, sent: &str) -> Result<Version> {
        let Some(result) = seen.result else { return Ok(seen.version) };
        let distance = |version| -> Result<usize> {
            let Some(base) = self.stored_text(version)? else { return Ok(usize::MAX) };
            let [base, sent] = [base.as_str(), sent].map(|text| text.lines().collect::<Vec<_>>());
            Ok(edits(&base, &sent).iter().map(|edit| edit.old.len() + edit.new.len()).sum())
        };
        Ok(if distance(result)? < distance(seen.version)? { result } else { seen.version })
    }
}

pub(super) fn version_of(text: &str, encoding: Encoding) -> Version {
    // Text that cannot be encoded is refused before any sighting of it is stored.
    Version::of(&encoding.encode(text).unwrap_or_default())
}

pub(super) fn with_result(seen: Sighting, result: Version, result_shown: bool) -> Sighting {
    Sighting { result: (result != seen.version).then_some(result), result_shown, ..seen }
}

/// Stores `text` as what an agent takes the file to hold.
pub(super) fn believe(
    entries: &mut Entries,
    path: &str,
    text: &str,
    encoding: Encoding,
) -> Result<Option<Sighting>> {
    let Ok(bytes) = encoding.encode(text) else { return Ok(None) };
    entries.keep(path, &bytes)?;
    Ok(Some(Sighting::whole(Version::of(&bytes))))
}

/// The first stretch of `unread` lines that going from `base` to `text` would change or drop.
pub(super) fn unread_and_touched(base: &str, text: &str, unread: &[Range<usize>]) -> Option<Range<usize>> {
    if unread.is_empty() {
        return None;
    }
    let base = split_lines(base);
    let edits = edits(&base, &split_lines(text));
    // An insertion needs a line that was read on one side of it.
    let touches = |old: &Range<usize>, lines: &Range<usize>| match old.is_empty() {
        true => {
            (lines.start < old.start || lines.start == 0) && (old.end < lines.end || lines.end == base.len())
        }
        false => old.start < lines.end && lines.start < old.end,
    };
    unread.iter().find(|lines| edits.iter().any(|edit| touches(&edit.old, lines))).cloned()
}

/// `believed`, with those of the edits that lead to `lines` which lie wholly in what was shown.
fn with_shown_edits(believed: &str, lines: &Lines, shown: &Range<usize>) -> String {
    let old = split_lines(believed);
    let mut text = String::with_capacity(believed.len());
    let mut done = 0;
    for edit in edits(&old, lines) {
        // A deletion shows only between two lines that were shown, or at the file's edge.
        let around = edit.new.start.saturating_sub(1)..(edit.new.end + 1).min(lines.len());
        let needed = if edit.new.is_empty() { &around } else { &edit.new };
        if shown.start <= needed.start && needed.end <= shown.end {
            text.extend(old[done..edit.old.start].iter().chain(&lines[edit.new]).copied());
            done = edit.old.end;
        }
    }
    text.extend(old[done..].iter().copied());
    text
}

fn without(ranges: impl Iterator<Item = Range<usize>>, cut: &Range<usize>) -> Vec<Range<usize>> {
    let sides =
        |range: Range<usize>| [range.start..range.end.min(cut.start), range.start.max(cut.end)..range.end];
    ranges.flat_map(sides).filter(|range| !range.is_empty()).collect()
}
