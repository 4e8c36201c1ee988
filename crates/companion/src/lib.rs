//! The editor companion: where the person works, by consent and as metadata only.
//!
//! `intake` takes an observation through `wire`, `capture` and `policy` into the store. Episodes are
//! never stored: `fold` derives them at each read, so the order of arrival cannot matter.

mod brief;
mod capture;
mod companion;
mod counts;
mod editors;
mod episodes;
mod erasing;
mod fold;
#[doc(hidden)]
pub mod fuzz;
mod handover;
mod intake;
mod location;
mod pairing;
mod policy;
mod rate;
mod retention;
mod rules;
mod status;
mod stored_policy;
mod wire;

pub use brief::Brief;
pub use companion::{Companion, CompanionUpdated, EpisodesUpdated, Surroundings};
pub use counts::Outcome;
pub use counts::Reason;
pub use editors::Editor;
pub use episodes::{Episode, Episodes, Observations, RecentRequest, SearchRequest, StoredObservation};
pub use erasing::{DeleteRequest, Deleted};
pub use handover::{ConnectRequest, Connected};
pub use intake::{MAX_BODY_BYTES, Refusal};
pub use location::confine;
pub use pairing::Paired;
pub use policy::{Action, Mode, OriginsChange, Policy, PolicyChange, Rule, WorkspacesChange};
pub use rules::Cause;
pub use status::CompanionStatus;
pub use wire::BROWSER_APP;
