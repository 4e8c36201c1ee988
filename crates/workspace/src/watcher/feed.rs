//! Tells whatever keeps an answer current, such as the content index, where the disk may have changed since it last asked.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// Past this many changed paths, it is cheaper to look at everything.
const MOST_PATHS: usize = 20_000;
/// A change to one of these can change how every path beneath its folder is treated.
pub const RULE_NAMES: [&str; 6] = [".git", ".gitattributes", ".gitignore", ".ignore", ".jj", ".rgignore"];
const MAX_DEPENDENCY_BYTES: u64 = 1 << 20;

#[derive(Debug, Default)]
pub struct FeedChanges {
    /// Each is relative to the root, and stands for all that is beneath it. The empty path is the whole workspace.
    pub paths: BTreeSet<PathBuf>,
    /// The repository's HEAD, index or refs have changed.
    pub git: bool,
}

pub struct Feed {
    mailbox: Arc<Mailbox>,
    /// Files that no watch covers, and what each held.
    dependencies: BTreeMap<PathBuf, Option<Vec<u8>>>,
    /// Whether every write to the workspace's file system is reported.
    is_reported: bool,
}

/// Lets a thread sleep until its feed has changes, without taking them.
#[derive(Clone)]
pub struct FeedWaker(Arc<Mailbox>);

#[derive(Default)]
struct Mailbox {
    mail: Mutex<Unread>,
    woken: Condvar,
}

#[derive(Default)]
struct Unread {
    changes: FeedChanges,
    woken_at: Option<Instant>,
    is_closed: bool,
}

/// The watcher's ends of the feeds.
#[derive(Default)]
pub(super) struct Feeds(Vec<Weak<Mailbox>>);

impl FeedChanges {
    pub fn is_everything(&self) -> bool {
        self.paths.contains(Path::new(""))
    }

    /// Adds a path, keeping none that lies beneath another.
    pub fn add(&mut self, path: &Path) {
        let path = if self.paths.len() < MOST_PATHS { path } else { Path::new("") };
        if !path.ancestors().any(|folder| self.paths.contains(folder)) {
            let beneath = self.paths.range(path.to_owned()..).take_while(|other| other.starts_with(path));
            for other in Vec::from_iter(beneath.cloned()) {
                self.paths.remove(&other);
            }
            self.paths.insert(path.into());
        }
    }
}

impl Feeds {
    pub(crate) fn subscribe(&mut self, is_closed: bool) -> Feed {
        let mailbox = Arc::new(Mailbox::default());
        mailbox.mail.lock().is_closed = is_closed;
        self.0.retain(|other| other.strong_count() > 0);
        self.0.push(Arc::downgrade(&mailbox));
        Feed { mailbox, dependencies: BTreeMap::new(), is_reported: false }
    }

    pub(crate) fn tell(&self, path: &Path) {
        let is_rules = path.file_name().is_some_and(|name| RULE_NAMES.iter().any(|rules| name == *rules));
        self.post(|mail| mail.changes.add(path.parent().filter(|_| is_rules).unwrap_or(path)));
    }

    pub(crate) fn tell_of_git(&self) {
        self.post(|mail| mail.changes.git = true);
    }

    pub(crate) fn close(&self) {
        self.post(|mail| mail.is_closed = true);
    }

    fn post(&self, change: impl Fn(&mut Unread)) {
        for mailbox in self.0.iter().filter_map(Weak::upgrade) {
            mailbox.post(&change);
        }
    }
}

impl Mailbox {
    fn post(&self, change: impl FnOnce(&mut Unread)) {
        let mut mail = self.mail.lock();
        change(&mut mail);
        if mail.woken_at.replace(Instant::now()).is_none() || mail.is_closed {
            self.woken.notify_all();
        }
    }
}

impl Feed {
    pub fn waker(&self) -> FeedWaker {
        FeedWaker(self.mailbox.clone())
    }

    /// Has the feed report everything as changed when this file's content changes. Call it before the file is used.
    pub fn depend_on(&mut self, file: PathBuf) {
        self.dependencies.entry(file).or_insert_with_key(|file| content(file));
    }

    /// Takes the changes. `is_flushed` says that the notices of all finished writes have come.
    pub(crate) fn take(&mut self, is_flushed: bool) -> FeedChanges {
        let mut changes = std::mem::take(&mut self.mailbox.mail.lock().changes);
        if !is_flushed
            || !self.is_reported
            || self.dependencies.iter().any(|(file, held)| content(file) != *held)
        {
            changes.add(Path::new(""));
        }
        if changes.is_everything() {
            changes.git = true;
            self.dependencies.clear();
            self.is_reported = is_flushed;
        }
        changes
    }

    /// Whether later changes will name their paths. Otherwise each take reports everything.
    pub(crate) fn is_precise(&self) -> bool {
        self.is_reported
    }

    /// Has the feed report everything as changed, for a reader that could not act on the last changes.
    pub(crate) fn start_over(&mut self) {
        self.is_reported = false;
    }
}

impl FeedWaker {
    pub fn wake(&self) {
        self.0.post(|_| {});
    }

    /// Sleeps until it is woken, and then until writes pause for `lull`, or at most for `longest`. Says whether the workspace is still open.
    pub fn await_pause(&self, lull: Duration, longest: Duration) -> bool {
        let mut mail = self.0.mail.lock();
        self.0.woken.wait_while(&mut mail, |mail| mail.woken_at.is_none() && !mail.is_closed);
        let latest = Instant::now() + longest;
        while let Some(due) =
            mail.woken_at.map(|woken| (woken + lull).min(latest)).filter(|due| *due > Instant::now())
            && !mail.is_closed
        {
            self.0.woken.wait_until(&mut mail, due);
        }
        mail.woken_at = None;
        !mail.is_closed
    }
}

/// The bytes of a file. A folder or a large file is known only by its inode.
fn content(file: &Path) -> Option<Vec<u8>> {
    let found = file.metadata().ok()?;
    if found.is_file() && found.len() <= MAX_DEPENDENCY_BYTES {
        std::fs::read(file).ok()
    } else {
        Some([found.dev(), found.ino()].map(u64::to_le_bytes).concat())
    }
}
