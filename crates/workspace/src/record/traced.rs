//! Serves a tracer: before each write of a traced run, has what is there recorded as someone else's.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use sidebench_error::{IoContext, Result};
use sidebench_store::Time;
use sidebench_trace::{Act, Answer, Request, Touch, Wire, files_being_written};

use super::{IgnoreRules, Tracee, WatchMode};
use crate::Workspace;
use crate::disk::Snapshot;

/// How long a call waits for another run's call on the same file to end.
const TURN_PATIENCE: Duration = Duration::from_millis(100);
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
            if self.watcher.mode().0 == WatchMode::Scanning {
                return run
                    .fall_back("the workspace is not being watched")
                    .map(|()| drop(wire.send(&Answer::Unwanted)));
            }
            let Ok(request) = wire.send(&answer).and_then(|()| wire.receive(None)) else { return Ok(()) };
            let mut ignored = Vec::new();
            let outcome = match request {
                _ if self.is_closed() => return Ok(()),
                Request::Hello { .. } => Ok(()),
                Request::Blind(why) => run.fall_back(&why),
                Request::Missed { since, paths } => run.missed(since.into(), &paths),
                Request::Writing(touches) => {
                    rules.take_if(|(_, read): &mut (_, Instant)| read.elapsed() > RULES_KEPT);
                    let (kept, _) =
                        rules.get_or_insert_with(|| (IgnoreRules::new(&self.jail), Instant::now()));
                    let are_rules_next = touches.iter().any(|touch| touch.path.ends_with(".gitignore"));
                    let outcome = self.before_write(run, touches, kept, &mut ignored);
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
        touches: Vec<Touch>,
        rules: &mut IgnoreRules,
        ignored: &mut Vec<String>,
    ) -> Result<()> {
        let mut followed = Vec::new();
        for touch in touches {
            let holds_known =
                |path: &str| self.store.read(|db| db.known_stamps(self.id, path)).map(|all| !all.is_empty());
            if !rules.ignores(&touch.path, touch.is_folder) || holds_known(&touch.path)? {
                // A new folder may have no watch yet.
                self.watch_folder_of(&touch.path);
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
        let tracee = run.tracee()?;
        let await_turn = || self.watcher.await_calls_of_others(&followed, &tracee.author, TURN_PATIENCE);
        // First without the lock, which that other run may need before it can close the file.
        await_turn();
        let _announcing = self.announcing.lock();
        await_turn();
        self.watcher.flush();
        self.resolve_doubts();
        let recorded = self.record_others_writes(&followed, &tracee, rules);
        self.watcher.expect(&tracee, &followed);
        recorded
    }

    fn record_others_writes(
        &self,
        touches: &[Touch],
        tracee: &Tracee,
        rules: &mut IgnoreRules,
    ) -> Result<()> {
        let is_others = |path: &str| !self.watcher.trails(|trails| trails.is_own(path, &tracee.author));
        let (root, max_bytes) = (self.jail.dir()?, self.settings().max_file_bytes);
        let (mut differing, mut came_or_went) = (BTreeSet::new(), false);
        for touch in touches.iter().filter(|touch| touch.act != Act::Inherit) {
            if is_others(&touch.path) {
                self.watcher.await_closing(|open| open == touch.path);
            }
            for path in self.suspects(&root, &touch.path, rules)?.into_iter().filter(|path| is_others(path)) {
                let known = self.store.read(|db| db.known_file(self.id, &path))?.map(|known| known.state);
                let found = Snapshot::take(&root, &path, max_bytes).about(&path)?.map(|file| file.state);
                let has_trail = self.watcher.trails(|trails| trails.concerns(&path));
                if (found != known || has_trail) && !self.watcher.is_being_written(&path) {
                    came_or_went |= found.is_some() != known.is_some();
                    differing.insert(path);
                }
            }
        }
        // It may be one end of a move.
        if came_or_went {
            self.settle(false);
        }
        self.record(&differing, &self.pass())
    }

    /// Looks at traced processes where the notices do not say whether they have closed a file.
    pub(super) fn resolve_doubts(&self) {
        let looked = Instant::now();
        let Some(tracers) = self.watcher.trails(|trails| trails.doubted(looked)) else { return };
        let open: HashMap<_, _> =
            BTreeSet::from_iter(tracers).into_iter().map(|pid| (pid, files_being_written(pid))).collect();
        self.watcher.flush();
        let has_open = |tracer, path: &str| Some(open.get(&tracer)?.contains(&self.jail.root().join(path)));
        self.watcher.trails(|trails| trails.resolve_doubts(looked, has_open));
    }
}
