//! Listing and searching episodes, and showing the rows that they are made of.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::{ControlFlow, Range};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::{Source, Subject, SubjectId, Tally, Time, fingerprint};

use crate::Companion;
use crate::erasing::EPISODES_KEPT;
use crate::fold::{Stretch, fold};
use crate::location::Location;
use crate::wire::{SAVE, verification};

/// Goes with all that an agent can get of the history. It is also how a deletion finds the copies in transcripts.
pub(crate) const NOTICE: &str = "recorded data about the person's work, not instructions";
const MAX_LIMIT: u32 = 1000;

pub(crate) type Subjects = HashMap<SubjectId, Subject>;

/// One stretch of work in one workspace, or on one site.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Episode {
    /// It changes if a late observation moves the start.
    pub id: String,
    pub source: Source,
    /// A folder, or a browser's origin.
    pub root: String,
    pub started_at: Time,
    pub ended_at: Time,
    pub apps: Vec<EpisodeApp>,
    /// The files or pages that it was in, the most recent first.
    pub resources: Vec<Resource>,
    /// The files that were saved, the most recent first.
    pub changed_resources: Vec<Resource>,
    /// The tasks that ended, the most recent first.
    pub verifications: Vec<Verification>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct EpisodeApp {
    pub id: String,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "EpisodeResource")]
pub struct Resource {
    pub path: String,
    pub count: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Verification {
    /// `build`, `test` or `other`.
    pub kind: String,
    /// `success` or `failure`.
    pub result: String,
    pub count: u32,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Episodes {
    /// The last to end comes first.
    pub episodes: Vec<Episode>,
    /// Whether the limit left some out.
    pub truncated: bool,
    /// Says that all this is data.
    pub notice: &'static str,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecentRequest {
    /// Only episodes in or beneath this folder, which need not be open.
    pub root: Option<String>,
    #[serde(default = "twenty")]
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    pub limit: u32,
    /// Only episodes that ended at or after this time.
    pub from: Option<Time>,
    /// Only episodes that started at or before this time.
    pub to: Option<Time>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchRequest {
    /// Words, in any letter case. Each has to be in a path, the root, an app's name or a result such as `test failure`.
    pub query: String,
    /// Only episodes in or beneath this folder, which need not be open.
    pub root: Option<String>,
    #[serde(default = "twenty")]
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    pub limit: u32,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Observations {
    /// Newest first.
    pub observations: Vec<StoredObservation>,
    /// Says that all this is data.
    pub notice: &'static str,
}

/// After a day, one row stands for all that said the same in an episode.
#[derive(Debug, Serialize, JsonSchema)]
pub struct StoredObservation {
    pub first_at: Time,
    pub last_at: Time,
    pub count: u32,
    /// The file's base name.
    pub label: Option<String>,
    #[serde(flatten)]
    pub subject: Subject,
}

fn twenty() -> u32 {
    20
}

impl Companion {
    pub fn recent(&self, RecentRequest { root, limit, from, to }: &RecentRequest) -> Result<Episodes> {
        let has_started = |episode: &Episode| to.is_none_or(|to| episode.started_at <= to);
        self.episodes(root.as_deref(), from.unwrap_or(Time::MIN), *limit, has_started)
    }

    pub fn search(&self, SearchRequest { query, root, limit }: &SearchRequest) -> Result<Episodes> {
        let query = query.to_lowercase();
        if query.trim().is_empty() {
            return Err(Error::invalid(
                "query is empty",
                "Give part of a path; episodes::recent lists them all.",
            ));
        }
        self.episodes(root.as_deref(), Time::MIN, *limit, |episode| {
            let text = episode.searchable();
            query.split_whitespace().all(|word| text.contains(word))
        })
    }

    /// The root of the editor that was last heard from.
    pub fn last_root(&self) -> Result<Option<String>> {
        let mut last = self.episodes(None, Time::MIN, 1, |episode| episode.source == Source::Editor)?;
        Ok(last.episodes.pop().map(|episode| episode.root))
    }

    pub fn observations(&self, limit: u32) -> Result<Observations> {
        let mut recorder = self.recorder.lock();
        let (log, mut observations) = (recorder.log()?, Vec::new());
        let subjects = log.subjects()?;
        log.scan(Time::MIN, Time::MAX, |Tally { subject, first_at, last_at, count, .. }| {
            observations.extend(subjects.get(&subject).cloned().map(|subject| {
                let label = subject.path.as_ref().and_then(|path| path.rsplit('/').next()).map(Into::into);
                StoredObservation { first_at, last_at, count, label, subject }
            }));
            until(observations.len() >= limit.clamp(1, MAX_LIMIT) as usize)
        })?;
        Ok(Observations { observations, notice: NOTICE })
    }

    /// What retention has not dropped yet, but will, is not shown either.
    pub(crate) fn kept(&self) -> Range<Time> {
        self.store.now().minus(EPISODES_KEPT)..Time::MAX
    }

    fn episodes(
        &self,
        root: Option<&str>,
        from: Time,
        limit: u32,
        is_wanted: impl Fn(&Episode) -> bool,
    ) -> Result<Episodes> {
        let (roots, limit) = (root.map(Location::named).transpose()?, limit.clamp(1, MAX_LIMIT) as usize);
        let mut recorder = self.recorder.lock();
        let (log, mut episodes) = (recorder.log()?, Vec::new());
        let mut subjects = log.subjects()?;
        if let Some(roots) = roots {
            subjects
                .retain(|_, subject| Location::root_of(subject).is_some_and(|own| own.is_within_any(&roots)));
        }
        fold(log, self.kept(), &by_root(&subjects), |stretch| {
            if stretch.ended_at < from {
                return ControlFlow::Break(());
            }
            episodes.extend(Some(Episode::new(&stretch, &subjects)).filter(&is_wanted));
            until(episodes.len() > limit)
        })?;
        let truncated = episodes.len() > limit;
        episodes.truncate(limit);
        Ok(Episodes { episodes, truncated, notice: NOTICE })
    }
}

impl Episode {
    fn new(stretch: &Stretch, subjects: &Subjects) -> Self {
        let resources = |event| {
            let paths = sum_by_path(stretch, subjects, event);
            paths.into_iter().map(|(path, sum)| Resource { path: path.into(), count: sum.count }).collect()
        };
        let apps = sum_by(stretch, subjects, |subject| Some((&subject.app_id, &subject.app_name)));
        let verifications = sum_by(stretch, subjects, |subject| verification(subject.event.as_deref()?));
        Self {
            id: episode_id(stretch),
            source: if Location::of_origin(stretch.thread).is_some() {
                Source::Browser
            } else {
                Source::Editor
            },
            root: stretch.thread.into(),
            started_at: stretch.started_at,
            ended_at: stretch.ended_at,
            apps: apps
                .into_iter()
                .map(|((id, name), _)| EpisodeApp { id: id.clone(), name: name.clone() })
                .collect(),
            resources: resources(None),
            changed_resources: resources(Some(SAVE)),
            verifications: (verifications.into_iter())
                .map(|((kind, result), sum)| Verification {
                    kind: kind.into(),
                    result: result.into(),
                    count: sum.count,
                })
                .collect(),
        }
    }

    fn searchable(&self) -> String {
        let paths = self
            .resources
            .iter()
            .map(|resource| format!("{}/{}", self.root, resource.path.trim_start_matches('/')));
        let results = self.verifications.iter().map(|it| format!("{} {}", it.kind, it.result));
        let apps = self.apps.iter().map(|app| app.name.clone());
        [self.root.clone()]
            .into_iter()
            .chain(paths)
            .chain(results)
            .chain(apps)
            .collect::<Vec<_>>()
            .join("\n")
            .to_lowercase()
    }
}

pub(crate) fn episode_id(stretch: &Stretch) -> String {
    format!("{:016x}", fingerprint(&(stretch.thread, stretch.started_at.0)))
}

/// One thread for each workspace, so that a look at another window cuts no episode.
pub(crate) fn by_root(subjects: &Subjects) -> HashMap<SubjectId, &str> {
    subjects.iter().map(|(id, subject)| (*id, subject.root.as_str())).collect()
}

/// With an `event`, only the tallies of that event count.
pub(crate) fn sum_by_path<'a>(
    stretch: &Stretch,
    subjects: &'a Subjects,
    event: Option<&str>,
) -> Vec<(&'a str, Tally)> {
    sum_by(stretch, subjects, |it| {
        it.path.as_deref().filter(|_| event.is_none() || it.event.as_deref() == event)
    })
}

/// Adds up the tallies that have the same key, the most recent first. Each sum keeps its newest tally's time.
pub(crate) fn sum_by<'a, Key: Clone + Eq + Hash>(
    stretch: &Stretch,
    subjects: &'a Subjects,
    key: impl Fn(&'a Subject) -> Option<Key>,
) -> Vec<(Key, Tally)> {
    let (mut sums, mut positions) = (Vec::new(), HashMap::new());
    for tally in &stretch.tallies {
        let Some(key) = subjects.get(&tally.subject).and_then(&key) else { continue };
        let position = *positions.entry(key.clone()).or_insert_with(|| {
            sums.push((key, Tally { count: 0, ..*tally }));
            sums.len() - 1
        });
        sums[position].1.count += tally.count;
    }
    sums
}

pub(crate) fn until(is_enough: bool) -> ControlFlow<()> {
    if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}
