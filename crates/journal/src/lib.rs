//! What the recorded changes add up to: who wrote each line, one author's net change, and taking it back.

mod blame;
mod correct;
mod diff;
mod effect;
mod history;
mod log;
mod plan;
mod restore;
mod selection;
mod undo;

pub use blame::{Blame, blame};
pub use correct::{AssignRequest, Assigned, ForgetRequest, Forgotten, JournalUpdated, assign, forget, saved};
pub use diff::{NetDiff, NetDiffRequest, diff};
pub use log::{
    ChangeContent, ChangeShowRequest, Log, LogRequest, Timeline, TimelineRequest, log, show, timeline,
};
pub use plan::Undone;
pub use restore::{RestoreRequest, restore};
pub use undo::{UndoRequest, undo};
