//! What the recorded changes add up to: who wrote each line, one author's net change, taking it back,
//! mending a write that started from an old copy, and applying a worktree.

mod alarms;
mod apply;
mod blame;
mod claims;
mod correct;
mod diff;
mod effect;
mod history;
mod log;
mod moved_lines;
mod plan;
mod repair;
mod restore;
mod selection;
mod stale;
mod sweep;
mod undo;
mod upkeep;
mod views;
mod weaving;

pub use apply::{Applied, ApplyRequest, apply, unapplied_paths};
pub use blame::{Blame, BlameRange, blame};
pub use claims::{Edit, claim, infer};
pub use correct::{AssignRequest, Assigned, ForgetRequest, Forgotten, assign, forget, saved};
pub use diff::{NetDiff, NetDiffRequest, diff};
pub use log::{
    ChangeContent, ChangeShowRequest, Log, LogRequest, Timeline, TimelineRequest, log, show, timeline,
};
pub use plan::Undone;
pub use restore::{RestoreRequest, restore};
pub use sweep::sweep;
pub use undo::{UndoRequest, undo};
pub use upkeep::{preserve_authors, store_weaves};
pub use views::{News, Worker};
