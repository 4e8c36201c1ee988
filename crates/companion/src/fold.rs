//! Folds tallies into stretches of work. It reads them in their stored order, never in that of arrival.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;
use std::time::Duration;

use sidebench_error::Result;
use sidebench_store::{ActivityLog, Subject, SubjectId, Tally, Time, fingerprint};

use crate::location::Location;

/// A pause this long ends an episode.
pub(crate) const GAP: Duration = Duration::from_mins(8);

pub(crate) type Thread = i64;

/// The tallies of one workspace or site between two gaps.
pub(crate) struct Stretch {
    pub(crate) thread: Thread,
    pub(crate) started_at: Time,
    pub(crate) ended_at: Time,
    /// One for each subject, the most recent first.
    pub(crate) tallies: Vec<(Rc<Subject>, Tally)>,
}

/// A stretch that earlier tallies may still join.
struct Growing {
    stretch: Stretch,
    positions: HashMap<SubjectId, usize>,
}

impl Stretch {
    pub(crate) fn id(&self) -> String {
        format!("{:016x}", fingerprint(&(self.thread, self.started_at.0)))
    }

    /// Adds up the tallies that have the same key, the most recent first. Each sum keeps its newest tally's time.
    pub(crate) fn sum_by<'a, Key: Clone + Eq + Hash>(
        &'a self,
        key: impl Fn(&'a Subject) -> Option<Key>,
    ) -> Vec<(Key, Tally)> {
        let mut sums = Vec::new();
        let mut positions = HashMap::new();
        for (subject, tally) in &self.tallies {
            let Some(key) = key(subject) else { continue };
            let position = *positions.entry(key.clone()).or_insert_with(|| {
                sums.push((key, Tally { count: 0, ..*tally }));
                sums.len() - 1
            });
            sums[position].1.count += tally.count;
        }
        sums
    }

    /// With an `event`, only the tallies of that event count.
    pub(crate) fn sum_by_path(&self, event: Option<&str>) -> Vec<(&str, Tally)> {
        self.sum_by(|it| it.path.as_deref().filter(|_| event.is_none() || it.event.as_deref() == event))
    }
}

impl Growing {
    fn add(&mut self, subject: &Rc<Subject>, tally: Tally) {
        let Stretch { started_at, tallies, .. } = &mut self.stretch;
        *started_at = tally.first_at.min(*started_at);
        match self.positions.entry(tally.subject) {
            Entry::Occupied(position) => {
                let sum = &mut tallies[*position.get()].1;
                (sum.first_at, sum.count) = (sum.first_at.min(tally.first_at), sum.count + tally.count);
            }
            Entry::Vacant(position) => {
                position.insert(tallies.len());
                tallies.push((subject.clone(), tally));
            }
        }
    }

    fn is_cut_off_from(&self, earlier: Time) -> bool {
        earlier.plus(GAP) <= self.stretch.started_at
    }
}

/// One thread for each workspace, so that a look at another window cuts no episode.
pub(crate) fn by_root(subject: Subject) -> Option<(Thread, Subject)> {
    Some((thread_of(&subject)?, subject))
}

pub(crate) fn thread_of(subject: &Subject) -> Option<Thread> {
    Some(fingerprint(&Location::root_of(subject)?.lineage().last()))
}

/// Gives `take` the stretches in `span`, the last to end first, and reads no further than it wants.
/// A subject that `assign` gives no thread is passed over.
pub(crate) fn fold(
    log: &ActivityLog,
    span: Range<Time>,
    assign: impl Fn(Subject) -> Option<(Thread, Subject)>,
    mut take: impl FnMut(Stretch) -> ControlFlow<()>,
) -> Result<()> {
    let mut waiting = VecDeque::<Growing>::new();
    let mut subjects = HashMap::new();
    // The earliest stretch of each thread so far. Its index also counts the stretches that were already taken.
    let mut earliest = HashMap::<Thread, usize>::new();
    let mut taken = 0;
    log.scan(span, |tally| {
        while let Some(whole) = waiting.pop_front_if(|first| first.is_cut_off_from(tally.last_at)) {
            taken += 1;
            if take(whole.stretch).is_break() {
                waiting.clear();
                return Ok(ControlFlow::Break(()));
            }
        }
        let assigned = match subjects.entry(tally.subject) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(assign(log.subject(tally.subject)?).map(|(thread, it)| (thread, Rc::new(it))))
            }
        };
        if let Some((thread, subject)) = assigned {
            let open = earliest.get(thread).and_then(|number| number.checked_sub(taken));
            let index =
                open.filter(|index| !waiting[*index].is_cut_off_from(tally.last_at)).unwrap_or_else(|| {
                    earliest.insert(*thread, taken + waiting.len());
                    let started_at = tally.first_at;
                    let ended_at = tally.last_at;
                    let stretch = Stretch { thread: *thread, started_at, ended_at, tallies: vec![] };
                    waiting.push_back(Growing { stretch, positions: HashMap::new() });
                    waiting.len() - 1
                });
            waiting[index].add(subject, tally);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    for rest in waiting {
        if take(rest.stretch).is_break() {
            break;
        }
    }
    Ok(())
}

pub(crate) fn until(is_enough: bool) -> ControlFlow<()> {
    if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}
