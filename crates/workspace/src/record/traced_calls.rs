//! Serves a tracer. Before a traced process writes to a file, what others have written there is recorded.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use sidebench_attribution::Author;
use sidebench_attribution::traced::{Act, Touch, TracedWriter};
use sidebench_error::{IoContext, Result};
use sidebench_store::{Time, is_escaped};
use sidebench_trace::{Answer, Missed, Request, ThreadReader, Wire, is_of_the_stash};

use super::Recorder;
use super::traced_spares::TracedSpares;
use crate::disk::Snapshot;
use crate::folder_id::folder_id;
use crate::ignore_rules::IgnoreRules;
use crate::jail::split;
use crate::keep::{Pulse, Selector, TracedCall};
use crate::watcher::WatchMode;

/// How often to record a file again that others go on writing to. After that, the change is ambiguous.
const MOST_TRIES: usize = 4;
/// Reading the ignore rules costs more than all the rest of a call, so they are kept for this long.
const RULES_KEPT: Duration = Duration::from_secs(1);

/// No notice says that an ignored file has changed, so its spare is looked at this long after a call.
const SETTLING_PAUSE: Duration = Duration::from_millis(250);

/// The folders that were watched for a tracer's calls, each with its id at the time.
type WatchedFolders = HashMap<String, Option<String>>;

/// The run that a tracer reports for.
pub trait TracedRun {
    /// The run in its current invocation.
    fn writer(&self) -> Result<TracedWriter>;
    /// The run's writes cannot all be seen from now on, for this reason.
    fn fall_back(&self, why: &str) -> Result<()>;
    /// The run changed these files or folders while the daemon was too slow or away.
    fn missed(&self, since: Time, paths: &[String]) -> Result<()>;
    /// Puts a line in the run's transcript.
    fn warn(&self, text: &str) -> Result<()>;
    /// Nothing says whose its calls are at present, so they count as untraced.
    fn is_muted(&self) -> bool {
        false
    }
    /// This process of the run is about to change git's stash.
    fn uses_stash(&self, _pid: i32) {}
}

impl Recorder {
    /// Answers a tracer's hello, which has been read, and all that follows. Returns when either side is done.
    pub fn serve_tracer(&self, mut wire: Wire, run: &impl TracedRun) -> Result<()> {
        let mut ignored = Vec::new();
        let mut spares = TracedSpares::new(self);
        let mut rules_expire = Instant::now();
        let mut settle_at = None;
        let mut watched = WatchedFolders::new();
        let mut threads = ThreadReader::default();
        self.watcher.check_folder();
        loop {
            if self.watcher.mode() != WatchMode::Watching {
                self.fall_back(run, "the workspace is not being watched", &mut wire)?;
                let _ = wire.send(&Answer::Unwanted);
                return Ok(());
            }
            let answer = Answer::Noted { ignored: std::mem::take(&mut ignored) };
            let Ok(request) = wire.send(&answer).and_then(|()| self.next_request(&mut wire, &mut settle_at))
            else {
                return self.after_last_write(run);
            };
            let outcome = match request {
                _ if self.watcher.is_closed() => return Ok(()),
                Request::Hello { .. } => Ok(()),
                Request::Missed { .. } | Request::Writing { .. } if run.is_muted() => Ok(()),
                Request::Done => self.after_last_write(run),
                Request::Blind(why) => self.fall_back(run, &why, &mut wire),
                Request::Warning(text) => run.warn(&text),
                Request::Missed { since, files } => {
                    self.after_missed_calls(run, since.into(), &files, &mut spares)
                }
                Request::Writing { thread, touches } => {
                    if is_of_the_stash(&touches) {
                        run.uses_stash(thread.cast_signed());
                    }
                    if rules_expire <= Instant::now() {
                        spares.selector.refresh();
                        rules_expire = Instant::now() + RULES_KEPT;
                    }
                    if touches.iter().any(|touch| touch.path.ends_with(".gitignore")) {
                        rules_expire = Instant::now();
                    }
                    settle_at.get_or_insert(Instant::now() + SETTLING_PAUSE);
                    run.writer().and_then(|writer| {
                        let look = threads.look(thread);
                        let writer = TracedWriter { is_git: look.is_git, ..writer };
                        let call = TracedCall { writer, thread: look.as_stopped() };
                        self.before_call(
                            &call,
                            &touches,
                            &mut spares,
                            &mut ignored,
                            &mut watched,
                            &mut wire.pulse(),
                        )
                    })
                }
            };
            // The run goes on whatever happens here.
            if let Err(error) = outcome {
                self.warn(&error);
            }
        }
    }

    fn before_call(
        &self,
        call: &TracedCall,
        touches: &[Touch],
        spares: &mut TracedSpares,
        ignored: &mut Vec<String>,
        watched: &mut WatchedFolders,
        pulse: Pulse,
    ) -> Result<()> {
        let count_spares =
            || touches.iter().filter(|touch| self.keeper.spares().by_path.contains_key(&touch.path)).count();
        let mut protect = |spares: &mut TracedSpares| {
            if self.keeps_files()
                && let Err(error) = spares.before_call(call, touches, pulse)
            {
                self.warn(&error);
            }
        };
        protect(spares);
        let protected = count_spares();
        let followed = self.without_ignored(touches.to_vec(), &mut spares.selector, ignored)?;
        if touches.iter().any(|touch| touch.is_folder) {
            watched.clear();
        }
        let outcome = self.before_write(call.clone(), &followed, &mut spares.selector.rules, watched);
        // Recording an earlier write has used that write's spare up.
        if count_spares() < protected {
            protect(spares);
        }
        outcome
    }

    /// Waits for the tracer, and meanwhile records what its calls did to the files that have spares.
    fn next_request(&self, wire: &mut Wire, settle_at: &mut Option<Instant>) -> io::Result<Request> {
        while let Some(time) = *settle_at {
            if let Some(patience) = time.checked_duration_since(Instant::now()).filter(|rest| !rest.is_zero())
            {
                match wire.receive(Some(patience)) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    other => return other,
                }
            }
            if self.has_traced_spares()
                && let Err(error) = self.record_destroyed()
            {
                self.warn(&error);
            }
            *settle_at = self.has_traced_spares().then(|| Instant::now() + SETTLING_PAUSE);
        }
        wire.receive(None)
    }

    /// From here on any file may be destroyed unannounced, so all that need it get a spare now.
    fn fall_back(&self, run: &impl TracedRun, why: &str, wire: &mut Wire) -> Result<()> {
        let was_heard = !run.is_muted();
        run.fall_back(why)?;
        if was_heard {
            self.protect_with_pulse(&run.writer()?.author, "", &mut wire.pulse());
        }
        Ok(())
    }

    fn after_missed_calls(
        &self,
        run: &impl TracedRun,
        since: Time,
        files: &[Missed],
        spares: &mut TracedSpares,
    ) -> Result<()> {
        run.missed(since, &Vec::from_iter(files.iter().map(|file| file.path.clone())))?;
        if self.keeps_files() { spares.record_missed(&run.writer()?.author, since, files) } else { Ok(()) }
    }

    /// Gives the touches that the recorder follows. Adds to `ignored` the outermost folders in which the tracer need
    /// report nothing.
    fn without_ignored(
        &self,
        touches: Vec<Touch>,
        selector: &mut Selector,
        ignored: &mut Vec<String>,
    ) -> Result<Vec<Touch>> {
        let mut followed = Vec::new();
        for touch in touches {
            if !selector.rules.ignores(&touch.path, touch.is_folder) || self.holds_known_file(&touch.path)? {
                match touch.act {
                    _ if is_escaped(&touch.path) => {}
                    Act::RemoveFolder => {}
                    Act::Append => followed.push(Touch { act: Act::Open, ..touch }),
                    Act::Move => followed.push(Touch { act: Act::Leave, ..touch }),
                    _ => followed.push(touch),
                }
                continue;
            }
            for (end, _) in touch.path.match_indices('/') {
                let folder = &touch.path[..end];
                let is_of_no_use = if self.keeps_files() {
                    selector.skips_folder(folder)
                } else {
                    selector.rules.ignores(folder, true)
                };
                if is_of_no_use && !self.holds_known_file(folder)? {
                    ignored.push(folder.into());
                    break;
                }
            }
        }
        Ok(followed)
    }

    fn holds_known_file(&self, path: &str) -> Result<bool> {
        Ok(!self.store.read(|db| db.known_stamps(self.id, path))?.is_empty())
    }

    fn before_write(
        &self,
        TracedCall { mut writer, thread }: TracedCall,
        touches: &[Touch],
        rules: &mut IgnoreRules,
        watched: &mut WatchedFolders,
    ) -> Result<()> {
        if touches.is_empty() {
            return Ok(());
        }
        // Such a file may be older than the run, and yet none of its content is unknown.
        if self.renames_known_file(touches)? || touches.iter().all(|touch| self.is_emptied_for(touch)) {
            writer.since = Time::MIN;
        }
        // The first wait is without the lock, which the other run may need before it can close the file.
        self.watcher.await_calls_of_others(touches, &writer.author);
        let _one_at_a_time = self.traced_call_lock.lock();
        // Git may have moved HEAD an instant before, which only the long way finds out.
        if !writer.is_git && self.is_new_in_watched_folder(touches, watched)? {
            self.watcher.add_traced_call(&writer, thread, touches);
            return Ok(());
        }
        self.watcher.await_calls_of_others(touches, &writer.author);

        self.watcher.traced(|traced| traced.prepare_for_call(touches, Instant::now()));
        let mut is_up_to_date = Ok(false);
        for _ in 0..MOST_TRIES {
            is_up_to_date = self.record_others_writes(touches, &writer.author, rules);
            if is_up_to_date != Ok(false) {
                break;
            }
        }
        self.watcher.add_traced_call(&writer, thread, touches);
        is_up_to_date.map(drop)
    }

    /// Whether the call makes a file of which there is nothing to record first. That spares the wait for the watcher.
    fn is_new_in_watched_folder(&self, touches: &[Touch], watched: &mut WatchedFolders) -> Result<bool> {
        let [Touch { path, act: Act::Open, .. }] = touches else { return Ok(false) };
        let folder = split(path).0;
        let id = folder_id(&self.jail.root().join(folder));
        // Otherwise this call takes the long way, which watches the folder.
        let is_watched = id.is_some() && watched.insert(folder.into(), id.clone()) == Some(id);
        Ok(is_watched
            && self.watcher.is_untouched_in_watched_folder(path)
            && !self.watcher.has_git_notices()
            && self.jail.root().join(path).symlink_metadata().is_err()
            && self.store.read(|db| db.known_file(self.id, path))?.is_none())
    }

    fn renames_known_file(&self, touches: &[Touch]) -> Result<bool> {
        match touches {
            [from, _] if from.act == Act::Leave => {
                Ok(self.store.read(|db| db.known_file(self.id, &from.path))?.is_some())
            }
            _ => Ok(false),
        }
    }

    /// Whether the shell emptied the file just before the run began, as for `> file`. That is part of the command.
    fn is_emptied_for(&self, touch: &Touch) -> bool {
        touch.act == Act::Inherit
            && self.jail.root().join(&touch.path).metadata().is_ok_and(|file| file.len() == 0)
    }

    fn after_last_write(&self, run: &impl TracedRun) -> Result<()> {
        let tracer = run.writer()?.tracer;
        self.watcher.flush();
        self.check_calls();
        let left_open = self.watcher.traced(|traced| traced.end_opens_of(tracer));
        for path in &left_open {
            self.watcher.take_as_closed(path);
        }
        if !left_open.is_empty() {
            self.record_notices();
        }
        self.release_tracer(tracer)
    }

    /// Says whether the journal is up to date with those files, which it is not if they were written to meanwhile.
    fn record_others_writes(
        &self,
        touches: &[Touch],
        author: &Author,
        rules: &mut IgnoreRules,
    ) -> Result<bool> {
        self.watcher.flush();
        // What git has just done to the files is told apart from this write by being recorded before it.
        if self.watcher.has_git_notices() {
            self.record_notices();
        }
        // A move is recognised by its files' bytes, so the run's own writes in a folder are recorded before that moves.
        let moves_a_folder = touches.iter().any(|touch| touch.is_folder);
        let needs_recording = |path: &str| {
            moves_a_folder || !self.watcher.traced(|traced| traced.is_written_only_by(path, author))
        };
        let mut paths = Vec::new();
        for touch in touches {
            // A new folder may have no watch yet.
            self.watch_folder_of(&touch.path);
            if self.is_emptied_for(touch) {
                continue;
            }
            if touch.act == Act::Inherit || touch.is_folder {
                self.watcher.take_as_closed(&touch.path);
            }
            if needs_recording(&touch.path) {
                paths.push(touch.path.as_str());
            }
        }
        self.watcher.await_closing(|open| paths.contains(&open));
        self.await_known_writers(&paths);

        let read_after = Instant::now();
        let root = self.jail.dir()?;
        let max_bytes = self.store.settings().max_file_bytes;
        let mut differing = BTreeSet::new();
        let mut came_or_went = false;
        for touched in &paths {
            for path in
                self.files_to_read(&root, touched, rules)?.into_iter().filter(|path| needs_recording(path))
            {
                let known = self.store.read(|db| db.known_file(self.id, &path))?.map(|known| known.state);
                let found = Snapshot::take(&root, &path, max_bytes).about(&path)?.map(|file| file.state);
                if found != known && !self.watcher.is_being_written(&path) {
                    came_or_went |= found.is_some() != known.is_some();
                    differing.insert(path);
                }
            }
        }
        // A file that came or went may be one end of a move, whose other end is among the notices.
        if came_or_went {
            self.record_notices();
        }
        if !differing.is_empty() {
            self.record(&differing, &self.pass())?;
            self.watcher.flush();
        }
        let mut is_up_to_date = true;
        for path in paths.iter().filter(|path| !self.watcher.is_being_written(path)) {
            is_up_to_date &= self.watcher.traced(|traced| traced.mark_recorded(path, read_after));
        }
        Ok(is_up_to_date)
    }
}
