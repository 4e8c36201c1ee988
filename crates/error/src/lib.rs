//! The error that every operation returns: a stable code, what went wrong, and what to do next.

use std::io;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    /// What went wrong.
    pub message: String,
    /// What to do about it.
    pub hint: String,
}

/// A stable name for a kind of failure. Later releases may add codes, and a 422 has one of a canvas extension's own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ErrorCode")]
pub enum Code {
    InvalidRequest,
    RootRequired,
    Unencodable,
    Unauthenticated,
    Forbidden,
    OutsideWorkspace,
    ReadOnly,
    Untrusted,
    NotFound,
    UnknownTarget,
    MethodNotAllowed,
    AlreadyExists,
    AmbiguousMatch,
    Deleted,
    Discarded,
    EditorUnavailable,
    GitFailed,
    HeadMoved,
    NoMatch,
    NoUpstream,
    NotARepository,
    NotEmpty,
    NotLaunched,
    NotStored,
    NothingToUndo,
    OverlappingWorkspace,
    ReadFirst,
    RunActive,
    StagedOutside,
    Stale,
    UnappliedWork,
    UnmergedPaths,
    TooLarge,
    BinaryFile,
    LimitReached,
    Internal,
    Unavailable,
    ExecutorUnreachable,
    Timeout,
    DiskFull,
    InternalError,
    #[serde(untagged)]
    #[schemars(skip)]
    Extensions(String),
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into() }
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::InvalidRequest, message, hint)
    }

    /// A failure that the caller did nothing to cause.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(Code::Internal, cause.to_string(), "Try again. If it keeps failing, see the daemon's log.")
    }

    pub fn disk_full(subject: &str) -> Self {
        Self::new(
            Code::DiskFull,
            format!("there is no space left for {subject}"),
            "Free some disk space and try again.",
        )
    }

    /// Explains an operating system error about `subject`, usually a path.
    pub fn io(subject: &str, error: &io::Error) -> Self {
        use io::ErrorKind as Kind;
        let (code, message, hint) = match error.kind() {
            Kind::StorageFull | Kind::QuotaExceeded | Kind::FileTooLarge => return Self::disk_full(subject),
            Kind::NotFound => {
                (Code::NotFound, "does not exist", "Check the path; editor::find looks files up by name.")
            }
            Kind::AlreadyExists => (Code::AlreadyExists, "already exists", "Choose another name."),
            Kind::PermissionDenied => (
                Code::Forbidden,
                "is not accessible: permission denied",
                "Check its owner and mode, and those of its folder.",
            ),
            Kind::ReadOnlyFilesystem => {
                (Code::ReadOnly, "is on a read-only file system", "Remount the file system for writing.")
            }
            Kind::IsADirectory => {
                (Code::InvalidRequest, "is a folder", "Name a file; editor::tree lists a folder.")
            }
            Kind::NotADirectory => {
                (Code::InvalidRequest, "has a file where a folder is needed", "Check each part of the path.")
            }
            Kind::InvalidFilename => (Code::InvalidRequest, "is too long a name", "Choose a shorter name."),
            Kind::CrossesDevices => {
                (Code::InvalidRequest, "is on another file system", "Create a copy and delete the original.")
            }
            _ => return Self::internal(format_args!("{subject}: {error}")),
        };
        Self::new(code, format!("{subject} {message}"), hint)
    }
}

/// Names the subject of a failed system call.
pub trait IoContext<T> {
    fn about(self, subject: &str) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn about(self, subject: &str) -> Result<T> {
        self.map_err(|error| Error::io(subject, &error.into()))
    }
}
