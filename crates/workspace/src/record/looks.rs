//! Looks at traced processes, to learn whether their calls have ended.

use std::collections::{HashMap, HashSet};
use std::thread;
use std::time::{Duration, Instant};

use sidebench_trace::files_being_written;

use super::trail::{Call, LAPSE, Landing};
use super::trails::Doubt;
use crate::Workspace;
use crate::disk::Snapshot;

/// The least time between two looks.
pub(super) const LOOK_PAUSE: Duration = Duration::from_millis(1);
const MAX_LANDING_BYTES: usize = 256 << 10;

impl Workspace {
    /// Returns when it is known whose the notices of these files were, as far as that can be known.
    pub(super) fn resolve_doubts<'p>(&self, paths: impl Iterator<Item = &'p str> + Clone) {
        let began = Instant::now();
        let is_doubted = || {
            self.watcher.trails(|trails| {
                paths.clone().any(|path| trails.is_doubted(path) || trails.may_be_shared(path))
            })
        };
        while is_doubted() && began.elapsed() <= LAPSE {
            self.look_at_callers();
            if is_doubted() {
                thread::sleep(LOOK_PAUSE);
            }
        }
    }

    /// The order matters. A call that has been made and whose file is not open has ended, and so has sent all its notices.
    ///
    /// Says whether a folder was moved. Nobody's writes in it are noticed until that is recorded.
    pub(super) fn look_at_callers(&self) -> bool {
        let looked = Instant::now();
        let doubts = self.watcher.trails(|trails| trails.doubts(looked));
        if doubts.is_empty() {
            return false;
        }
        let callers = doubts.iter().flat_map(|doubt| &doubt.callers);
        let made: HashSet<_> = callers
            .filter(|(caller, _, at)| *at + LAPSE <= looked || caller.has_gone_on())
            .map(|(caller, tracer, _)| (*caller, *tracer))
            .collect();
        let tracers = HashSet::<i32>::from_iter(made.iter().map(|(_, tracer)| *tracer));
        let open: HashMap<_, _> = tracers.into_iter().map(|pid| (pid, files_being_written(pid))).collect();
        let landings: Vec<_> = doubts.iter().map(|doubt| self.landing(doubt)).collect();
        self.watcher.flush();
        self.watcher.trails(|trails| {
            for (Doubt { path, .. }, landing) in doubts.iter().zip(landings) {
                let file = self.jail.root().join(path);
                let has_open = |Call { caller, by, .. }: &Call| {
                    made.contains(&(*caller, by.tracer)).then(|| open[&by.tracer].contains(&file))
                };
                trails.see(path, looked, has_open, landing);
            }
        });
        doubts.iter().any(|doubt| doubt.is_folder)
    }

    fn landing(&self, doubt: &Doubt) -> Option<Landing> {
        let most = MAX_LANDING_BYTES.min(self.settings().max_file_bytes);
        let root = self.jail.dir().ok().filter(|_| doubt.may_land)?;
        if root.symlink_metadata(&doubt.path).is_ok_and(|it| it.len() > most as u64) {
            return None;
        }
        let file = Snapshot::take(&root, &doubt.path, most).ok()?;
        // A truncation shows before it is reported, so an empty file may be the next writer's doing.
        file.as_ref().is_none_or(|file| file.metadata.len() > 0).then(|| Landing { at: Instant::now(), file })
    }
}
