//! The content index: which blocks of which files have each trigram. It is a cache in the home, and can be deleted. The
//! `catalog` knows the files. The `segment_set` has each in one immutable `segment`, or else has it scanned. A thread
//! for each workspace has the `builder` put what has changed into a new segment.
#![expect(clippy::disallowed_methods, reason = "the index is in the home")]

mod builder;
mod catalog;
mod query;
mod segment;
mod segment_set;
mod stamp;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
pub(crate) use query::Query;
use schemars::JsonSchema;
pub(crate) use segment::Block;
pub(crate) use segment_set::Candidate;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Event, Store};
use sidebench_workspace::{FeedWaker, Progress, Workspace};
pub(crate) use stamp::{open, stamp};

use self::builder::Builder;
use self::segment_set::SegmentSet;

/// The index is brought up to date once writing has paused for this long, or has gone on for `LONGEST_WAIT`.
const LULL: Duration = Duration::from_millis(300);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// Files that keep changing take at most about one part in this many of a core.
const REST_FACTOR: u32 = 10;
const LONGEST_REST: Duration = Duration::from_secs(30);

/// Indexing fewer is too quick to be worth an event.
const MANY_FILES: usize = 1_000;

/// A long build of the search index has got further. `daemon::status` says how far.
#[derive(Debug, Serialize, JsonSchema)]
pub struct IndexUpdated {
    pub root: String,
}

impl Event for IndexUpdated {
    const TYPE: &str = "editor::index::updated";
}

pub struct Indexes {
    store: Arc<Store>,
    open: Mutex<Vec<Arc<Index>>>,
}

pub struct Index {
    workspace: Weak<Workspace>,
    set: Mutex<SegmentSet>,
    status: Mutex<IndexStatus>,
    waker: FeedWaker,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct IndexStatus {
    /// Search gives the same lines while its index is `building`, but more slowly.
    pub index: Progress,
    /// How many files search reads, as of the index's last update.
    pub searched_files: usize,
    /// How many of those are in the index. The rest are scanned, as all are in a small workspace.
    pub indexed_files: usize,
    /// Why the index could not be stored, if it could not.
    pub index_error: Option<String>,
}

fn folder_of(store: &Store, root: &str) -> PathBuf {
    store.home().join("index").join(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(root.as_bytes())))
}

/// A workspace that was closed, or a run's worktree, keeps no index.
fn lasting_folders(store: &Store) -> Result<Vec<PathBuf>> {
    Ok(store.read(|db| db.open_workspaces())?.iter().map(|row| folder_of(store, &row.root)).collect())
}

impl Indexes {
    pub fn new(store: Arc<Store>) -> Result<Arc<Self>> {
        let lasting = lasting_folders(&store)?;
        let folders = fs::read_dir(store.home().join("index"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        for folder in folders.filter(|folder| !lasting.contains(folder)) {
            let _ = fs::remove_dir_all(folder);
        }
        Ok(Arc::new(Self { store, open: Mutex::default() }))
    }

    /// A workspace's index. From the first call on, it is kept up to date for as long as the workspace is open.
    pub fn of(self: &Arc<Self>, workspace: &Arc<Workspace>) -> Arc<Index> {
        let mut open = self.open.lock();
        if let Some(index) = open.iter().find(|index| index.workspace.as_ptr() == Arc::as_ptr(workspace)) {
            return index.clone();
        }
        let feed = workspace.git().new_feed();
        let folder = folder_of(&self.store, workspace.root());
        let status =
            IndexStatus { index: Progress::Building, searched_files: 0, indexed_files: 0, index_error: None };
        let index = Arc::new(Index {
            workspace: Arc::downgrade(workspace),
            waker: feed.waker(),
            set: Mutex::new(SegmentSet::new(folder.clone(), feed)),
            status: Mutex::new(status),
        });
        let indexes = self.clone();
        let kept = index.clone();
        thread::spawn(move || {
            kept.keep_up();
            indexes.open.lock().retain(|other| !Arc::ptr_eq(other, &kept));
            if lasting_folders(&indexes.store).is_ok_and(|lasting| !lasting.contains(&folder)) {
                let _ = fs::remove_dir_all(folder);
            }
        });
        open.push_mut(index).clone()
    }
}

impl Index {
    pub fn status(&self) -> IndexStatus {
        self.status.lock().clone()
    }

    /// Has the index built anew, so that nothing is left in it of text that is gone.
    pub fn erase(&self, workspace: &Workspace) {
        let mut set = self.set.lock();
        set.refresh(workspace);
        set.drop_segments(|_| true);
        set.erasures += 1;
        self.waker.wake();
    }

    /// The files that may match now, in path order.
    pub(crate) fn candidates(&self, workspace: &Workspace, query: &Query) -> Vec<Candidate> {
        let mut set = self.set.lock();
        set.refresh(workspace);
        set.candidates(query)
    }

    /// The body of the index's thread.
    fn keep_up(&self) {
        let mut rest = Duration::ZERO;
        for round in 0.. {
            let started = Instant::now();
            let Some(outcome) = self.workspace.upgrade().map(|workspace| self.update(&workspace)) else {
                return;
            };
            let error = outcome.err().map(|error| error.to_string());
            if round > 0 || error.is_some() {
                rest = (started.elapsed() * REST_FACTOR).min(LONGEST_REST);
            }
            let mut status = self.status.lock();
            (status.index, status.index_error) = (Progress::Ready, error);
            drop(status);
            if !self.waker.await_pause(LULL.max(rest), LONGEST_WAIT.max(rest)) {
                return;
            }
        }
    }

    fn update(&self, workspace: &Workspace) -> io::Result<()> {
        let mut set = self.set.lock();
        set.refresh(workspace);
        // A run's worktree is too short-lived to repay an index.
        let least_bytes =
            workspace.origin().map_or(workspace.settings().index_after_bytes as u64, |_| u64::MAX);
        let due = set.due(least_bytes);
        let folder = set.folder.clone();
        let erasures = set.erasures;
        let is_long = due.files.len() > MANY_FILES;
        self.count(&set);
        drop(set);
        if due.has_later {
            self.waker.wake();
        }
        let mut files = due.files.into_iter().peekable();
        while files.peek().is_some() && !workspace.is_closed() {
            self.status.lock().index = Progress::Building;
            // The segment's file is created first, so that a full or read-only home costs no reading.
            fs::create_dir_all(&folder)?;
            let segment = tempfile::Builder::new().prefix("segment-").tempfile_in(&folder)?;
            let mut builder = Builder::new();
            while let Some((path, stamp)) = files.next_if(|_| !builder.is_full() && !workspace.is_closed()) {
                builder.add(Path::new(workspace.root()), Path::new(&path), stamp);
            }
            builder.write(segment.as_file())?;
            let mut set = self.set.lock();
            if set.erasures != erasures {
                break;
            }
            set.adopt(&segment.keep()?.1)?;
            set.tidy();
            self.count(&set);
            drop(set);
            if files.peek().is_none() {
                self.status.lock().index = Progress::Ready;
            }
            if is_long {
                let event = IndexUpdated { root: workspace.root().into() };
                workspace
                    .store()
                    .write(|db| db.emit(Some(workspace.id()), None, &event))
                    .map_err(io::Error::other)?;
            }
        }
        if is_long {
            sidebench_process::memory::give_back();
        }
        Ok(())
    }

    fn count(&self, set: &SegmentSet) {
        let mut status = self.status.lock();
        (status.searched_files, status.indexed_files) = set.counts();
    }
}
