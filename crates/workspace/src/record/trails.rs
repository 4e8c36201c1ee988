//! The trails of the files that traced runs have touched since they were last recorded.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use sidebench_store::{Author, Credit, Time};
use sidebench_trace::{Act, Caller, Touch};

use super::trail::{Call, Landing, Sign, Tracee, Trail};
use super::watcher::CLOSING_GRACE;
use crate::disk::Snapshot;

/// Bounds the memory of landings.
const MOST_LANDINGS: usize = 256;
const CONTESTED_FOR: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Trails {
    by_path: BTreeMap<String, Trail>,
    /// Those of the call that is being announced.
    heeded: Vec<String>,
    /// When a stranger last wrote to each file.
    contested: HashMap<String, Instant>,
}

/// A traced write that a stranger's has followed.
pub(super) struct Landed {
    pub(super) by: Tracee,
    pub(super) file: Option<Snapshot>,
}

/// A file whose calls may have ended.
pub(super) struct Doubt {
    pub(super) path: String,
    /// Each with its tracer, and the time that it was let through.
    pub(super) callers: Vec<(Caller, i32, Instant)>,
    pub(super) may_land: bool,
    pub(super) is_folder: bool,
}

impl Trails {
    /// Those of the folders that were moved with this path in them. One that has left says nothing of a file that is there.
    fn of_folders(&self, path: &str, is_there: bool) -> impl Iterator<Item = &Trail> {
        let folders = path.rmatch_indices('/').filter_map(move |(end, _)| self.by_path.get(&path[..end]));
        folders.filter(move |trail| {
            trail.is_folder && !trail.writers.is_empty() && !(trail.has_left && is_there)
        })
    }

    fn own(&mut self, path: &str) -> &mut Trail {
        let movers =
            self.of_folders(path, true).next().map(|trail| trail.writers.clone()).unwrap_or_default();
        self.by_path.entry(path.into()).or_insert_with(|| Trail::new(movers))
    }

    pub(super) fn concerns(&self, path: &str) -> bool {
        !self.by_path.is_empty()
            && (self.by_path.contains_key(path) || self.of_folders(path, false).next().is_some())
    }

    /// Whether all that is unrecorded there is this author's, and is no move of a folder, which is recorded by itself.
    pub(super) fn is_own(&self, path: &str, author: &Author) -> bool {
        self.by_path
            .get(path)
            .is_some_and(|trail| trail.has_one_writer() && trail.writers[0].author == *author)
            && self.of_folders(path, false).next().is_none()
    }

    /// Whether another run's call was let through less than `patience` ago, and has shown no sign of its end.
    pub(super) fn is_busy(&self, path: &str, author: &Author, patience: Duration) -> bool {
        let is_others = |call: &Call| !call.by.author.is_surely(author) && call.at.elapsed() < patience;
        self.by_path.get(path).is_some_and(|trail| trail.is_under_way(is_others))
    }

    pub(super) fn is_heard_since(&self, path: &str, time: Instant) -> bool {
        self.by_path.get(path).is_some_and(|trail| trail.heard_at >= time)
    }

    /// From now on, a stranger's write to one of these does not go unnoticed.
    pub(super) fn heed(&mut self, touches: &[Touch]) {
        self.heeded = touches.iter().map(|touch| touch.path.clone()).collect();
        touches.iter().for_each(|touch| _ = self.own(&touch.path));
    }

    /// What it held at `read` has been recorded. Says whether that is all.
    pub(super) fn clear_if_quiet(&mut self, path: &str, read: Instant) -> bool {
        self.by_path.get_mut(path).filter(|trail| trail.heard_at < read).map(Trail::clear).is_some()
    }

    pub(super) fn expect(
        &mut self,
        by: &Tracee,
        caller: Caller,
        touches: &[Touch],
        is_being_written: impl Fn(&str) -> bool,
    ) {
        self.heeded.clear();
        let mut carried = Vec::new();
        if let [from @ Touch { is_folder: true, .. }, to] = touches {
            for (rest, mut opens) in self.take_opens_in(&from.path) {
                // What it held has been recorded under its old name.
                opens.iter_mut().for_each(|call| call.by.since = Time::MIN);
                let trail = self.own(&format!("{}{rest}", to.path));
                // Its writes go unnoticed until the folder is watched again.
                opens.iter().for_each(|call| trail.add_writer(call.by.clone()));
                trail.calls.extend(opens);
            }
        }
        for Touch { path, act, is_folder } in touches {
            let trail = self.own(path);
            match act {
                Act::Open => trail.has_stranger |= trail.calls.is_empty() && is_being_written(path),
                // An open file that is renamed is written and closed under its new name.
                Act::Leave if touches.len() > 1 => carried = trail.take_opens(),
                Act::Arrive => trail.calls.append(&mut carried),
                _ => {}
            }
            trail.calls.push(Call::new(by.clone(), *act, caller));
            (trail.is_folder, trail.has_left, trail.landing) = (*is_folder, *act == Act::Leave, None);
        }
    }

    /// Gives the act that accounts for the notice, if one does.
    pub(super) fn hear(&mut self, path: &str, sign: Sign) -> Option<Act> {
        if sign == Sign::Left {
            self.take_opens_in(path);
        }
        // A folder's watch goes on for a moment under its old name.
        let has_calls = self.by_path.get(path).is_some_and(|trail| !trail.calls.is_empty());
        if !has_calls && self.of_folders(path, false).any(|folder| folder.has_left) {
            return None;
        }
        let act = if self.concerns(path) { self.own(path).hear(sign) } else { None };
        if act.is_none() && sign == Sign::Written {
            self.contested.insert(path.into(), Instant::now());
        }
        act
    }

    /// By the rest of their paths.
    fn take_opens_in(&mut self, folder: &str) -> Vec<(String, Vec<Call>)> {
        // `0` is the character after `/`.
        let inside = self.by_path.range_mut(format!("{folder}/")..format!("{folder}0"));
        let inside = inside.filter(|(_, trail)| !trail.calls.is_empty());
        inside.map(|(path, trail)| (path[folder.len()..].to_owned(), trail.take_opens())).collect()
    }

    /// The files that a tracer's run was not seen to close, though it has no process left. They are no longer its own.
    pub(super) fn end_opens_of(&mut self, tracer: i32) -> Vec<String> {
        let is_left = |call: &mut Call| call.act == Act::Open && call.by.tracer == tracer;
        let ended = |(path, trail): (&String, &mut Trail)| {
            (trail.calls.extract_if(.., is_left).count() > 0).then(|| path.clone())
        };
        self.by_path.iter_mut().filter_map(ended).collect()
    }

    pub(super) fn lose_track(&mut self) {
        self.by_path.values_mut().for_each(Trail::lose_track);
    }

    pub(super) fn look_due(&self) -> Option<Instant> {
        self.by_path.values().flat_map(|trail| &trail.calls).filter_map(Call::due).min()
    }

    pub(super) fn is_doubted(&self, path: &str) -> bool {
        self.by_path.get(path).is_some_and(Trail::is_doubted)
    }

    /// A stranger's write can pass for a traced one until they close the file. Says whether that close may be yet to come.
    pub(super) fn may_be_shared(&self, path: &str) -> bool {
        let is_fresh = |trail: &Trail| trail.has_one_writer() && trail.written_at.elapsed() < CLOSING_GRACE;
        self.contested.contains_key(path) && self.by_path.get(path).is_some_and(is_fresh)
    }

    pub(super) fn doubts(&self, now: Instant) -> Vec<Doubt> {
        let is_due = |call: &Call| call.due().is_some_and(|due| due <= now);
        let doubt = |(path, trail): (&String, &Trail)| Doubt {
            path: path.clone(),
            callers: trail.calls.iter().map(|call| (call.caller, call.by.tracer, call.at)).collect(),
            is_folder: trail.is_folder,
            may_land: self.by_path.len() <= MOST_LANDINGS && trail.has_one_writer() && !trail.is_folder,
        };
        self.by_path.iter().filter(|(_, trail)| trail.calls.iter().any(is_due)).map(doubt).collect()
    }

    /// As [`Trail::see`]. The `landing` was read in the same look.
    pub(super) fn see(
        &mut self,
        path: &str,
        looked: Instant,
        has_open: impl Fn(&Call) -> Option<bool>,
        landing: Option<Landing>,
    ) {
        let Some(trail) = self.by_path.get_mut(path) else { return };
        trail.see(looked, has_open);
        if trail.calls.is_empty() && trail.heard_at < looked && trail.has_one_writer() {
            trail.landing = landing;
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

    /// As [`Trail::credit`], for what the file held when it was read, after `read`.
    pub(super) fn credit(
        &mut self,
        path: &str,
        is_there: bool,
        otherwise: &Credit,
        read: Instant,
    ) -> Option<(Credit, Time)> {
        let own = self.by_path.get(path).filter(|trail| !trail.writers.is_empty() || trail.has_stranger);
        let credit = own.or(self.of_folders(path, is_there).next()).and_then(|trail| trail.credit(otherwise));
        if self.by_path.get(path).is_some_and(|trail| !trail.is_folder) {
            self.clear_if_quiet(path, read);
        }
        credit
    }

    /// All that was heard before `taken` has been recorded, but for the files that `is_open`.
    pub(super) fn forget_recorded(&mut self, taken: Instant, is_open: impl Fn(&str) -> bool) {
        self.contested.retain(|_, written| written.elapsed() < CONTESTED_FOR);
        self.by_path.retain(|path, trail| {
            !trail.calls.is_empty() || trail.heard_at >= taken || is_open(path) || self.heeded.contains(path)
        });
    }
}
