//! Turns what differs on disk into changes. The disk is the truth, and the watcher only says where to look.
//!
//! `background` and `catch_up` start the work. `notices` and `scan` find the files that may differ. `compare` reads
//! them under the `write_lock`, gathers the evidence, has `sidebench_attribution` name the author, and fills `rows`.
//!
//! For files whose content the journal does not hold, `protecting` and `traced_spares` have spares made, `settling`
//! looks at them afterwards, and `keeping` hands them to their changes.

mod activity;
mod background;
mod brought;
mod call_checks;
mod catch_up;
mod claims;
mod compare;
mod digest;
mod events;
mod head_moves;
mod keeping;
mod kept_steps;
mod mirror;
mod moves;
mod notices;
mod placing;
mod protecting;
mod recorder;
mod rows;
mod scan;
mod settling;
mod step_groups;
mod steps;
mod stored_files;
mod torn;
mod traced_calls;
mod traced_spares;
mod write_lock;

pub use activity::{Activity, CloseWatch, RunningCommand, RunningEdit};
pub use catch_up::Extent;
pub(crate) use claims::Claim;
pub(crate) use digest::Digest;
pub use events::{GitUpdated, TreeUpdated, WorkspaceUpdated};
pub(crate) use kept_steps::unwatched_state;
pub use mirror::{Mirror, Urgency};
pub use recorder::{Progress, Recorder};
pub(crate) use rows::{Rows, Side};
pub use step_groups::SkippedStep;
pub use traced_calls::TracedRun;
pub(crate) use write_lock::{BATCH_BYTES, WriteLock};
