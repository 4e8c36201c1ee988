//! What the person allows the companion to record.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;

use crate::Db;
use crate::db::{Json, Named};

/// Only `on` records. While `paused`, this daemon stays the one that would.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CaptureState {
    On,
    Paused,
    #[default]
    Off,
}

/// Each part is `None` until the person sets it.
pub struct Consent {
    pub capture: Option<CaptureState>,
    /// JSON, left unparsed so that a damaged policy does not hide the rest.
    pub policy: Option<String>,
}

impl Db<'_> {
    pub fn consent(&self) -> Result<Consent> {
        let capture = self.value::<Named<_>>("SELECT capture FROM consent", [])?.0;
        let policy = self.value("SELECT policy FROM consent", [])?;
        Ok(Consent { capture, policy })
    }

    pub fn set_capture(&self, state: CaptureState) -> Result<()> {
        self.execute("UPDATE consent SET capture = ?1", [Named(state)]).map(drop)
    }

    pub fn set_policy(&self, policy: &impl Serialize) -> Result<()> {
        self.execute("UPDATE consent SET policy = ?1", [Json(policy)]).map(drop)
    }
}
