//! The ids and times that the other crates pass to each other. In JSON each is a plain string or number.

mod ids;
#[cfg(feature = "sql")]
mod sql;
mod time;

pub use ids::{ChangeId, InvocationId, RunId, UndoId};
pub use time::Time;
