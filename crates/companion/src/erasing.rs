//! Deleting history for good: on request, and when it gets old.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{ActivityLog, Erasure, Subject, Tally, Time, fingerprint};

use crate::Companion;
use crate::brief::without_brief;
use crate::episodes::{NOTICE, by_root, episode_id, until};
use crate::fold::{GAP, fold};
use crate::location::Location;
use crate::wire::is_app_id;

pub(crate) const OBSERVATIONS_KEPT: Duration = Duration::from_hours(24);
pub(crate) const EPISODES_KEPT: Duration = Duration::from_hours(30 * 24);

/// It needs exactly one of `all`, `root`, `app`, `episode_id`, or `from` with `to`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteRequest {
    #[serde(default)]
    pub all: bool,
    /// All that is in or beneath this folder, which need not exist any more. Or a browser's origin.
    pub root: Option<String>,
    /// An app's id.
    pub app: Option<String>,
    pub episode_id: Option<String>,
    pub from: Option<Time>,
    pub to: Option<Time>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "DeletedActivity")]
pub struct Deleted {
    /// How many observations went.
    pub deleted: u64,
}

/// What a deletion is aimed at. An observation has several such keys.
#[derive(Serialize)]
enum Key<'a> {
    All,
    App(String),
    Root(&'a str),
    Within(String),
}

struct Target {
    keys: Vec<i64>,
    from: Time,
    to: Time,
    /// Where it lies, if not everywhere.
    places: Option<Vec<Location>>,
}

impl Companion {
    /// With `only`, an episode outside that folder is not found.
    pub fn delete(&self, request: &DeleteRequest, only: Option<&str>) -> Result<Deleted> {
        let mut recorder = self.recorder.lock();
        let target = self.target(request, only, || recorder.log().map(|log| &*log))?;
        let deleted = match recorder.log().and_then(|log| self.erase(log, &target)) {
            // All that a damaged database holds can still be deleted.
            Err(error) if request.all && error.code == Code::Internal => {
                recorder.start_afresh()?;
                self.erase(recorder.log()?, &target)
            }
            deleted => deleted,
        }?;
        if request.all {
            (recorder.counts, recorder.failure) = Default::default();
        }
        drop(recorder);

        let is_concerned = |root: &str| {
            let overlaps = |own: &Location, place: &Location| own.is_within(place) || place.is_within(own);
            (target.places.as_ref().zip(Location::of_path(root)))
                .is_none_or(|(places, own)| places.iter().any(|place| overlaps(&own, place)))
        };
        self.store.write(|db| db.erase_marked(is_concerned, NOTICE, without_brief))?;
        self.announce_change(true)?;
        self.store.empty_write_ahead_log()?;
        Ok(Deleted { deleted })
    }

    /// Sums up the observations that are over a day old, episode by episode, and drops what is over 30 days old.
    pub fn apply_retention(&self) -> Result<()> {
        let mut recorder = self.recorder.lock();
        let (log, kept_from) = (recorder.log()?, self.kept().start);
        let old = self.store.now().minus(OBSERVATIONS_KEPT);
        let (subjects, mut sums, mut rows) = (log.subjects()?, Vec::new(), 0);
        fold(log, kept_from..old, &by_root(&subjects), |stretch| {
            sums.extend(stretch.tallies);
            ControlFlow::Continue(())
        })?;
        log.scan(Time::MIN, old, |_| {
            rows += 1;
            ControlFlow::Continue(())
        })?;
        if rows > sums.len() || log.has_erasure_before(old)? {
            log.replace_before(old, &sums)?;
            log.shred(old)?;
        }
        Ok(())
    }

    fn target<'a>(
        &self,
        request: &DeleteRequest,
        only: Option<&str>,
        log: impl FnOnce() -> Result<&'a ActivityLog>,
    ) -> Result<Target> {
        let always =
            |key: Key| Target { keys: vec![fingerprint(&key)], from: Time::MIN, to: Time::MAX, places: None };
        let DeleteRequest { all, root, app, episode_id, from, to } = request;
        let hint = "Give exactly one of all, root, app, episode_id, or from with to. Nothing was deleted.";
        match (all, root, app, episode_id, *from, *to) {
            (true, None, None, None, None, None) => Ok(always(Key::All)),
            (false, Some(root), None, None, None, None) => {
                let places = Location::named(root)?;
                let keys = places.iter().filter_map(|place| place.lineage().last());
                let keys = keys.map(|name| fingerprint(&Key::Within(name))).collect();
                Ok(Target { keys, places: Some(places), ..always(Key::All) })
            }
            (false, None, Some(app), None, None, None) if is_app_id(app) => {
                Ok(always(Key::App(app.to_lowercase())))
            }
            (false, None, Some(app), None, None, None) => Err(Error::invalid(
                format!("app {app:?} is not an app's id"),
                "An episode lists its apps with their ids.",
            )),
            (false, None, None, Some(id), None, None) => self.episode_target(log()?, id, only),
            (false, None, None, None, Some(from), Some(to)) if from <= to => {
                Ok(Target { from, to, ..always(Key::All) })
            }
            (false, None, None, None, Some(_), Some(_)) => Err(Error::invalid("from is after to", hint)),
            _ => Err(Error::invalid("it is not clear what to delete", hint)),
        }
    }

    /// It takes in the margins too, from which a late observation would have joined the episode.
    fn episode_target(&self, log: &ActivityLog, id: &str, only: Option<&str>) -> Result<Target> {
        let (subjects, mut found) = (log.subjects()?, None);
        let (margin, only) = (GAP - Duration::from_millis(1), only.map(Location::named).transpose()?);
        fold(log, self.kept(), &by_root(&subjects), |stretch| {
            found = (episode_id(&stretch) == id).then_some(stretch);
            until(found.is_some())
        })?;
        let target = found.map(|stretch| Target {
            keys: vec![fingerprint(&Key::Root(stretch.thread))],
            from: stretch.started_at.minus(margin),
            to: stretch.ended_at.plus(margin),
            places: Location::of_path(stretch.thread).map(|place| vec![place]),
        });
        let is_visible = |target: &Target| {
            only.as_ref()
                .is_none_or(|only| target.places.iter().flatten().any(|place| place.is_within_any(only)))
        };
        target.filter(is_visible).ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no episode {id}"), "episodes::recent gives the ids.")
        })
    }

    fn erase(&self, log: &mut ActivityLog, Target { keys, from, to, .. }: &Target) -> Result<u64> {
        let subjects = log.subjects()?.into_iter().filter(|(_, subject)| has_any_key(subject, keys));
        let (subjects, mut doomed): (HashSet<_>, Vec<Tally>) = (subjects.map(|(id, _)| id).collect(), vec![]);
        log.scan(*from, Time::MAX, |tally| {
            doomed.extend(Some(tally).filter(|it| it.first_at <= *to && subjects.contains(&it.subject)));
            ControlFlow::Continue(())
        })?;
        // What happens from now on is new. Only the very times of what came from a fast clock are barred too.
        let now = self.store.now();
        let ahead =
            doomed.iter().filter(|tally| tally.last_at > now).map(|tally| (tally.last_at, tally.last_at));
        let spans = [(*from, now.min(*to))].into_iter().chain(ahead);
        let erasures =
            spans.flat_map(|(from, to)| keys.iter().map(move |key| Erasure { key: *key, from, to }));
        log.erase(&doomed, &erasures.collect::<Vec<_>>())?;
        log.shred(now.minus(OBSERVATIONS_KEPT))?;
        Ok(doomed.iter().map(|tally| u64::from(tally.count)).sum())
    }
}

pub(crate) fn was_erased(log: &ActivityLog, subject: &Subject, at: Time) -> Result<bool> {
    let keys = log.erased_at(at)?;
    Ok(!keys.is_empty() && has_any_key(subject, &keys))
}

fn has_any_key(subject: &Subject, keys: &[i64]) -> bool {
    let place = Location::of(subject);
    let own = [Key::All, Key::App(subject.app_id.to_lowercase()), Key::Root(&subject.root)];
    let mut own = own.into_iter().chain(place.iter().flat_map(Location::lineage).map(Key::Within));
    own.any(|key| keys.contains(&fingerprint(&key)))
}
