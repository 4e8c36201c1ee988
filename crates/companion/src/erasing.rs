//! Deleting history for good.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{ActivityLog, Erasure, Quotes, Subject, Tally, Time, fingerprint};

use crate::Companion;
use crate::brief::without_brief;
use crate::episodes::NOTICE;
use crate::fold::{GAP, Thread, by_root, fold, thread_of, until};
use crate::location::Location;
use crate::retention::OBSERVATIONS_KEPT;
use crate::wire::is_app_id;

const QUOTES: Quotes = Quotes {
    mark: NOTICE,
    commands: &["sidebench continue", "companion episodes", "companion log", "sidebench call episodes::"],
    revise: without_brief,
};

/// It needs exactly one of `all`, `root`, `app`, `episode_id`, or `from` with `to`.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DeletedActivity")]
pub struct Deleted {
    /// How many observations went.
    pub deleted: u64,
}

/// What a deletion is aimed at. An observation has several such keys.
#[derive(Serialize)]
enum Key {
    All,
    App(String),
    Thread(Thread),
    Within(String),
}

struct Target {
    keys: Vec<i64>,
    from: Time,
    to: Time,
    /// Transcripts may quote these folders even if nothing of them is left here. `None` is everywhere.
    folders: Option<Vec<Location>>,
}

impl Companion {
    /// With `only`, an episode outside that folder is not found.
    pub fn delete(&self, request: &DeleteRequest, only: Option<&str>) -> Result<Deleted> {
        let mut recorder = self.recorder.lock();
        let attempt = |log: &mut ActivityLog| {
            // Shredding comes first, because a retry would not find an episode whose deletion failed halfway.
            self.shred(log)?;
            let target = self.target(log, request, only)?;
            self.erase(log, &target)
        };
        let deleted = match recorder.log().and_then(attempt) {
            // Everything can still be deleted from a damaged database, or a full disk.
            Err(Error { code: Code::Internal | Code::DiskFull, .. }) if request.is_all_alone() => {
                recorder.start_afresh()?;
                attempt(recorder.log()?)
            }
            deleted => deleted,
        }?;
        if request.all {
            (recorder.counts, recorder.failure) = Default::default();
        }
        Ok(Deleted { deleted })
    }

    fn target(&self, log: &ActivityLog, request: &DeleteRequest, only: Option<&str>) -> Result<Target> {
        let always = |key: Key| Target {
            keys: vec![fingerprint(&key)],
            from: Time::MIN,
            to: Time::MAX,
            folders: Some(vec![]),
        };
        let DeleteRequest { all, root, app, episode_id, from, to } = request;
        let hint = "Give exactly one of all, root, app, episode_id, or from with to. Nothing was deleted.";
        match (all, root, app, episode_id, *from, *to) {
            _ if request.is_all_alone() => Ok(Target { folders: None, ..always(Key::All) }),
            (false, Some(root), None, None, None, None) => {
                let folders = Location::named(root)?;
                let names = folders.iter().filter_map(|folder| folder.lineage().last());
                let keys = names.map(|name| fingerprint(&Key::Within(name))).collect();
                Ok(Target { keys, folders: Some(folders), ..always(Key::All) })
            }
            (false, None, Some(app), None, None, None) if is_app_id(app) => {
                Ok(always(Key::App(app.to_lowercase())))
            }
            (false, None, Some(app), None, None, None) => Err(Error::invalid(
                format!("app {app:?} is not an app's id"),
                "An episode lists its apps with their ids.",
            )),
            (false, None, None, Some(id), None, None) => {
                let (thread, started_at, ended_at) = self.find_episode(log, id, only)?;
                // A late observation this close to the episode would have joined it, so those times are barred too.
                let margin = GAP - Duration::from_millis(1);
                Ok(Target {
                    from: started_at.minus(margin),
                    to: ended_at.plus(margin),
                    ..always(Key::Thread(thread))
                })
            }
            (false, None, None, None, Some(from), Some(to)) if from <= to => {
                Ok(Target { from, to, ..always(Key::All) })
            }
            (false, None, None, None, Some(_), Some(_)) => Err(Error::invalid("from is after to", hint)
                .for_people(
                    "Say what to delete: everything, a folder, an app, an episode or a span of time.",
                )),
            _ => Err(Error::invalid("it is not clear what to delete", hint).for_people(
                "Say what to delete: everything, a folder, an app, an episode or a span of time.",
            )),
        }
    }

    fn find_episode(&self, log: &ActivityLog, id: &str, only: Option<&str>) -> Result<(Thread, Time, Time)> {
        let only = only.map(Location::named).transpose()?;
        let mut found = None;
        let is_in_reach = |subject: &Subject| {
            only.as_ref()
                .is_none_or(|only| Location::root_of(subject).is_some_and(|root| root.is_within_any(only)))
        };
        fold(
            log,
            self.kept(),
            |subject| by_root(subject).filter(|(_, subject)| is_in_reach(subject)),
            |stretch| {
                found =
                    (stretch.id() == id).then_some((stretch.thread, stretch.started_at, stretch.ended_at));
                until(found.is_some())
            },
        )?;
        found.ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no episode {id}"), "episodes::recent gives the ids.")
                .for_people("It may have been deleted already.")
        })
    }

    fn erase(&self, log: &mut ActivityLog, Target { keys, from, to, folders }: &Target) -> Result<u64> {
        let subjects: HashMap<_, _> =
            log.subjects()?.into_iter().filter(|(_, it)| has_any_key(it, keys)).collect();
        let mut doomed = Vec::<Tally>::new();
        log.scan(*from..Time::MAX, |tally| {
            doomed.extend(Some(tally).filter(|it| it.first_at <= *to && subjects.contains_key(&it.subject)));
            Ok(ControlFlow::Continue(()))
        })?;

        // The copies in transcripts go first, so that after a failure the same deletion can be asked for again.
        let roots: HashSet<&str> =
            doomed.iter().map(|tally| subjects[&tally.subject].root.as_str()).collect();
        let roots: Vec<Location> = roots.into_iter().filter_map(Location::of_path).collect();
        let is_concerned = |workspace: &str| {
            folders.as_ref().zip(Location::of_path(workspace)).is_none_or(|(folders, own)| {
                folders.iter().chain(&roots).any(|folder| own.is_within(folder) || folder.is_within(&own))
            })
        };
        self.store.write(|db| db.erase_quotes(&QUOTES, *from, is_concerned))?;

        // Later observations are kept. Of the future, only the exact times that a fast clock has reported are barred.
        let now = self.store.now();
        let ahead =
            doomed.iter().filter(|tally| tally.last_at > now).map(|tally| (tally.last_at, tally.last_at));
        let spans = [(*from, now.min(*to))]
            .into_iter()
            .filter(|(_, to)| *to >= now.minus(OBSERVATIONS_KEPT))
            .chain(ahead);
        let erasures =
            spans.flat_map(|(from, to)| keys.iter().map(move |key| Erasure { key: *key, from, to }));
        log.erase(&doomed, &erasures.collect::<Vec<_>>())?;
        self.announce_change(true)?;
        self.shred(log)?;
        Ok(doomed.iter().map(|tally| u64::from(tally.count)).sum())
    }
}

impl DeleteRequest {
    fn is_all_alone(&self) -> bool {
        matches!(self, Self { all: true, root: None, app: None, episode_id: None, from: None, to: None })
    }
}

pub(crate) fn was_erased(log: &ActivityLog, subject: &Subject, at: Time) -> Result<bool> {
    let keys = log.erased_at(at)?;
    Ok(!keys.is_empty() && has_any_key(subject, &keys))
}

fn has_any_key(subject: &Subject, keys: &[i64]) -> bool {
    let place = Location::of(subject);
    let own = [Key::All, Key::App(subject.app_id.to_lowercase())]
        .into_iter()
        .chain(thread_of(subject).map(Key::Thread));
    own.chain(place.iter().flat_map(Location::lineage).map(Key::Within))
        .any(|key| keys.contains(&fingerprint(&key)))
}
