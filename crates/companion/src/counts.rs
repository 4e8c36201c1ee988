//! What became of the observations since the daemon started.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_store::Subject;

use crate::rules::Cause;

const MAX_UNKNOWN_APPS: usize = 20;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct UnknownApp {
    pub id: String,
    pub(crate) name: String,
}

/// The counts are never written to disk.
#[derive(Default)]
pub(crate) struct Counts {
    pub(crate) stored: u64,
    pub(crate) dropped: BTreeMap<Cause, u64>,
    /// The name of each app that is not allowed, by its id.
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

/// What became of a well-formed observation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Stored,
    NotCapturing(Reason),
    /// The sender is not told why, so that it cannot probe the policy.
    Dropped(Cause),
}

/// Why nothing is being recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "CaptureReason")]
pub enum Reason {
    CaptureDisabled,
    CaptureNotOwned,
    CapturePaused,
    CollectorNotRunning,
}
