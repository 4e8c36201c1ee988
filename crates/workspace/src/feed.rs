//! Tells whatever keeps an answer current, such as the content index, where the disk may have changed since it last asked.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::Workspace;
use crate::record::IgnoreRules;

/// Past this many, it is cheaper to look at everything.
const MOST_PATHS: usize = 20_000;
/// Each says how all that is beneath its folder is to be read.
pub const RULE_NAMES: [&str; 6] = [".git", ".gitattributes", ".gitignore", ".ignore", ".jj", ".rgignore"];
const MAX_DEPENDENCY_BYTES: u64 = 1 << 20;

#[derive(Debug, Default)]
pub struct News {
    /// From the root, each with all that is beneath it. The empty path is the whole workspace.
    pub paths: BTreeSet<PathBuf>,
    /// The repository's HEAD, index or refs.
    pub git: bool,
}

pub struct Feed {
    mailbox: Arc<Mailbox>,
    /// Files that no watch covers, and what each held.
    dependencies: BTreeMap<PathBuf, Option<Vec<u8>>>,
    /// Whether every write to the workspace's file system is reported.
    is_reported: bool,
}

/// Lets a thread sleep until its feed has had news, without taking it.
#[derive(Clone)]
pub struct Bell(Arc<Mailbox>);

#[derive(Default)]
struct Mailbox {
    mail: Mutex<Mail>,
    rung: Condvar,
}

#[derive(Default)]
struct Mail {
    news: News,
    rung_at: Option<Instant>,
    is_closed: bool,
}

/// The watcher's ends of the feeds.
#[derive(Default)]
pub(crate) struct Feeds(Vec<Weak<Mailbox>>);

impl News {
    pub fn is_everything(&self) -> bool {
        self.paths.contains(Path::new(""))
    }

    /// No path that is kept lies beneath another.
    pub fn add(&mut self, path: &Path) {
        let path = if self.paths.len() < MOST_PATHS { path } else { Path::new("") };
        if !path.ancestors().any(|folder| self.paths.contains(folder)) {
            let beneath = self.paths.range(path.to_owned()..).take_while(|other| other.starts_with(path));
            Vec::from_iter(beneath.cloned()).iter().for_each(|other| _ = self.paths.remove(other));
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
        self.post(|mail| mail.news.add(path.parent().filter(|_| is_rules).unwrap_or(path)));
    }

    pub(crate) fn tell_of_git(&self) {
        self.post(|mail| mail.news.git = true);
    }

    pub(crate) fn close(&self) {
        self.post(|mail| mail.is_closed = true);
    }

    fn post(&self, change: impl Fn(&mut Mail)) {
        self.0.iter().filter_map(Weak::upgrade).for_each(|mailbox| mailbox.post(&change));
    }
}

impl Mailbox {
    fn post(&self, change: impl FnOnce(&mut Mail)) {
        let mut mail = self.mail.lock();
        change(&mut mail);
        if mail.rung_at.replace(Instant::now()).is_none() || mail.is_closed {
            self.rung.notify_all();
        }
    }
}

impl Feed {
    pub fn bell(&self) -> Bell {
        Bell(self.mailbox.clone())
    }

    /// When this file's content changes, the news is that everything has. Call it before the file is used.
    pub fn depend_on(&mut self, file: PathBuf) {
        self.dependencies.entry(file).or_insert_with_key(|file| content(file));
    }

    /// For one who could not act on the last news.
    pub(crate) fn start_over(&mut self) {
        self.is_reported = false;
    }
}

impl Bell {
    pub fn ring(&self) {
        self.0.post(|_| {});
    }

    /// Sleeps until it is rung, and then until a `lull` or for `longest`. Says whether the workspace is still open.
    pub fn await_lull(&self, lull: Duration, longest: Duration) -> bool {
        let mut mail = self.0.mail.lock();
        self.0.rung.wait_while(&mut mail, |mail| mail.rung_at.is_none() && !mail.is_closed);
        let latest = Instant::now() + longest;
        while let Some(due) =
            mail.rung_at.map(|rung| (rung + lull).min(latest)).filter(|due| *due > Instant::now())
            && !mail.is_closed
        {
            self.0.rung.wait_until(&mut mail, due);
        }
        mail.rung_at = None;
        !mail.is_closed
    }
}

impl Workspace {
    /// Its first news is that everything has changed.
    pub fn feed(&self) -> Feed {
        self.watcher.subscribe()
    }

    /// It covers every write that has finished in a watched folder. So watch a folder before reading it.
    pub fn news(&self, feed: &mut Feed) -> News {
        let is_heard = self.watcher.flush();
        let mut news = std::mem::take(&mut feed.mailbox.mail.lock().news);
        if !is_heard
            || !feed.is_reported
            || feed.dependencies.iter().any(|(file, held)| content(file) != *held)
        {
            news.add(Path::new(""));
        }
        if news.is_everything() {
            news.git = true;
            feed.dependencies.clear();
            feed.is_reported = is_heard && reports_every_write(self.jail.root());
            if feed.is_reported {
                let above = self.jail.root().ancestors().skip(1);
                above
                    .flat_map(|folder| RULE_NAMES.map(|name| folder.join(name)))
                    .for_each(|file| feed.depend_on(file));
                feed.depend_on(self.jail.root().into());
                let git_dirs = self.git_dirs();
                // A repository that git cannot read just now is not watched.
                feed.is_reported = !git_dirs.is_empty()
                    || !self.jail.root().ancestors().any(|folder| folder.join(".git").exists());
                self.git_settings_files(&git_dirs).into_iter().for_each(|file| feed.depend_on(file));
                self.watcher.watch_git(git_dirs);
            }
        }
        news
    }

    /// Gives a function that watches a folder, unless git ignores that, and says whether it does.
    pub fn folder_watcher(&self) -> impl FnMut(&Path) -> bool {
        let mut rules = IgnoreRules::new(&self.jail);
        move |folder| {
            let is_followed = folder.to_str().is_some_and(|folder| !rules.ignores(folder, true));
            if is_followed {
                self.watcher.watch(&self.jail.root().join(folder));
            }
            is_followed
        }
    }
}

/// Of a folder, or of a file that is too large, only which one it is.
fn content(file: &Path) -> Option<Vec<u8>> {
    let found = file.metadata().ok()?;
    match found.is_file() && found.len() <= MAX_DEPENDENCY_BYTES {
        true => std::fs::read(file).ok(),
        false => Some([found.dev(), found.ino()].map(u64::to_le_bytes).concat()),
    }
}

/// A file system that another machine can write to does not. Only inotify is relied on to keep its notices in order.
fn reports_every_write(root: &Path) -> bool {
    /// NFS, SMB, CIFS, SMB2, FUSE, 9P, Ceph, VirtualBox's shared folders, AFS and Lustre.
    const SHARED: [u32; 10] = [
        0x6969,
        0x517b,
        0xff53_4d42,
        0xfe53_4d42,
        0x6573_5546,
        0x0102_1997,
        0x00c3_6400,
        0x786f_4256,
        0x5346_414f,
        0x0bd0_0bd0,
    ];
    cfg!(target_os = "linux")
        && rustix::fs::statfs(root).is_ok_and(|system| !SHARED.contains(&(system.f_type as u32)))
}
