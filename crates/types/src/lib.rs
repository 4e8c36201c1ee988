//! The ids and times that the other crates pass to each other. In JSON each is a plain string or number.

mod ids;
mod json;
#[cfg(feature = "sql")]
mod sql;
mod time;

pub use ids::{ChangeId, InvocationId, RunId, UndoId};
pub use json::to_json;
pub use time::Time;
