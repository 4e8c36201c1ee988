//! The companion's shared state, and the events that say that it changed.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::{Code, Result};
use sidebench_store::{ActivityLog, CaptureState, Db, Event, Store};

use crate::counts::Counts;
use crate::rate::Rate;
use crate::rules::Rules;

/// What the companion needs to know of the daemon around it.
pub struct Surroundings {
    /// The user's own home folder.
    pub user_home: PathBuf,
    pub api_port: u16,
    /// `None` if the intake has no listener.
    pub intake_port: Option<u16>,
    /// Why the intake is not on the port that was asked for.
    pub port_note: Option<String>,
    /// Revokes a token of the main API, and ends what depends on it.
    pub revoke_token: fn(&Db, &str) -> Result<()>,
}

pub struct Companion {
    pub(crate) store: Arc<Store>,
    pub(crate) surroundings: Surroundings,
    /// Held while an observation is checked and stored, and while consent changes or history is deleted.
    pub(crate) recorder: Mutex<Recorder>,
    /// The rate of each pairing, by its name.
    pub(crate) rates: Mutex<HashMap<String, Rate>>,
    /// Held while a pairing and its hand-over file may disagree.
    pub(crate) pairing_turn: Mutex<()>,
}

pub(crate) struct Recorder {
    home: PathBuf,
    log: Option<ActivityLog>,
    /// The rules, with the stored policy that they were made from.
    pub(crate) rules: Option<(Option<String>, Result<Rules>)>,
    pub(crate) capture_lock: Option<File>,
    /// A pause or a stop that could not be stored. It is obeyed all the same.
    pub(crate) unsaved_stop: Option<CaptureState>,
    /// Why the last attempt to store failed.
    pub(crate) failure: Option<String>,
    pub(crate) is_stopping: bool,
    pub(crate) counts: Counts,
    /// Whether anything was stored since the last announcement.
    pub(crate) has_news: bool,
}

/// The companion's status, policy or pairings changed. Only the newest of these events is kept.
#[derive(Debug, Serialize, JsonSchema)]
pub struct CompanionUpdated {}

/// Episodes grew or were deleted. Only the newest of these events is kept.
#[derive(Debug, Serialize, JsonSchema)]
pub struct EpisodesUpdated {}

impl Event for CompanionUpdated {
    const TYPE: &str = "companion::updated";
}

impl Event for EpisodesUpdated {
    const TYPE: &str = "episodes::updated";
}

impl Companion {
    /// Also revokes the hand-overs that expired while no daemon ran.
    pub fn open(store: Arc<Store>, surroundings: Surroundings) -> Result<Self> {
        let recorder = Recorder {
            home: store.home().into(),
            log: None,
            rules: None,
            capture_lock: None,
            unsaved_stop: None,
            failure: None,
            is_stopping: false,
            counts: Counts::default(),
            has_news: false,
        };
        let companion = Self {
            store,
            surroundings,
            recorder: Mutex::new(recorder),
            rates: Mutex::default(),
            pairing_turn: Mutex::default(),
        };
        companion.finish_handovers()?;
        if let Ok(consent) = companion.store.read(|db| db.consent()) {
            companion.obstacle(&mut companion.recorder.lock(), consent.capture);
        }
        Ok(companion)
    }

    /// Tells the event stream that observations were stored or dropped. One call serves a burst of them.
    pub fn announce(&self) -> Result<()> {
        let has_news = std::mem::take(&mut self.recorder.lock().has_news);
        self.announce_change(has_news)
    }

    pub(crate) fn announce_change(&self, episodes_too: bool) -> Result<()> {
        self.store.write(|db| {
            if episodes_too {
                db.emit_in_place_of_earlier(&EpisodesUpdated {})?;
            }
            db.emit_in_place_of_earlier(&CompanionUpdated {})
        })
    }

    /// Stops the companion from storing anything more.
    pub fn stop(&self) {
        self.recorder.lock().is_stopping = true;
    }
}

impl Recorder {
    /// The activity database. It is opened on first use, so that damage to it stops only the companion.
    pub(crate) fn log(&mut self) -> Result<&mut ActivityLog> {
        let log =
            self.log.take().map_or_else(|| ActivityLog::open(&self.home), Ok).map_err(|error| match error
                .code
            {
                Code::Internal => error.with_hint("sidebench companion delete --all starts it afresh."),
                _ => error,
            })?;
        Ok(self.log.insert(log))
    }

    pub(crate) fn start_afresh(&mut self) -> Result<()> {
        self.log = None;
        ActivityLog::destroy(&self.home)
    }
}
