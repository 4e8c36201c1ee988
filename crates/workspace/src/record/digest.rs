//! The parts of a change that take time to make: its compressed content and its patch.

use sidebench_error::Result;
use sidebench_store::{Blob, FileState, Omitted, Settings, Summary};
use sidebench_text::{Labels, count_differing, decode, differing_middle, unified_diff};

use super::{Recorder, Side, WriteLock};
use crate::secrets::is_secret;

const MAX_PATCH_BYTES: usize = 16 << 10;
/// The change to a larger file is worked out before the write lock is taken.
pub(super) const LARGE_FILE_BYTES: u64 = 64 << 10;

pub(crate) struct Digest {
    pub(super) blob: Option<Blob>,
    pub(super) summary: Summary,
}

/// A digest, with the states before and after for which it holds.
pub(super) struct DigestAhead([Option<FileState>; 2], Digest);

impl Digest {
    pub(crate) fn new(path: &str, before: Side, after: Side, settings: &Settings) -> Result<Self> {
        let kept = after.state().and(after.bytes().ok()).filter(|_| !is_secret(path));
        Ok(Self { blob: kept.map(Blob::new).transpose()?, ..Self::of_stored(path, before, after, settings) })
    }

    /// For a change whose new content is stored already.
    pub(super) fn of_stored(path: &str, before: Side, after: Side, settings: &Settings) -> Self {
        let summary = summarize(path, before, after, settings).unwrap_or_else(|why| Summary {
            omitted: Some(if is_secret(path) { Omitted::Secret } else { why }),
            truncated: why == Omitted::TooLarge,
            ..Summary::default()
        });
        Self { blob: None, summary }
    }
}

impl Recorder {
    /// Works out how a known file differs on disk, if it does.
    pub(super) fn digest_ahead(&self, path: &str) -> Option<DigestAhead> {
        let known = self.store.read(|db| db.known_file(self.id, path)).ok()??;
        let file =
            self.snapshot(&self.jail.dir().ok()?, path).ok()?.filter(|file| file.state != known.state)?;
        let old = self.content_of(&known).ok()??;
        let before = Side::Present(known.state, Ok(&old));
        let digest = Digest::new(path, before, Some(&file).into(), &self.store.settings()).ok()?;
        Some(DigestAhead([Some(known.state), Some(file.state)], digest))
    }
}

impl WriteLock<'_> {
    pub(super) fn digest(&self, path: &str, before: Side, after: Side) -> Result<Digest> {
        match self.ahead.take() {
            Some(DigestAhead(states, digest)) if states == [before.state(), after.state()] => Ok(digest),
            _ => Digest::new(path, before, after, &self.settings),
        }
    }
}

fn summarize(path: &str, before: Side, after: Side, settings: &Settings) -> Result<Summary, Omitted> {
    let (new, _) = decode(after.bytes()?).map_err(|_| Omitted::Binary)?;
    let (old, _) = decode(before.bytes()?).map_err(|_| Omitted::Binary)?;
    let labels = Labels { before: before.state().map(|_| path), after: after.state().map(|_| path) };
    // A patch of two large and unlike texts would be cut anyway, and counting their lines is far quicker.
    let (removed, added) = differing_middle(&old, &new);
    if removed.len().min(added.len()) > settings.max_diff_bytes {
        let [removed, added] = count_differing(removed, added).map(|count| count as u32);
        return Ok(Summary {
            added,
            removed,
            truncated: true,
            omitted: is_secret(path).then_some(Omitted::Secret),
            patch: String::new(),
        });
    }
    let patch = unified_diff(&old, &new, labels, settings.diff_context_lines);
    let counts =
        Summary { added: patch.added() as u32, removed: patch.removed() as u32, ..Summary::default() };
    if is_secret(path) {
        return Ok(Summary { omitted: Some(Omitted::Secret), ..counts });
    }
    let kept = &patch.text[..patch.text.floor_char_boundary(MAX_PATCH_BYTES)];
    let whole_lines = &kept[..kept.rfind('\n').map_or(0, |end| end + 1)];
    Ok(Summary { patch: whole_lines.into(), truncated: whole_lines.len() < patch.text.len(), ..counts })
}
