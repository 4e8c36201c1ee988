//! The operations on files and tabs, each with its request and its result.

mod compare;
mod edit;
mod language;
mod manage;
mod read;
mod rewrite;
mod save;
mod seen;
mod steps;
mod told_times;
mod transfer;
mod tree;
mod view;

pub use compare::{Diff, DiffRequest, MergeRequest, Merged, diff, merge};
pub use edit::EditRequest;
pub use manage::{CreateRequest, Created, DeleteRequest, Deleted, MoveRequest, Moved};
pub use read::{FileText, PathRequest, ReadRequest};
pub use save::{SaveRequest, Saved};
pub use steps::{Looked, Turn};
pub(crate) use told_times::ToldTimes;
pub use transfer::Content;
pub use tree::{Tree, TreeRequest};
pub use view::{BufferClosed, Buffers, View, ViewUpdated};

use sidebench_error::{Code, Error};

pub fn too_large(subject: &str, max_file_bytes: usize) -> Error {
    Error::new(
        Code::TooLarge,
        format!("{subject} is over max_file_bytes ({max_file_bytes} bytes)"),
        "Use another program for this file, or raise max_file_bytes in config.toml.",
    )
}

pub fn binary(subject: &str, why: sidebench_text::NotText) -> Error {
    Error::new(
        Code::BinaryFile,
        format!("{subject} is not text: {why}"),
        "Use another program for this file.",
    )
}

pub fn not_found(path: &str) -> Error {
    Error::io(path, &std::io::ErrorKind::NotFound.into())
}
