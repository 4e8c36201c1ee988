//! Looks at the paths that have spares, once the calls on them have ended, and records those that have changed.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use sidebench_attribution::traced::Progress;
use sidebench_attribution::{CommandSpan, Credit, Evidence};
use sidebench_error::Result;
use sidebench_store::{FileState, NewChange, unescape_path};
use sidebench_trace::{ThreadReader, files_being_written, files_written_by_others};

use super::compare::Pass;
use super::protecting::Threat;
use super::{Recorder, Rows, WriteLock};
use crate::disk::{FULLY_HASHED_BYTES, Identity, is_repository_at};
use crate::jail::split;
use crate::keep::{Copy, Lane, Need, Original, Spare, TracedCall, database_family};
use crate::secrets::is_secret;

/// A spare to look at, with the call that it had when it was chosen.
struct Due {
    path: String,
    call: Option<TracedCall>,
    /// That call has surely been made. If the file is as it was, the call had no effect.
    is_past: bool,
}

enum Finding {
    Unchanged,
    /// The recorder has yet to record the file.
    Pending,
    /// The file has changed, and that is not for the journal.
    Obsolete,
    Changed(Option<FileState>),
    Moved(String),
    /// The recorder follows the file, and has missed the change.
    ChangedUnseen(FileState),
}

/// One look at some spares, under the write lock.
struct Settling<'a> {
    lock: &'a WriteLock<'a>,
    pass: &'a Pass,
    rows: Rows,
    /// The names of the files of each database that has changed.
    databases: HashSet<String>,
    /// For each tracer, the files that programs outside it have open for writing.
    written_by_others: HashMap<i32, HashSet<PathBuf>>,
}

impl Recorder {
    /// Records what traced calls and ended invocations have destroyed, and throws away the spares that nothing needs.
    pub fn record_destroyed(&self) -> Result<()> {
        self.release_ended_holds()?;
        self.settle(|_, spare| spare.call.is_some() || !spare.is_held, &self.pass())
    }

    /// As [`Self::record_destroyed`], for a tracer that has no process left.
    pub(super) fn release_tracer(&self, tracer: i32) -> Result<()> {
        for spare in self.keeper.spares().by_path.values_mut() {
            spare.tracer.take_if(|own| *own == tracer);
        }
        self.record_destroyed()
    }

    pub(super) fn has_traced_spares(&self) -> bool {
        self.keeper.spares().by_path.values().any(|spare| spare.call.is_some())
    }

    pub(super) fn settle(&self, is_meant: impl Fn(&str, &Spare) -> bool, pass: &Pass) -> Result<()> {
        let mut chosen = Vec::new();
        for (path, spare) in self.keeper.spares().by_path.iter().filter(|(path, spare)| is_meant(path, spare))
        {
            chosen.push((path.clone(), spare.call.clone()));
        }
        let due = self.without_calls_under_way(chosen);
        if due.is_empty() {
            return Ok(());
        }
        // The recorder's own changes come first, since they take the spares of the files that it follows.
        self.watcher.flush();
        self.record_notices();
        let lock = self.write_lock()?;
        lock.record_spares(due, pass)?;
        self.keeper.clear_log_if_unused();
        drop(lock);
        self.store.limit_kept_files()
    }

    /// The order matters, as in `call_checks`: threads, and then open files.
    fn without_calls_under_way(&self, chosen: Vec<(String, Option<TracedCall>)>) -> Vec<Due> {
        let mut progress = HashMap::new();
        // A thread has made every call but its newest.
        let mut newest = HashMap::new();
        for call in chosen.iter().filter_map(|(_, call)| call.as_ref()) {
            let known = newest.entry(call.thread.id).or_insert(call.thread);
            if call.thread.sleeps > known.sleeps {
                *known = call.thread;
            }
        }
        for thread in newest.into_values() {
            progress.insert(thread, ThreadReader::default().look(thread.id).progress_since(thread));
        }
        let mut open_files = HashMap::new();
        let mut due = Vec::new();
        for (path, call) in chosen {
            let Some(TracedCall { writer, thread }) = &call else {
                due.push(Due { path, call, is_past: true });
                continue;
            };
            let progress = progress.get(thread).copied().unwrap_or(Progress::Past);
            let open = open_files.entry(writer.tracer).or_insert_with(|| files_being_written(writer.tracer));
            if progress != Progress::InCall && !open.contains(&self.jail.root().join(unescape_path(&path))) {
                due.push(Due { path, call, is_past: progress == Progress::Past });
            }
        }
        due
    }
}

impl WriteLock<'_> {
    /// For an operation, which cannot wait for a call to end.
    pub(crate) fn record_spares_at<'p>(
        &self,
        paths: impl Iterator<Item = &'p str>,
        pass: &Pass,
    ) -> Result<()> {
        let spares = self.recorder.keeper.spares();
        let due = |path: &str| {
            let call = spares.by_path.get(path)?.call.clone();
            Some(Due { path: path.into(), is_past: call.is_none(), call })
        };
        let due: Vec<Due> = paths.filter_map(due).collect();
        drop(spares);
        self.record_spares(due, pass)
    }

    fn record_spares(&self, mut due: Vec<Due>, pass: &Pass) -> Result<()> {
        // What is in a folder comes before the folder, and a rename before the file that it replaced is looked at.
        let spares = self.recorder.keeper.spares();
        due.sort_by_cached_key(|it| {
            let spare = spares.by_path.get(&it.path);
            let is_folder = spare.and_then(Spare::identity).is_some_and(Identity::is_folder);
            let depth = if is_folder { usize::MAX - it.path.len() } else { 0 };
            (depth, spare.is_none_or(|spare| spare.destination.is_none()))
        });
        drop(spares);
        let mut settling = Settling {
            lock: self,
            pass,
            rows: Rows::default(),
            databases: self.changed_databases(&due),
            written_by_others: HashMap::new(),
        };
        let outcome = due.iter().try_for_each(|due| settling.settle(due));
        // The spares that are in the rows are nowhere else, so those are committed whatever has failed.
        self.commit_found(&settling.rows).and(outcome)
    }

    /// A database's files are one state, so those that are as they were are kept with the others.
    fn changed_databases(&self, due: &[Due]) -> HashSet<String> {
        let mut names = HashSet::new();
        // A reader writes to `-shm` too.
        for Due { path, .. } in due.iter().filter(|it| !it.path.ends_with("-shm")) {
            let spare = self
                .recorder
                .keeper
                .spares()
                .by_path
                .get(path)
                .map(|it| (it.identity(), it.expects_change()));
            if spare
                .is_some_and(|(was, expects_change)| expects_change && was != Identity::at(&self.root, path))
            {
                names.extend(database_family(&self.root, path).into_iter().flatten());
            }
        }
        names
    }

    /// Stores the content that was left to git, since the repository has gone.
    pub(super) fn store_files_left_to_git(&self) -> Result<()> {
        let paths = self.recorder.store.read(|db| db.files_left_to_git(self.recorder.id))?;
        self.preserve_paths(&Vec::from_iter(paths.iter().map(String::as_str)))
    }
}

impl Settling<'_> {
    fn settle(&mut self, Due { path, call, is_past }: &Due) -> Result<()> {
        let keeper = &self.lock.recorder.keeper;
        let Some(spare) = keeper.spares().by_path.get(path).filter(|spare| spare.call == *call).cloned()
        else {
            return Ok(());
        };
        let finding = self.look(path, &spare)?;
        if path == ".git" && matches!(finding, Finding::Changed(_) | Finding::Moved(_)) {
            // The mirror is read for the files that have gone with it.
            self.lock.store_files_left_to_git()?;
        }
        let mut spares = keeper.spares();
        // Another call may have come meanwhile.
        let Some(current) = spares.by_path.get_mut(path).filter(|spare| spare.call == *call) else {
            return Ok(());
        };
        match finding {
            Finding::Pending => return Ok(()),
            Finding::Unchanged if !is_past || !rest(path, current) => return Ok(()),
            _ => {}
        }
        spares.remove(path);
        drop(spares);
        match finding {
            Finding::Changed(after) => self.add_change(path, spare, after),
            Finding::ChangedUnseen(after) => {
                let before = spare.original.as_ref().map(|original| self.lock.watched_state(original, after));
                let change = NewChange::new(path, before, Some(after), &self.credit(path, &spare));
                self.rows.add_unseen(change, spare);
            }
            Finding::Moved(to) => self.add_move(path, &spare, &to),
            _ => keeper.discard(&spare),
        }
        Ok(())
    }

    fn look(&self, path: &str, spare: &Spare) -> Result<Finding> {
        let root = &self.lock.root;
        let now = Identity::at(root, path);
        let was = spare.identity();
        if let Some(folder) = was.filter(|was| was.is_folder()) {
            return self.look_at_folder(path, spare, folder, now);
        }
        let now = now.filter(|now| !now.is_folder());
        let is_expected = spare.lane == Lane::Unwatched && spare.expects_change();
        let is_kept_with_others = is_expected && self.databases.contains(path) && now.or(was).is_some();
        if is_kept_with_others && self.destination(spare).is_none() && self.lock.known(path)?.is_none() {
            return Ok(Finding::Changed(now.map(|now| now.state(root, path))));
        }
        if now == was {
            return Ok(Finding::Unchanged);
        }
        if path.ends_with("-shm")
            && is_expected
            && now.zip(was).is_some()
            && database_family(root, path).is_some()
        {
            return Ok(Finding::Obsolete);
        }
        let known = self.lock.known(path)?;
        if spare.lane == Lane::Watched || known.is_some() {
            let state = self.lock.snapshot(path).ok().flatten().map(|file| file.state);
            if known.is_some_and(|known| Some(known.state) != state) {
                return Ok(Finding::Pending);
            }
            // The version of a huge file comes from its ends. And a file may be adopted just after it was written.
            let is_unseen =
                spare.lane == Lane::Unwatched || now.is_some_and(|now| now.size > FULLY_HASHED_BYTES);
            return Ok(match state.filter(|_| is_unseen && spare.expects_change()) {
                Some(state) if was.is_some() && !self.is_harmless(path, spare, now) => {
                    Finding::ChangedUnseen(state)
                }
                _ => Finding::Obsolete,
            });
        }
        if !spare.expects_change() {
            return Ok(Finding::Obsolete);
        }
        if let Some(to) = self.destination(spare).filter(|_| now.is_none()) {
            return Ok(Finding::Moved(to));
        }
        let after = now.map(|now| now.state(root, path));
        let before = spare.original.as_ref().map(|original| self.lock.unwatched_state(original));
        let is_same = before.map(|state| state.version) == after.map(|state| state.version);
        Ok(if is_same || self.is_harmless(path, spare, now) {
            Finding::Obsolete
        } else {
            Finding::Changed(after)
        })
    }

    fn look_at_folder(
        &self,
        path: &str,
        spare: &Spare,
        was: Identity,
        now: Option<Identity>,
    ) -> Result<Finding> {
        let root = &self.lock.root;
        let is_repository = split(path).1 == ".git";
        if now.is_some_and(|now| now.is_same_file(was)) && (!is_repository || is_repository_at(root, path)) {
            return Ok(Finding::Unchanged);
        }
        if !spare.expects_change() || now.is_some() && !is_repository {
            return Ok(Finding::Obsolete);
        }
        if let Some(to) = self.destination(spare) {
            // A folder with files in it follows them.
            let is_empty =
                root.read_dir(unescape_path(&to)).is_ok_and(|mut entries| entries.next().is_none());
            return Ok(if is_repository || is_empty { Finding::Moved(to) } else { Finding::Obsolete });
        }
        // A folder comes back with any file in it, though only with the usual mode.
        let Recorder { store, id, .. } = self.lock.recorder;
        let has_usual_mode = Identity::at(root, ".").is_some_and(|root| root.mode == was.mode);
        let Some(since) =
            spare.call.as_ref().map(|call| call.writer.since).filter(|_| has_usual_mode && !is_repository)
        else {
            return Ok(Finding::Changed(None));
        };
        let held_files = self.rows.has_changes_beneath(path)
            || store.read(|db| db.has_changes_beneath(*id, path, db.newest_change_before(since)?))?;
        Ok(if held_files { Finding::Obsolete } else { Finding::Changed(None) })
    }

    /// Where the file is now, if it was renamed to another path that the recorder does not follow.
    fn destination(&self, spare: &Spare) -> Option<String> {
        let to = spare.destination.clone()?;
        let there = Identity::at(&self.lock.root, &to).filter(|there| Some(*there) == spare.identity())?;
        let is_repository =
            matches!(spare.original, Some(Original { copy: Copy::Link(_) | Copy::Missing(..), .. }))
                && there.is_folder();
        let is_unwatched = if there.is_folder() {
            is_repository == (split(&to).1 == ".git")
        } else {
            self.lock.known(&to) == Ok(None)
        };
        is_unwatched.then_some(to)
    }

    /// Whether all of the file's bytes are still there, as after `touch` or an append.
    fn is_harmless(&self, path: &str, spare: &Spare, now: Option<Identity>) -> bool {
        let recorder = self.lock.recorder;
        let (Some(original @ Original { copy: Copy::Separate(name), .. }), Some(now)) =
            (&spare.original, now.filter(|now| !now.is_symlink()))
        else {
            return false;
        };
        let may_have_grown = now.is_same_file(original.identity)
            && !is_secret(path)
            && database_family(&self.lock.root, path).is_none();
        if now.size != original.size && !(may_have_grown && now.size > original.size) {
            return false;
        }
        // After an earlier change by the same invocation, an undo has to know how the file was left.
        let author = self.credit_by(path, &spare.evidence).author;
        let threat =
            Threat { path, lane: Lane::Watched, identity: None, need: Need::Write, destination: None };
        recorder.state_left_by(&author, &self.lock.root, &threat).is_none()
            && recorder.keeper.is_start_of(name, &self.lock.root, path)
    }

    fn add_change(&mut self, path: &str, spare: Spare, after: Option<FileState>) {
        let before = spare.original.as_ref().map(|original| self.lock.unwatched_state(original));
        let change = NewChange::new(path, before, after, &self.credit(path, &spare));
        self.rows.add_unwatched(change, Some(spare));
    }

    fn add_move(&mut self, from: &str, spare: &Spare, to: &str) {
        let keeper = &self.lock.recorder.keeper;
        let replaced = keeper.spares().remove(to);
        if let Some(replaced) = replaced.filter(|replaced| replaced.original.is_some()) {
            self.add_change(to, replaced, None);
        }
        if let Some(identity) = spare.identity() {
            let state = identity.state(&self.lock.root, to);
            let change = NewChange::moved(from, to, state, state, &self.credit_by(to, &spare.evidence));
            self.rows.add_unwatched(change, None);
        }
        keeper.discard(spare);
    }

    /// A tracer does not see what another program writes through a descriptor of its own, as a database server does.
    fn credit(&mut self, path: &str, spare: &Spare) -> Credit {
        let now = Identity::at(&self.lock.root, path);
        let is_in_place = now.zip(spare.identity()).is_some_and(|(now, was)| now.is_same_file(was));
        if let Some(TracedCall { writer, .. }) = spare.call.as_ref().filter(|_| is_in_place) {
            let written = self
                .written_by_others
                .entry(writer.tracer)
                .or_insert_with(|| files_written_by_others(writer.tracer));
            if written.contains(&self.lock.recorder.jail.root().join(unescape_path(path))) {
                return self
                    .credit_by(path, &[Evidence::Command(CommandSpan::throughout(writer.author.clone()))]);
            }
        }
        self.credit_by(path, &spare.evidence)
    }

    fn credit_by(&self, path: &str, evidence: &[Evidence]) -> Credit {
        self.lock.recorder.credit_with(path, self.pass, evidence)
    }
}

/// Notes that nothing is about to change an unchanged file any more. Says whether its spare can go.
fn rest(path: &str, spare: &mut Spare) -> bool {
    spare.call = None;
    spare.evidence.clear();
    spare.destination = None;
    // A link is quick to make again, and must not outlast its command. A repository may be half removed.
    let is_worth_keeping =
        split(path).1 == ".git" || matches!(spare.original, Some(Original { copy: Copy::Separate(_), .. }));
    !spare.is_held && (spare.tracer.is_none() || !is_worth_keeping)
}
