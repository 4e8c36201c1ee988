//! Finding files by name and lines by content. Both read the disk, so they are never stale.

mod find;
mod matching_lines;
mod search;

pub use find::{FindRequest, Found, find};
pub use search::{SearchRequest, Searched, search};
