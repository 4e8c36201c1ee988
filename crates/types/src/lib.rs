//! The ids, times and names that the other crates pass to each other. In JSON each is a plain string or number.

mod ids;
mod json;
mod names;
#[cfg(feature = "sql")]
mod sql;
mod time;

pub use ids::{ChangeId, InvocationId, RunId, UndoId};
pub use json::to_json;
pub use names::{escape_path, is_escaped, size_in_words, unescape_path};
pub use time::Time;
