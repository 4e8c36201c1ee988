//! Matches the calls that tracers announce with the watcher's notices, and so knows who has written to a file since
//! it was last recorded. A notice that no call accounts for is a stranger's.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use sidebench_store::{Author, AuthorKind, Cause, Credit, Time};
use sidebench_trace::{Act, Touch};

use crate::disk::Snapshot;

/// A close that comes this soon after an open is taken for that open's, without a look at the process.
const PROMPT: Duration = Duration::from_millis(20);
/// A call that has had no effect for this long has failed, unless its file is still open.
const LAPSE: Duration = Duration::from_secs(1);
/// Bounds the memory of landings.
const MOST_LANDINGS: usize = 256;

/// A traced run, as the author of a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tracee {
    pub author: Author,
    /// When its invocation began. It did not create a file that is older.
    pub since: Time,
    /// The process beneath which it runs.
    pub tracer: i32,
}

/// What the system says has happened to a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Created,
    Written,
    Closed,
    Attributes,
    Left,
    Arrived,
}

#[derive(Default)]
pub(super) struct Trails {
    by_path: HashMap<String, Trail>,
    /// The number of the last landing, and of the last that all notices before it have been heard for.
    landings: u64,
    heard_through: u64,
}

struct Trail {
    calls: Vec<Call>,
    /// How many closes have come that are not yet known to be those of `calls`.
    closes: usize,
    writers: Vec<Tracee>,
    has_stranger: bool,
    /// It was moved, and stands for the files in it.
    is_folder: bool,
    heard_at: Instant,
    landing: Option<Landing>,
}

/// One that has been let through, and whose end has not been seen.
struct Call {
    by: Tracee,
    act: Act,
    at: Instant,
    is_seen_open: bool,
}

/// The file just after a traced write, so that a stranger's write before the next recording is a change of its own.
struct Landing {
    number: u64,
    at: Instant,
    file: Option<Snapshot>,
}

/// A traced write that a stranger's has followed.
pub(super) struct Landed {
    pub(super) by: Tracee,
    pub(super) file: Option<Snapshot>,
}

impl Trail {
    fn new(writers: Vec<Tracee>, is_folder: bool) -> Self {
        Self {
            calls: vec![],
            closes: 0,
            writers,
            has_stranger: false,
            is_folder,
            heard_at: Instant::now(),
            landing: None,
        }
    }

    fn opens(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.act == Act::Open)
    }

    fn take_opens(&mut self) -> Vec<Call> {
        self.closes = 0;
        self.calls.extract_if(.., |call| call.act == Act::Open).collect()
    }

    fn add_writer(&mut self, writer: Tracee) {
        self.writers.retain(|other| !other.author.is_surely(&writer.author));
        self.writers.push(writer);
    }

    /// Says whether a call accounts for it.
    fn account_for(&mut self, sign: Sign) -> bool {
        let ends = match sign {
            Sign::Created | Sign::Arrived => Some(Act::Arrive),
            Sign::Written => Some(Act::Truncate),
            Sign::Attributes => Some(Act::SetMode),
            Sign::Left => Some(Act::Leave),
            Sign::Closed => None,
        };
        if let Some(at) = self.calls.iter().position(|call| Some(call.act) == ends) {
            let call = self.calls.remove(at);
            self.add_writer(call.by);
            return true;
        }
        if matches!(sign, Sign::Left | Sign::Arrived) {
            // Whoever has it open now writes to a file of another name, or of none.
            self.take_opens();
        }
        let openers: Vec<Tracee> = self.opens().map(|call| call.by.clone()).collect();
        self.closes += usize::from(sign == Sign::Closed && !openers.is_empty());
        let is_accounted = !openers.is_empty() && self.closes <= openers.len();
        if self.closes == 1 && openers.len() == 1 && self.opens().all(|call| call.at.elapsed() < PROMPT) {
            self.take_opens();
        }
        // A close alone changes nothing, and a program sets a file's times after it has written it.
        let is_harmless = openers.is_empty() && matches!(sign, Sign::Closed | Sign::Attributes);
        openers.into_iter().for_each(|opener| self.add_writer(opener));
        is_accounted || is_harmless
    }

    fn doubt_due(&self) -> Option<Instant> {
        self.calls.iter().filter(|call| !call.is_seen_open).map(|call| call.at + LAPSE).min()
    }

    fn is_doubted(&self, now: Instant) -> bool {
        self.closes > 0 || self.doubt_due().is_some_and(|due| due <= now)
    }
}

impl Trails {
    /// The path's own trail, or that of a folder in which it was moved.
    fn covering(&self, path: &str) -> Option<&Trail> {
        let folders = path.rmatch_indices('/').filter_map(|(end, _)| self.by_path.get(&path[..end]));
        let mut trails = self.by_path.get(path).into_iter().chain(folders.filter(|trail| trail.is_folder));
        trails.find(|trail| !trail.writers.is_empty())
    }

    pub(super) fn concerns(&self, path: &str) -> bool {
        !self.by_path.is_empty() && (self.by_path.contains_key(path) || self.covering(path).is_some())
    }

    /// Whether all that is unrecorded there is this author's.
    pub(super) fn is_own(&self, path: &str, author: &Author) -> bool {
        self.covering(path)
            .is_some_and(|trail| !trail.has_stranger && trail.writers.iter().all(|it| it.author == *author))
    }

    /// Whether another run's call was let through less than `patience` ago, and has not ended.
    pub(super) fn is_busy(&self, path: &str, author: &Author, patience: Duration) -> bool {
        let is_under_way = |call: &Call| !call.by.author.is_surely(author) && call.at.elapsed() < patience;
        self.by_path.get(path).is_some_and(|trail| trail.closes == 0 && trail.calls.iter().any(is_under_way))
    }

    /// What others wrote there has been recorded, unless `is_open_elsewhere` says that a program has the file open.
    pub(super) fn expect(
        &mut self,
        by: &Tracee,
        touches: &[Touch],
        is_open_elsewhere: impl Fn(&str) -> bool,
    ) {
        let mut carried = Vec::new();
        for Touch { path, act, is_folder } in touches {
            let is_own = self.is_own(path, &by.author);
            let is_shared = *act != Act::Inherit && is_open_elsewhere(path);
            let trail = self.by_path.entry(path.clone()).or_insert_with(|| Trail::new(vec![], false));
            if trail.calls.is_empty() && !is_own && (trail.writers.is_empty() || !is_shared) {
                *trail = Trail { has_stranger: is_shared && *act == Act::Open, ..Trail::new(vec![], false) };
            }
            // An open file that is renamed is written and closed under its new name.
            match act {
                Act::Leave if touches.len() > 1 => carried = trail.take_opens(),
                Act::Arrive => trail.calls.append(&mut carried),
                _ => {}
            }
            let act = if *act == Act::Inherit { Act::Open } else { *act };
            trail.calls.push(Call { by: by.clone(), act, at: Instant::now(), is_seen_open: false });
            (trail.is_folder, trail.landing) = (*is_folder, None);
        }
    }

    /// Says whether a traced write has just ended, and is to be [landed](Self::land).
    pub(super) fn hear(&mut self, path: &str, sign: Sign) -> bool {
        if !self.concerns(path) {
            return false;
        }
        let movers = self.covering(path).map(|trail| trail.writers.clone()).unwrap_or_default();
        let has_room = self.by_path.len() <= MOST_LANDINGS;
        let trail = self.by_path.entry(path.into()).or_insert_with(|| Trail::new(movers, false));
        let had_calls = !trail.calls.is_empty();
        trail.heard_at = Instant::now();
        // A folder reports its own move too.
        if !trail.account_for(sign) && !trail.is_folder {
            trail.has_stranger = true;
            // That write began before the file had been read, so what was read may hold it.
            trail.landing.take_if(|landing| landing.number > self.heard_through);
        }
        has_room
            && had_calls
            && trail.calls.is_empty()
            && trail.writers.len() == 1
            && !trail.has_stranger
            && !trail.is_folder
    }

    /// Gives the number to send down the queue of notices, for [`Self::heard_through`].
    pub(super) fn land(&mut self, path: &str, file: Option<Snapshot>) -> u64 {
        self.landings += 1;
        if let Some(trail) = self.by_path.get_mut(path).filter(|trail| trail.calls.is_empty()) {
            trail.landing = Some(Landing { number: self.landings, at: Instant::now(), file });
        }
        self.landings
    }

    pub(super) fn heard_through(&mut self, landing: u64) {
        self.heard_through = self.heard_through.max(landing);
    }

    /// Notices were lost, so any call may have had its effect, and anyone may have written too.
    pub(super) fn lose_track(&mut self) {
        for trail in self.by_path.values_mut() {
            for call in &mut trail.calls {
                call.is_seen_open = false;
            }
            Vec::from_iter(trail.calls.iter().map(|call| call.by.clone()))
                .into_iter()
                .for_each(|by| trail.add_writer(by));
            (trail.has_stranger, trail.landing, trail.heard_at) = (true, None, Instant::now());
        }
    }

    pub(super) fn doubt_due(&self) -> Option<Instant> {
        self.by_path.values().filter_map(Trail::doubt_due).min()
    }

    /// The tracers whose processes have to be looked at, to know whether their calls have ended.
    pub(super) fn doubted(&self, now: Instant) -> Option<Vec<i32>> {
        let mut doubted = self.by_path.values().filter(|trail| trail.is_doubted(now)).peekable();
        doubted.peek()?;
        Some(doubted.flat_map(|trail| trail.opens().map(|call| call.by.tracer)).collect())
    }

    /// `has_open` says what a look that began at `looked` found.
    pub(super) fn resolve_doubts(&mut self, looked: Instant, has_open: impl Fn(i32, &str) -> Option<bool>) {
        for (path, trail) in self.by_path.iter_mut().filter(|(_, trail)| trail.is_doubted(looked)) {
            let (opens, is_quiet) = (trail.opens().count(), trail.heard_at < looked);
            let is_closed = |call: &Call| has_open(call.by.tracer, path) == Some(false);
            // One that was announced a moment ago may not have been made yet.
            let mut closes = trail.closes;
            trail.calls.retain_mut(|call| {
                let (is_open, has_lapsed) = (call.act == Act::Open, call.at + LAPSE <= looked);
                let has_ended = if is_open {
                    is_closed(call) && call.at < looked && (closes > 0 || has_lapsed)
                } else {
                    has_lapsed
                };
                closes = closes.saturating_sub(usize::from(is_open && has_ended));
                call.is_seen_open |= is_open && has_open(call.by.tracer, path) == Some(true);
                !has_ended
            });
            // Each open has had a close, and yet one is left: that close was a stranger's.
            trail.has_stranger |= is_quiet && trail.closes >= opens && trail.opens().count() > 0;
            if is_quiet || trail.opens().count() == 0 {
                trail.closes = 0;
            }
        }
    }

    /// The traced part of what is unrecorded there, if that can be told from a stranger's. The file was read after `read`.
    pub(super) fn take_landed(&mut self, path: &str, read: Instant) -> Option<Landed> {
        let trail = self.by_path.get_mut(path).filter(|trail| trail.has_stranger)?;
        let Landing { file, .. } = trail.landing.take_if(|landing| landing.at < read)?;
        Some(Landed { by: trail.writers.pop()?, file })
    }

    /// A landing is of no use once the journal has moved on.
    pub(super) fn drop_landing(&mut self, path: &str) {
        self.by_path.get_mut(path).into_iter().for_each(|trail| trail.landing = None);
    }

    /// The credit for what is unrecorded there, and since when its author has been at work, if a traced run had a part
    /// in it. `otherwise` is a stranger's. The file was read after `read`, so if nothing has happened since, that is all.
    pub(super) fn credit(&mut self, path: &str, otherwise: &Credit, read: Instant) -> Option<(Credit, Time)> {
        let credit = self.covering(path).and_then(|Trail { writers, has_stranger, .. }| {
            let authors = writers.iter().map(|writer| writer.author.clone());
            let credit = match (&writers[..], has_stranger) {
                ([only], false) => Credit::traced(only.author.clone()),
                (_, true) if otherwise.author.kind != AuthorKind::Outside => {
                    authors.fold(otherwise.clone(), Credit::or_else)
                }
                _ => Credit::inferred(
                    authors.chain(has_stranger.then(|| otherwise.author.clone())).collect(),
                    Cause::Disk,
                ),
            };
            Some((credit, writers.iter().map(|writer| writer.since).min()?))
        });
        if let Some(trail) =
            self.by_path.get_mut(path).filter(|trail| trail.heard_at < read && !trail.is_folder)
        {
            (trail.writers, trail.has_stranger, trail.landing) = (vec![], false, None);
        }
        credit
    }

    /// All that was heard before `taken` has been recorded, but for the files that `is_open`.
    pub(super) fn forget_recorded(&mut self, taken: Instant, is_open: impl Fn(&str) -> bool) {
        self.by_path
            .retain(|path, trail| !trail.calls.is_empty() || trail.heard_at >= taken || is_open(path));
    }
}
