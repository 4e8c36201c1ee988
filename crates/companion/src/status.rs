//! What the companion is doing, and why it dropped what it dropped.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{CaptureState, Pairing, Subject};

use crate::editors::{Editor, KnownEditor};
use crate::{Companion, Outcome, Reason};

const MAX_UNKNOWN_APPS: usize = 20;

/// Why an observation was not stored. Later releases may add causes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "DropCause")]
pub enum Cause {
    AppNotAllowed,
    WorkspaceNotAllowed,
    OriginNotAllowed,
    Denied,
    Protected,
    Unresolvable,
    PolicyUnreadable,
    Duplicate,
    Future,
    TooOld,
    Deleted,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CompanionStatus {
    pub capture: CaptureState,
    /// False until the person has first set `capture`.
    pub decided: bool,
    /// Why nothing is being recorded. Null if observations are taken.
    pub reason: Option<Reason>,
    /// What is broken, if the recorder or the policy is.
    pub error: Option<String>,
    /// The intake's. Null if it could not listen.
    pub port: Option<u16>,
    /// Why that is not the port that was asked for.
    pub port_note: Option<String>,
    /// Observations, since the daemon started.
    pub stored: u64,
    /// By cause, since the daemon started.
    pub dropped: BTreeMap<Cause, u64>,
    /// The apps that sent something without being allowed, since the daemon started.
    pub unknown_apps: Vec<UnknownApp>,
    pub pairings: Vec<Pairing>,
    /// The editors that the extension can be installed in.
    pub editors: Vec<KnownEditor>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct UnknownApp {
    pub id: String,
    name: String,
}

/// These are never written to disk.
#[derive(Default)]
pub(crate) struct Counts {
    stored: u64,
    dropped: BTreeMap<Cause, u64>,
    /// Names by id.
    pub(crate) unknown_apps: BTreeMap<String, String>,
}

impl Counts {
    pub(crate) fn note(&mut self, outcome: Outcome, subject: &Subject) {
        match outcome {
            Outcome::Stored => self.stored += 1,
            Outcome::Dropped(cause) => *self.dropped.entry(cause).or_default() += 1,
            Outcome::NotCapturing(_) => {}
        }
        if outcome == Outcome::Dropped(Cause::AppNotAllowed) && self.unknown_apps.len() < MAX_UNKNOWN_APPS {
            self.unknown_apps.insert(subject.app_id.clone(), subject.app_name.clone());
        }
    }
}

impl Companion {
    pub fn status(&self) -> Result<CompanionStatus> {
        self.settle_handovers()?;
        let editors = Editor::ALL.map(Editor::described).into();
        let mut recorder = self.recorder.lock();
        let (consent, pairings) = self.store.read(|db| Ok((db.consent()?, db.pairings()?)))?;
        let obstacle = self.obstacle(&mut recorder, consent.capture);
        let policy_error = self.rules(&mut recorder, &consent).err().map(ToString::to_string);
        let failure = recorder.log().err().map(|error| error.message).or(recorder.failure.clone());
        let Counts { stored, dropped, unknown_apps } = &recorder.counts;
        let unknown_apps =
            unknown_apps.iter().map(|(id, name)| UnknownApp { id: id.clone(), name: name.clone() });
        Ok(CompanionStatus {
            capture: recorder.unsaved_stop.or(consent.capture).unwrap_or_default(),
            decided: consent.capture.is_some(),
            reason: obstacle.or(failure.as_ref().map(|_| Reason::CollectorNotRunning)),
            error: failure.or(policy_error),
            port: self.surroundings.intake_port,
            port_note: self.surroundings.port_note.clone(),
            stored: *stored,
            dropped: dropped.clone(),
            unknown_apps: unknown_apps.collect(),
            pairings,
            editors,
        })
    }
}
