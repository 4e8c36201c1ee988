//! Finding files by name and lines by content. Both first hear what the watcher has to say, so they are never stale.
//!
//! The `index` only narrows which parts of which files are read. What is in them always comes from the disk.

mod find;
#[doc(hidden)]
pub mod fuzz;
mod index;
mod matching_lines;
mod search;

pub use find::{FindRequest, Found, find};
pub use index::{Index, IndexStatus, IndexUpdated, Indexes};
pub use search::{FileHits, SearchRequest, Searched, search};
