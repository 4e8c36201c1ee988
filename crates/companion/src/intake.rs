//! The checks that an observation passes, in their order, on its way into the store.

use std::time::Duration;

use sidebench_error::Error;
use sidebench_store::{Consent, Pairing};

use crate::companion::Recorder;
use crate::counts::Outcome;
use crate::erasing::was_erased;
use crate::location::Location;
use crate::rate::PER_MINUTE;
use crate::retention::OBSERVATIONS_KEPT;
use crate::rules::Rules;
use crate::wire::{self, Observation};
use crate::{Cause, Companion, Reason, stored_policy};

pub const MAX_BODY_BYTES: usize = 8192;
const MAX_CLOCK_LEAD: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    Unauthenticated(&'static str),
    Malformed(String),
    TooFast { per_minute: usize, retry_after_s: u64 },
    Incognito,
    Failed(Error),
}

impl Companion {
    pub fn authenticate(&self, secret: Option<&str>) -> Result<Pairing, Refusal> {
        let secret = secret.ok_or(Refusal::Unauthenticated("the request has no x-companion-token"))?;
        (self.store.read(|db| db.pairing_by_secret(secret)).map_err(Refusal::Failed)?)
            .ok_or(Refusal::Unauthenticated("the token is not a companion's, or was revoked"))
    }

    pub fn observe(&self, secret: Option<&str>, body: &[u8]) -> Result<Outcome, Refusal> {
        let sender = self.authenticate(secret)?;
        let mut observation = wire::parse(body).map_err(Refusal::Malformed)?;
        if observation.subject.source != sender.kind {
            return Err(Refusal::Unauthenticated("the token was paired for another source"));
        }
        (self.rates.lock().entry(sender.name).or_default().admit(self.store.now()))
            .map_err(|retry_after_s| Refusal::TooFast { per_minute: PER_MINUTE, retry_after_s })?;
        if observation.incognito {
            return Err(Refusal::Incognito);
        }
        // Symlinks are followed before the lock is taken, since a file system can hang.
        let real_place = follow_symlinks(&mut observation);

        let mut recorder = self.recorder.lock();
        let outcome = self.record(&mut recorder, &observation, real_place).unwrap_or_else(|error| {
            recorder.failure = Some(error.message);
            Outcome::NotCapturing(Reason::CollectorNotRunning)
        });
        recorder.counts.note(outcome, &observation.subject);
        Ok(outcome)
    }

    fn record(
        &self,
        recorder: &mut Recorder,
        Observation { subject, place, at, session, seq, .. }: &Observation,
        real_place: Option<Location>,
    ) -> Result<Outcome, Error> {
        let consent = self.store.read(|db| db.consent())?;
        if let Some(reason) = self.obstacle(recorder, consent.capture) {
            return Ok(Outcome::NotCapturing(reason));
        }
        let now = self.store.now();
        let judged = match (self.rules(recorder, &consent), real_place) {
            (Err(_), _) => Err(Cause::PolicyUnreadable),
            (_, None) => Err(Cause::Unresolvable),
            (Ok(rules), Some(real_place)) => rules.objection_to(subject, place, &real_place),
        };
        let log = recorder.log()?;
        let cause = match judged {
            Err(cause) => cause,
            Ok(()) if *at > now.plus(MAX_CLOCK_LEAD) => Cause::Future,
            Ok(()) if *at < now.minus(OBSERVATIONS_KEPT) => Cause::TooOld,
            Ok(()) if was_erased(log, subject, *at)? => Cause::Deleted,
            Ok(()) if !log.add(subject, *at, *session, *seq)? => Cause::Duplicate,
            Ok(()) => {
                (recorder.failure, recorder.has_news) = (None, true);
                return Ok(Outcome::Stored);
            }
        };
        Ok(Outcome::Dropped(cause))
    }

    /// The rules of the stored policy, which are made again whenever that changes.
    pub(crate) fn rules<'a>(
        &self,
        recorder: &'a mut Recorder,
        consent: &Consent,
    ) -> Result<&'a Rules, &'a Error> {
        recorder.rules.take_if(|(made_from, _)| *made_from != consent.policy);
        let make = || Ok(stored_policy::load(consent.policy.as_deref(), &self.surroundings.user_home)?.1);
        recorder.rules.get_or_insert_with(|| (consent.policy.clone(), make())).1.as_ref()
    }
}

/// Replaces the subject's root with the real one, so that one folder has one name. Gives the real place of its file, or
/// `None` if the links cannot be followed.
fn follow_symlinks(Observation { subject, place, sent_paths, .. }: &mut Observation) -> Option<Location> {
    let (Some(root), Some(deepest)) = (sent_paths.first(), sent_paths.last()) else {
        return Some(place.clone());
    };
    let Some(real) = Location::really_at(deepest).ok()? else { return Some(place.clone()) };
    // Most paths have no link in them, and then neither has their root.
    if real != *place || root.contains("..") || deepest.contains("..") {
        subject.root = Location::really_at(root).ok()??.to_string();
    }
    Some(real)
}
