//! How many observations one credential may send.

use std::collections::VecDeque;
use std::time::Duration;

use sidebench_store::Time;

pub(crate) const PER_MINUTE: usize = 1200;
const MINUTE: Duration = Duration::from_mins(1);

/// The times of the observations that the credential sent in the last minute.
#[derive(Default)]
pub(crate) struct Rate(VecDeque<Time>);

impl Rate {
    /// Counts one more, or gives the seconds until that is allowed.
    pub(crate) fn admit(&mut self, now: Time) -> Result<(), u64> {
        // The clock may have been set back.
        while self.0.pop_back_if(|at| *at > now).is_some() {}
        while self.0.pop_front_if(|at| at.plus(MINUTE) <= now).is_some() {}
        match self.0.front().filter(|_| self.0.len() >= PER_MINUTE) {
            Some(oldest) => Err(oldest.plus(MINUTE).0.abs_diff(now.0).div_ceil(1000)),
            None => {
                self.0.push_back(now);
                Ok(())
            }
        }
    }
}
