//! Launches that repeat. `times` says when, `firing` acts when a time has come, and `managing` holds the operations.

mod firing;
mod managing;
mod times;

pub use managing::{CreateSchedule, Schedule, ScheduleHistory, UpdateSchedule};
pub use times::{Preview, PreviewRequest, preview};
