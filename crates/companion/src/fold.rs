//! Folds tallies into stretches of work. It reads them in their stored order, never in that of arrival.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::ops::{ControlFlow, Range};
use std::time::Duration;

use sidebench_error::Result;
use sidebench_store::{ActivityLog, SubjectId, Tally, Time};

/// A pause this long ends an episode.
pub(crate) const GAP: Duration = Duration::from_mins(8);

/// One thread's tallies between two gaps.
pub(crate) struct Stretch<'a> {
    pub(crate) thread: &'a str,
    pub(crate) started_at: Time,
    pub(crate) ended_at: Time,
    /// One for each subject, the most recent first.
    pub(crate) tallies: Vec<Tally>,
    positions: HashMap<SubjectId, usize>,
}

impl Stretch<'_> {
    fn add(&mut self, tally: Tally) {
        self.started_at = self.started_at.min(tally.first_at);
        match self.positions.entry(tally.subject) {
            Entry::Occupied(position) => {
                let sum = &mut self.tallies[*position.get()];
                (sum.first_at, sum.count) =
                    (sum.first_at.min(tally.first_at), sum.count.saturating_add(tally.count));
            }
            Entry::Vacant(position) => {
                position.insert(self.tallies.len());
                self.tallies.push(tally);
            }
        }
    }

    fn is_cut_off_from(&self, earlier: Time) -> bool {
        earlier.plus(GAP) <= self.started_at
    }
}

/// Gives `take` the stretches in `span`, the last to end first, and reads no further than it wants.
/// A subject with no thread is passed over.
pub(crate) fn fold<'a>(
    log: &ActivityLog,
    span: Range<Time>,
    threads: &HashMap<SubjectId, &'a str>,
    mut take: impl FnMut(Stretch<'a>) -> ControlFlow<()>,
) -> Result<()> {
    let mut waiting: VecDeque<Stretch> = VecDeque::new();
    // Each thread's earliest stretch so far, counted with those that were taken.
    let (mut earliest, mut taken) = (HashMap::<&str, usize>::new(), 0);
    log.scan(span.start, span.end, |tally| {
        while let Some(whole) = waiting.pop_front_if(|first| first.is_cut_off_from(tally.last_at)) {
            taken += 1;
            if take(whole).is_break() {
                waiting.clear();
                return ControlFlow::Break(());
            }
        }
        let Some(&thread) = threads.get(&tally.subject) else { return ControlFlow::Continue(()) };
        let open = earliest.get(thread).and_then(|number| number.checked_sub(taken));
        let index =
            open.filter(|index| !waiting[*index].is_cut_off_from(tally.last_at)).unwrap_or_else(|| {
                earliest.insert(thread, taken + waiting.len());
                let (started_at, ended_at) = (tally.first_at, tally.last_at);
                waiting.push_back(Stretch {
                    thread,
                    started_at,
                    ended_at,
                    tallies: vec![],
                    positions: HashMap::new(),
                });
                waiting.len() - 1
            });
        waiting[index].add(tally);
        ControlFlow::Continue(())
    })?;
    let _ = waiting.into_iter().try_for_each(take);
    Ok(())
}
