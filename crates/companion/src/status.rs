//! What the companion is doing, and why it dropped what it dropped.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{CaptureState, Pairing};

use crate::counts::{Counts, UnknownApp};
use crate::editors::{Editor, KnownEditor};
use crate::rules::Cause;
use crate::{Companion, Reason};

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

impl Companion {
    pub fn status(&self) -> Result<CompanionStatus> {
        self.finish_handovers()?;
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
