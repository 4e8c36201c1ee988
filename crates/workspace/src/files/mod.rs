//! The operations on files, each with its request and its result.

mod batch;
mod compare;
mod delete;
mod edit;
mod errors;
mod kept;
mod lookalikes;
mod manage;
mod part;
mod read;
mod reported_times;
mod rewrite;
mod save;
mod shelf;
mod transfer;
mod tree;

pub use batch::{Batch, PathState};
pub use compare::{Diff, DiffRequest, MergeRequest, Merged, diff, merge};
pub use delete::{DeleteRequest, Deleted};
pub use edit::EditRequest;
pub use errors::{binary, not_found, too_large};
pub use manage::{CreateRequest, Created, MoveRequest, Moved};
pub use part::Files;
pub use read::{FileText, ReadRequest};
pub use save::{SaveRequest, Saved};
pub use shelf::Shelf;
pub use transfer::Content;
pub use tree::{Tree, TreeRequest};
