//! Serves a tracer: before each write of a traced run, has what is there recorded as someone else's.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use sidebench_error::{IoContext, Result};
use sidebench_store::Time;
use sidebench_trace::{Act, Answer, Caller, Request, Touch, Wire};

use super::{IgnoreRules, Tracee, WatchMode};
use crate::Workspace;
use crate::disk::Snapshot;

/// How long a call waits for another run's call on the same file to end.
const TURN_PATIENCE: Duration = Duration::from_millis(100);
/// How often to record a file again that others go on writing to. After that, the change is ambiguous.
const MOST_TRIES: usize = 4;
/// Reading the ignore rules costs more than all the rest of a call.
const RULES_KEPT: Duration = Duration::from_secs(1);

/// The run that a tracer speaks for.
pub trait Traced {
    /// As it is now.
    fn tracee(&self) -> Result<Tracee>;
    /// Evidence has to decide from now on, for this reason.
    fn fall_back(&self, why: &str) -> Result<()>;
    /// It changed these files or folders unannounced.
    fn missed(&self, since: Time, paths: &[String]) -> Result<()>;
}

impl Workspace {
    /// Answers a tracer's hello, which has been read, and all that follows. Returns when either side is done.
    pub fn serve_tracer(&self, mut wire: Wire, run: &impl Traced) -> Result<()> {
        let (mut answer, mut rules) = (Answer::Noted { ignored: vec![] }, None);
        loop {
            self.watcher.check_folder();
            if self.watcher.mode().0 != WatchMode::Watching {
                return run
                    .fall_back("the workspace is not being watched")
                    .map(|()| drop(wire.send(&Answer::Unwanted)));
            }
            let Ok(request) = wire.send(&answer).and_then(|()| wire.receive(None)) else {
                return self.after_last_write(run);
            };
            let mut ignored = Vec::new();
            let outcome = match request {
                _ if self.is_closed() => return Ok(()),
                Request::Hello { .. } => Ok(()),
                Request::Done => self.after_last_write(run),
                Request::Blind(why) => run.fall_back(&why),
                Request::Missed { since, paths } => run.missed(since.into(), &paths),
                Request::Writing { thread, touches } => {
                    rules.take_if(|(_, read): &mut (_, Instant)| read.elapsed() > RULES_KEPT);
                    let (kept, _) =
                        rules.get_or_insert_with(|| (IgnoreRules::new(&self.jail), Instant::now()));
                    let are_rules_next = touches.iter().any(|touch| touch.path.ends_with(".gitignore"));
                    let outcome = self.before_write(run, thread, touches, kept, &mut ignored);
                    rules.take_if(|_| are_rules_next);
                    outcome
                }
            };
            // The run goes on whatever happens here.
            outcome.unwrap_or_else(|error| self.warn(&error));
            answer = Answer::Noted { ignored };
        }
    }

    fn before_write(
        &self,
        run: &impl Traced,
        thread: u32,
        touches: Vec<Touch>,
        rules: &mut IgnoreRules,
        ignored: &mut Vec<String>,
    ) -> Result<()> {
        let mut followed = Vec::new();
        for touch in touches {
            let holds_known =
                |path: &str| self.store.read(|db| db.known_stamps(self.id, path)).map(|all| !all.is_empty());
            if !rules.ignores(&touch.path, touch.is_folder) || holds_known(&touch.path)? {
                followed.push(touch);
                continue;
            }
            for (end, _) in touch.path.match_indices('/') {
                if rules.ignores(&touch.path[..end], true) && !holds_known(&touch.path[..end])? {
                    ignored.push(touch.path[..end].into());
                    break;
                }
            }
        }
        if followed.is_empty() {
            return Ok(());
        }
        let (mut tracee, caller) = (run.tracee()?, Caller::stopped(thread));
        tracee.is_git = caller.is_git();
        // The shell may have made that file a moment before the run began. If it is empty, nothing is at stake.
        // Nor is it if a file that the journal has gets another name.
        let is_known_moved = match &followed[..] {
            [from, _] if from.act == Act::Leave => {
                self.store.read(|db| db.known_file(self.id, &from.path))?.is_some()
            }
            _ => false,
        };
        if is_known_moved || followed.iter().all(|touch| self.is_emptied_for(touch)) {
            tracee.since = Time::MIN;
        }
        let await_turn = || self.watcher.await_calls_of_others(&followed, &tracee.author, TURN_PATIENCE);
        // First without the lock, which that other run may need before it can close the file.
        await_turn();
        let _announcing = self.announcing.lock();
        await_turn();
        self.watcher.trails(|trails| trails.heed(&followed));
        let mut outcomes = (0..MOST_TRIES).map(|_| self.record_others_writes(&followed, &tracee, rules));
        let outcome = outcomes.find(|is_level| *is_level != Ok(false));
        self.watcher.expect(&tracee, caller, &followed);
        outcome.transpose().map(drop)
    }

    /// As by `> file`, which is part of the command.
    fn is_emptied_for(&self, Touch { path, act, .. }: &Touch) -> bool {
        *act == Act::Inherit && self.jail.root().join(path).metadata().is_ok_and(|it| it.len() == 0)
    }

    fn after_last_write(&self, run: &impl Traced) -> Result<()> {
        let tracer = run.tracee()?.tracer;
        self.watcher.flush();
        self.look_at_callers();
        let left = self.watcher.trails(|trails| trails.end_opens_of(tracer));
        left.iter().for_each(|path| self.watcher.take_as_closed(path));
        if !left.is_empty() {
            self.settle(false);
        }
        Ok(())
    }

    /// Says whether the journal is level with those files, which it is not if they were written to meanwhile.
    fn record_others_writes(
        &self,
        touches: &[Touch],
        tracee: &Tracee,
        rules: &mut IgnoreRules,
    ) -> Result<bool> {
        self.watcher.flush();
        // What git has just done to the files is told apart from this write by being recorded before it.
        if self.watcher.has_heard_of_git() {
            self.settle(false);
        }
        // A new folder may have no watch yet.
        touches.iter().for_each(|touch| self.watch_folder_of(&touch.path));
        // A move is known by its files' bytes, so the run's own writes in a folder are recorded before that moves.
        let moves_a_folder = touches.iter().any(|touch| touch.is_folder);
        let is_others = |path: &&str| {
            moves_a_folder || !self.watcher.trails(|trails| trails.is_own(path, &tracee.author))
        };
        let touches = touches.iter().filter(|touch| !self.is_emptied_for(touch));
        touches
            .clone()
            .filter(|touch| touch.act == Act::Inherit || touch.is_folder)
            .for_each(|touch| self.watcher.take_as_closed(&touch.path));
        let paths: Vec<&str> = touches.map(|touch| touch.path.as_str()).filter(is_others).collect();
        self.watcher.await_closing(|open| paths.contains(&open));
        self.resolve_doubts(paths.iter().copied());

        let (root, max_bytes, read) = (self.jail.dir()?, self.settings().max_file_bytes, Instant::now());
        let (mut differing, mut came_or_went) = (BTreeSet::new(), false);
        for touched in &paths {
            for path in
                self.suspects(&root, touched, rules)?.into_iter().filter(|path| is_others(&path.as_str()))
            {
                let known = self.store.read(|db| db.known_file(self.id, &path))?.map(|known| known.state);
                let found = Snapshot::take(&root, &path, max_bytes).about(&path)?.map(|file| file.state);
                if found != known && !self.watcher.is_being_written(&path) {
                    came_or_went |= found.is_some() != known.is_some();
                    differing.insert(path);
                }
            }
        }
        // It may be one end of a move.
        if came_or_went {
            self.settle(false);
        }
        if !differing.is_empty() {
            self.record(&differing, &self.pass())?;
            self.watcher.flush();
        }
        let closed: Vec<_> = paths.iter().filter(|path| !self.watcher.is_being_written(path)).collect();
        let quiet = self
            .watcher
            .trails(|trails| closed.iter().filter(|path| trails.clear_if_quiet(path, read)).count());
        Ok(quiet == closed.len())
    }
}
