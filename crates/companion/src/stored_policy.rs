//! Reads and changes the policy that is in force.

use std::fmt::Display;
use std::path::Path;

use sidebench_error::{Code, Error, Result};

use crate::policy::{Policy, PolicyChange};
use crate::rules::Rules;
use crate::{Companion, CompanionUpdated};

/// The stored policy, and the rules that it makes.
pub(crate) fn load(json: Option<&str>, user_home: &Path) -> Result<(Policy, Rules)> {
    let policy = json.map_or(Ok(Policy::default()), serde_json::from_str).map_err(|why| unreadable(&why))?;
    Rules::new(&policy, user_home).map(|rules| (policy, rules)).map_err(|why| unreadable(&why))
}

fn unreadable(why: &dyn Display) -> Error {
    Error::new(
        Code::Unavailable,
        format!("the companion's policy cannot be read, so nothing is recorded: {why}"),
        "Set all of its parts again with companion::set-policy, or run sidebench companion reset.",
    )
    .for_people("Run `sidebench companion reset`.")
}

impl Companion {
    pub fn policy(&self) -> Result<Policy> {
        Ok(load(self.store.read(|db| db.consent())?.policy.as_deref(), &self.surroundings.user_home)?.0)
    }

    /// Once this returns, no observation is stored under the old policy.
    pub fn set_policy(&self, change: PolicyChange) -> Result<Policy> {
        let mut recorder = self.recorder.lock();
        // Defaults in place of unreadable parts would record what the person had ruled out.
        let current = self.policy().or_else(|error| change.is_whole().then(Policy::default).ok_or(error))?;
        let policy = change.applied_to(current);
        let rules = Rules::new(&policy, &self.surroundings.user_home)?;
        self.store.write(|db| {
            db.set_policy(&policy)?;
            db.emit_in_place_of_earlier(&CompanionUpdated {})
        })?;
        recorder.counts.unknown_apps.retain(|id, _| !rules.allows_app(id));
        Ok(policy)
    }
}
