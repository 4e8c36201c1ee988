//! Turns what differs on disk into changes. The disk is the truth; events only say where to look.

mod brought;
mod catch_up;
mod entries;
mod evidence;
mod head_moves;
mod ignore_rules;
mod ledger;
mod looks;
mod origins;
mod scan;
mod secrets;
mod torn;
mod traced;
mod trail;
mod trails;
mod watcher;

pub use catch_up::{GitUpdated, TreeUpdated};
pub(crate) use entries::{Digest, Entries, Side};
pub use evidence::{RunningCommand, RunningEdit, Vigil};
pub(crate) use ignore_rules::{IgnoreRules, is_in_repository, is_temp_name, temp_name};
pub(crate) use ledger::{Ledger, Pass};
pub use secrets::is_secret;
pub use traced::Traced;
pub use trail::Tracee;
pub use watcher::WatchMode;
pub(crate) use watcher::Watcher;
