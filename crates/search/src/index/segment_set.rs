//! One workspace's segments, and which of them has each file.
#![expect(clippy::disallowed_methods, reason = "the index is in the home")]

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use sidebench_workspace::{Feed, FeedWaker, Workspace};

use super::builder::MAX_FILE_BYTES;
use super::catalog::{Catalog, Known};
use super::query::Query;
use super::segment::{Block, Blocks, IndexedFile, Segment};

/// Opening a file takes about as long as scanning this much of it.
const BYTES_AN_OPEN: u64 = 4 << 10;
/// A segment of fewer blocks is small. Each costs a query as much as a large one, so small ones are combined.
const SMALL_BLOCKS: usize = 512;
const MOST_SMALL: usize = 6;

pub(super) struct SegmentSet {
    pub(super) folder: PathBuf,
    catalog: Catalog,
    segments: Vec<Option<Segment>>,
    is_loaded: bool,
    /// A segment that was begun before an erasure is not kept.
    pub(super) erasures: u64,
    waker: FeedWaker,
}

/// A file in which a line may match.
pub(crate) struct Candidate {
    pub(crate) path: Arc<OsStr>,
    /// The only blocks that need be read, for as long as the file has this stamp.
    pub(crate) parts: Option<(u64, Vec<Block>)>,
}

/// The files that are due to be indexed, with their stamps.
#[derive(Default)]
pub(super) struct Due {
    pub(super) files: Vec<(Arc<OsStr>, u64)>,
    /// Some files were written too recently to be indexed yet.
    pub(super) has_later: bool,
}

impl SegmentSet {
    pub(super) fn new(folder: PathBuf, feed: Feed) -> Self {
        Self {
            folder,
            waker: feed.waker(),
            catalog: Catalog::new(feed),
            segments: vec![],
            is_loaded: false,
            erasures: 0,
        }
    }

    pub(super) fn refresh(&mut self, workspace: &Workspace) {
        self.catalog.refresh(workspace);
        if !std::mem::replace(&mut self.is_loaded, true) {
            for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
                self.adopt(&entry.path()).unwrap_or_else(|error| discard_damaged(&entry.path(), &error));
            }
        }
    }

    /// Opens a stored segment, and assigns it the files that have not changed since it was built.
    pub(super) fn adopt(&mut self, path: &Path) -> io::Result<()> {
        let (mut segment, files) = Segment::open(path.into())?;
        let slot = self.segments.iter().position(Option::is_none).unwrap_or(self.segments.len());
        for IndexedFile { path, stamp, span } in files {
            let just_it = Bound::Included(OsStr::from_bytes(&path));
            for (path, known) in self
                .catalog
                .files
                .range_mut::<OsStr, _>((just_it, just_it))
                .filter(|(_, known)| known.stamp == stamp)
            {
                known.place = Some((slot, span));
                segment.owners[span.first as usize..][..span.count as usize].fill(Some(path.clone()));
                self.catalog.scanned.remove(path);
            }
        }
        self.segments.resize_with(self.segments.len().max(slot + 1), || None);
        self.segments[slot] = Some(segment);
        Ok(())
    }

    /// The files that may match, in path order.
    pub(super) fn candidates(&mut self, query: &Query) -> Vec<Candidate> {
        let matching: Vec<Option<Blocks>> =
            (0..self.segments.len()).map(|slot| self.matching(slot, query)).collect();
        let mut paths = Vec::from_iter(&self.catalog.scanned);
        for (segment, matching) in self
            .segments
            .iter()
            .zip(&matching)
            .filter_map(|(it, matching)| it.as_ref().zip(matching.as_ref()))
        {
            paths.extend(
                (0..segment.owners.len())
                    .filter(|block| matching.has(*block as u32))
                    .flat_map(|block| &segment.owners[block]),
            );
        }
        // Each segment's paths are in order already, which a stable sort makes use of.
        paths.sort();
        paths.dedup();
        paths
            .into_iter()
            .filter_map(|path| self.catalog.files.get_key_value(path))
            .filter_map(|(path, known)| self.candidate(path, known, &matching))
            .collect()
    }

    /// `matching` holds the blocks of each segment that may match.
    fn candidate(&self, path: &Arc<OsStr>, known: &Known, matching: &[Option<Blocks>]) -> Option<Candidate> {
        let Some((slot, span)) = known.place else {
            return Some(Candidate { path: path.clone(), parts: None });
        };
        let (segment, matching) = self.segments[slot].as_ref().zip(matching[slot].as_ref())?;
        let mut blocks =
            (span.first..span.first + span.count).filter(|block| matching.has(*block)).peekable();
        blocks.peek()?;
        let parts = (!span.is_whole)
            .then(|| (known.stamp, blocks.map(|block| segment.blocks[block as usize]).collect()));
        Some(Candidate { path: path.clone(), parts })
    }

    fn matching(&mut self, slot: usize, query: &Query) -> Option<Blocks> {
        let segment = self.segments[slot].as_ref()?;
        let matching = segment.matching(query).map_err(|error| discard_damaged(&segment.path, &error));
        if matching.is_err() {
            self.drop_segments(|other| other == slot);
            self.waker.wake();
        }
        matching.ok()
    }

    /// Drops these segments. Their files are scanned until they are indexed again.
    pub(super) fn drop_segments(&mut self, is_meant: impl Fn(usize) -> bool) {
        for known in self.catalog.files.values_mut() {
            known.place.take_if(|(slot, _)| is_meant(*slot));
        }
        let scanned = self.catalog.files.iter().filter(|(_, known)| known.place.is_none());
        self.catalog.scanned = scanned.map(|(path, _)| path.clone()).collect();
        for (_, segment) in self.segments.iter_mut().enumerate().filter(|(slot, _)| is_meant(*slot)) {
            if let Some(segment) = segment.take() {
                let _ = fs::remove_file(segment.path);
            }
        }
    }

    /// Drops the segments that have no file left, and gives how many blocks of each are in use.
    pub(super) fn tidy(&mut self) -> Vec<Option<usize>> {
        let mut used = vec![None; self.segments.len()];
        for (slot, span) in self.catalog.files.values().filter_map(|known| known.place) {
            *used[slot].get_or_insert(0) += span.count as usize;
        }
        self.drop_segments(|slot| used[slot].is_none());
        used
    }

    /// Nothing is due until `least_bytes` are being scanned. Then the files of wasteful segments are too.
    pub(super) fn due(&mut self, least_bytes: u64) -> Due {
        let used = self.tidy();
        let now = SystemTime::now();
        let scanned = self.catalog.files.values().filter(|known| known.place.is_none());
        let is_stale = |slot: usize| {
            self.segments[slot].as_ref().zip(used[slot]).is_some_and(|(it, used)| used * 2 < it.blocks.len())
        };
        let weight: u64 = scanned.map(|known| known.bytes.min(MAX_FILE_BYTES) + BYTES_AN_OPEN).sum();
        if weight < least_bytes {
            return Due::default();
        }
        let is_small =
            |slot: usize| self.segments[slot].as_ref().is_some_and(|it| it.blocks.len() < SMALL_BLOCKS);
        let is_crowded = (0..self.segments.len()).filter(|slot| is_small(*slot)).count() >= MOST_SMALL;
        let is_due = |known: &Known| {
            known.place.is_none_or(|(slot, _)| is_stale(slot) || is_crowded && is_small(slot))
        };
        let (ripe, later): (Vec<_>, Vec<_>) = self
            .catalog
            .files
            .iter()
            .filter(|(_, known)| is_due(known))
            .partition(|(_, known)| known.trusted_from <= now);
        // A file whose time is far in the future would keep the index's thread awake.
        let is_soon =
            |known: &Known| known.trusted_from.duration_since(now).is_ok_and(|wait| wait.as_secs() < 5);
        Due {
            files: ripe.into_iter().map(|(path, known)| (path.clone(), known.stamp)).collect(),
            has_later: later.into_iter().any(|(_, known)| is_soon(known)),
        }
    }

    /// How many files there are, and how many of them are indexed.
    pub(super) fn counts(&self) -> (usize, usize) {
        (self.catalog.files.len(), self.catalog.files.values().filter(|known| known.place.is_some()).count())
    }
}

fn discard_damaged(segment: &Path, error: &io::Error) {
    tracing::warn!("rebuilding the part {} of the search index: {error}", segment.display());
    let _ = fs::remove_file(segment);
}
