//! The activity on each file of a workspace that traced runs have touched since it was last recorded.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use sidebench_types::Time;

use super::call::Call;
use super::file::{Checkpoint, FileActivity, TracedEvidence};
use super::{Act, CallState, Notice, Thread, Touch, TracedWriter};
use crate::windows::{SHARED_FILE, WAIT_FOR_CLOSE, WAIT_FOR_OTHER_RUN};
use crate::{Author, Evidence};

/// Bounds the memory that checkpoints take.
const MOST_CHECKPOINTS: usize = 256;

/// `Content` is what the caller keeps of a file as a checkpoint.
pub struct TracedWrites<Content> {
    files: BTreeMap<String, FileActivity<Content>>,
    /// The files that may have a call. They are few, while thousands may be waiting to be recorded.
    called: BTreeSet<String>,
    /// The paths of the call that is being announced.
    announced_paths: Vec<String>,
    /// When each file last had an untraced write.
    untraced_at: HashMap<String, Instant>,
}

/// A file whose calls may have ended.
pub struct DueCheck {
    pub path: String,
    /// The thread of each call, with its tracer's process.
    pub threads: Vec<(Thread, i32)>,
    pub wants_checkpoint: bool,
    pub is_folder: bool,
}

impl<Content> Default for TracedWrites<Content> {
    fn default() -> Self {
        Self {
            files: BTreeMap::new(),
            called: BTreeSet::new(),
            announced_paths: vec![],
            untraced_at: HashMap::new(),
        }
    }
}

/// What is reported.
impl<Content> TracedWrites<Content> {
    /// Starts to count the notices on the paths of a call that is about to be added.
    pub fn prepare_for_call(&mut self, touches: &[Touch], now: Instant) {
        self.announced_paths.clear();
        for touch in touches {
            self.announced_paths.push(touch.path.clone());
            self.activity(&touch.path, now);
        }
    }

    /// Adds a call just before it is let through. `is_open` says whether any program is writing to a file.
    pub fn add_call(
        &mut self,
        writer: &TracedWriter,
        thread: Thread,
        touches: &[Touch],
        is_open: impl Fn(&str) -> bool,
        now: Instant,
    ) {
        self.announced_paths.clear();
        if let [from @ Touch { is_folder: true, .. }, to] = touches {
            self.move_open_files(&from.path, &to.path, now);
        }
        let mut moving_opens = Vec::new();
        for Touch { path, act, is_folder } in touches {
            self.called.insert(path.clone());
            let file = self.activity(path, now);
            match act {
                Act::Open => file.has_untraced_write |= file.calls.is_empty() && is_open(path),
                // An open file that is renamed is written and closed under its new name.
                Act::Leave if touches.len() > 1 => moving_opens = file.take_opens(),
                Act::Arrive => file.calls.append(&mut moving_opens),
                _ => {}
            }
            file.calls.push(Call::new(writer.clone(), *act, thread, now));
            file.is_folder = *is_folder;
            file.has_left = *act == Act::Leave;
            file.checkpoint = None;
        }
    }

    /// Gives the act that accounts for the notice, if one does.
    pub fn add_notice(&mut self, path: &str, notice: Notice, now: Instant) -> Option<Act> {
        if notice == Notice::Left {
            self.take_opens_in(path);
        }
        // The watch on a moved folder goes on for a moment under the old name.
        let has_calls = self.files.get(path).is_some_and(|file| !file.calls.is_empty());
        if !has_calls && self.moved_folders_around(path, false).any(|folder| folder.has_left) {
            return None;
        }
        let act = if self.concerns(path) { self.activity(path, now).add_notice(notice, now) } else { None };
        if act.is_none() && notice == Notice::Written {
            self.untraced_at.insert(path.into(), now);
        }
        act
    }

    /// Takes in the result of a [`DueCheck`] that began at `began`. The notices up to its end have been added.
    ///
    /// `state_of` is given a thread and its tracer. `checkpoint` is the file's content, with when that was read.
    pub fn apply_check(
        &mut self,
        path: &str,
        began: Instant,
        state_of: impl Fn(Thread, i32) -> Option<CallState>,
        checkpoint: Option<(Content, Instant)>,
    ) {
        let Some(file) = self.files.get_mut(path) else { return };
        file.apply_check(began, |call| state_of(call.thread, call.writer.tracer));
        if file.calls.is_empty() {
            self.called.remove(path);
        }
        if file.calls.is_empty() && file.last_notice_at < began && file.has_one_writer() {
            file.checkpoint = checkpoint.map(|(content, read_at)| Checkpoint { read_at, content });
        }
    }

    /// Ends the opens of a run that has no process left, and gives their paths.
    pub fn end_opens_of(&mut self, tracer: i32) -> Vec<String> {
        let mut paths = Vec::new();
        for (path, file) in &mut self.files {
            let count = file.calls.len();
            file.calls.retain(|call| call.act != Act::Open || call.writer.tracer != tracer);
            if file.calls.len() < count {
                paths.push(path.clone());
            }
        }
        paths
    }

    /// The watcher's queue has overflowed.
    pub fn lose_notices(&mut self, now: Instant) {
        for file in self.files.values_mut() {
            file.lose_notices(now);
        }
    }

    fn move_open_files(&mut self, from: &str, to: &str, now: Instant) {
        for (rest, opens) in self.take_opens_in(from) {
            let path = format!("{to}{rest}");
            self.called.insert(path.clone());
            let file = self.activity(&path, now);
            for mut call in opens {
                // What the file held has been recorded under its old name.
                call.writer.since = Time::MIN;
                // Its writes cause no notice until the folder is watched again.
                file.add_writer(call.writer.clone());
                file.calls.push(call);
            }
        }
    }

    /// Gives the opens by the part of their path after `folder`.
    fn take_opens_in(&mut self, folder: &str) -> Vec<(String, Vec<Call>)> {
        let mut opens = Vec::new();
        // `0` is the character after `/`.
        for (path, file) in self.files.range_mut(format!("{folder}/")..format!("{folder}0")) {
            if !file.calls.is_empty() {
                opens.push((path[folder.len()..].to_owned(), file.take_opens()));
            }
        }
        opens
    }

    fn activity(&mut self, path: &str, now: Instant) -> &mut FileActivity<Content> {
        let folder = self.moved_folders_around(path, true).next();
        let movers = folder.map(|folder| folder.writers.clone()).unwrap_or_default();
        self.files.entry(path.into()).or_insert_with(|| FileActivity::new(movers, now))
    }

    /// Innermost first. A folder that has left says nothing about a file that exists under its old name.
    fn moved_folders_around(&self, path: &str, exists: bool) -> impl Iterator<Item = &FileActivity<Content>> {
        let folders = path.rmatch_indices('/').filter_map(move |(end, _)| self.files.get(&path[..end]));
        folders.filter(move |folder| {
            folder.is_folder && !folder.writers.is_empty() && !(folder.has_left && exists)
        })
    }
}

/// What the recorder asks before it reads a file.
impl<Content> TracedWrites<Content> {
    /// Whether a traced run has touched the file, or has moved a folder around it.
    pub fn concerns(&self, path: &str) -> bool {
        !self.files.is_empty()
            && (self.files.contains_key(path) || self.moved_folders_around(path, false).next().is_some())
    }

    /// Whether this author made all of the file's unrecorded writes. The move of a folder is recorded by itself.
    pub fn is_written_only_by(&self, path: &str, author: &Author) -> bool {
        let Some(file) = self.files.get(path) else { return false };
        file.has_one_writer()
            && file.writers[0].author == *author
            && self.moved_folders_around(path, false).next().is_none()
    }

    /// Whether a call of `author` should wait for another run's call on the file.
    pub fn is_busy(&self, path: &str, author: &Author, now: Instant) -> bool {
        let Some(file) = self.files.get(path) else { return false };
        file.calls.iter().any(|call| {
            !call.has_last_notice()
                && !call.writer.author.is_same_as(author)
                && now < call.announced_at + WAIT_FOR_OTHER_RUN
        })
    }

    pub fn has_notice_since(&self, path: &str, time: Instant) -> bool {
        self.files.get(path).is_some_and(|file| file.last_notice_at >= time)
    }

    /// When the file's calls should be checked, if nobody asks before.
    pub fn next_check_of(&self, path: &str) -> Option<Instant> {
        let file = self.files.get(path)?;
        // An early check only serves a checkpoint, or the move of a folder.
        if self.files.len() > MOST_CHECKPOINTS && !file.is_folder {
            return file.calls.iter().filter_map(Call::latest_check).min();
        }
        file.calls.iter().filter_map(Call::next_check).min()
    }

    /// Whether the evidence on the file may be about to change: by a check, or by the close of an untraced writer.
    pub fn is_writer_unknown(&self, path: &str, now: Instant) -> bool {
        let Some(file) = self.files.get(path) else { return false };
        let may_be_shared = self.untraced_at.contains_key(path)
            && file.has_one_writer()
            && now < file.last_traced_at + WAIT_FOR_CLOSE;
        file.awaits_check() || may_be_shared
    }

    pub fn next_check(&self) -> Option<Instant> {
        self.called.iter().filter_map(|path| self.next_check_of(path)).min()
    }

    pub fn due_checks(&self, now: Instant) -> Vec<DueCheck> {
        let mut checks = Vec::new();
        for (path, file) in self.called.iter().filter_map(|path| self.files.get_key_value(path)) {
            if file.calls.iter().filter_map(Call::next_check).any(|due| due <= now) {
                checks.push(DueCheck {
                    path: path.clone(),
                    threads: file.calls.iter().map(|call| (call.thread, call.writer.tracer)).collect(),
                    wants_checkpoint: self.files.len() <= MOST_CHECKPOINTS
                        && file.has_one_writer()
                        && !file.is_folder,
                    is_folder: file.is_folder,
                });
            }
        }
        checks
    }
}

/// What the recorder takes when it has read a file. `read_after` is a time before that read.
impl<Content> TracedWrites<Content> {
    /// The content after a traced write that an untraced one has followed, with the evidence for that first write.
    pub fn take_checkpoint(&mut self, path: &str, read_after: Instant) -> Option<(Content, TracedEvidence)> {
        let file = self.files.get_mut(path).filter(|file| file.has_untraced_write)?;
        let checkpoint = file.checkpoint.take_if(|checkpoint| checkpoint.read_at < read_after)?;
        let writer = file.writers.pop()?;
        let evidence = vec![writer.evidence()];
        Some((checkpoint.content, TracedEvidence { evidence, since: writer.since, writers: vec![writer] }))
    }

    /// A checkpoint is of no use once a later state of the file is recorded.
    pub fn drop_checkpoint(&mut self, path: &str) {
        if let Some(file) = self.files.get_mut(path) {
            file.checkpoint = None;
        }
    }

    /// `None` if no traced run has written to the file. `exists` says whether the read found it.
    pub fn take_evidence(&mut self, path: &str, exists: bool, read_after: Instant) -> Option<TracedEvidence> {
        let own = self.files.get(path).filter(|file| !file.writers.is_empty() || file.has_untraced_write);
        let evidence =
            own.or(self.moved_folders_around(path, exists).next()).and_then(FileActivity::evidence);
        if self.files.get(path).is_some_and(|file| !file.is_folder) {
            self.mark_recorded(path, read_after);
        }
        evidence
    }

    /// The evidence on a file's unrecorded writes, which stays for its next change too.
    pub fn peek_evidence(&self, path: &str) -> Option<TracedEvidence> {
        self.files.get(path)?.evidence()
    }

    /// Gives back evidence whose change could not be stored.
    pub fn put_back(&mut self, path: &str, taken: TracedEvidence, now: Instant) {
        let file = self.activity(path, now);
        file.has_untraced_write |= taken.evidence.contains(&Evidence::UntracedWrite);
        for writer in taken.writers {
            file.add_writer(writer);
        }
    }

    /// Forgets the file's writers, unless a notice has come since the read. Says whether it did.
    pub fn mark_recorded(&mut self, path: &str, read_after: Instant) -> bool {
        let Some(file) = self.files.get_mut(path).filter(|file| file.last_notice_at < read_after) else {
            return false;
        };
        file.clear();
        true
    }

    /// Forgets the files with no unfinished call, once all notices before `taken_at` are recorded.
    pub fn forget_recorded(&mut self, taken_at: Instant, is_open: impl Fn(&str) -> bool) {
        self.untraced_at.retain(|_, written| taken_at < *written + SHARED_FILE);
        self.files.retain(|path, file| {
            !file.calls.is_empty()
                || file.last_notice_at >= taken_at
                || is_open(path)
                || self.announced_paths.contains(path)
        });
        self.called.retain(|path| self.files.contains_key(path));
    }
}
