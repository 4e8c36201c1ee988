//! How long observations and episodes are kept.

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use sidebench_error::Result;
use sidebench_store::{ActivityLog, Time};

use crate::Companion;
use crate::fold::{by_root, fold};

pub(crate) const OBSERVATIONS_KEPT: Duration = Duration::from_hours(24);
const EPISODES_KEPT: Duration = Duration::from_hours(30 * 24);

impl Companion {
    /// Sums up the observations that are over a day old, episode by episode, and drops what is over 30 days old.
    pub fn apply_retention(&self) -> Result<()> {
        let mut recorder = self.recorder.lock();
        let log = recorder.log()?;
        let old = self.store.now().minus(OBSERVATIONS_KEPT);
        let mut sums = Vec::new();
        fold(log, self.kept().start..old, by_root, |stretch| {
            sums.extend(stretch.tallies.into_iter().map(|(_, tally)| tally));
            ControlFlow::Continue(())
        })?;
        log.condense_before(old, &sums)?;
        self.shred(log)
    }

    /// The times that are shown. What retention is about to drop is left out.
    pub(crate) fn kept(&self) -> Range<Time> {
        self.store.now().minus(EPISODES_KEPT)..Time::MAX
    }

    /// Wipes deleted rows from the disk, also those of a deletion that failed or was cut off.
    pub(crate) fn shred(&self, log: &mut ActivityLog) -> Result<()> {
        if log.needs_shredding()? {
            self.store.empty_write_ahead_log()?;
            log.shred()?;
        }
        Ok(())
    }
}
