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
    /// What to do about it. It may name operations and their fields.
    pub hint: String,
    /// What to tell a person in place of `hint`, where that is written for a program. It may be empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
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
    CannotSteer,
    Deleted,
    DependsOnOthers,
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
        Self { code, message: message.into(), hint: hint.into(), advice: None }
    }

    pub fn for_people(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    /// For a mistake that only a program's author can mend.
    pub fn only_for_programs(self) -> Self {
        self.for_people("")
    }

    /// What a person is told to do.
    pub fn advice(&self) -> &str {
        self.advice.as_ref().unwrap_or(&self.hint)
    }

    /// Replaces what both programs and people are told to do.
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), advice: None, ..self }
    }

    /// Puts a sentence before what both programs and people are told to do.
    pub fn prefaced(self, preface: &str) -> Self {
        let advice = self.advice.map(|advice| format!("{preface} {advice}").trim_end().into());
        Self { hint: format!("{preface} {}", self.hint), advice, ..self }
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

    /// It passes as a full disk does, and so has that code.
    pub fn past_size_limit(subject: &str) -> Self {
        Self::new(
            Code::DiskFull,
            format!("{subject} would pass the limit on file size"),
            "Raise `ulimit -f` and start Sidebench again, or use a file system that takes larger files.",
        )
    }

    /// Explains an operating system error about `subject`, usually a path.
    pub fn io(subject: &str, error: &io::Error) -> Self {
        use io::ErrorKind as Kind;
        let (code, message, hint) = match error.kind() {
            Kind::StorageFull | Kind::QuotaExceeded => return Self::disk_full(subject),
            Kind::FileTooLarge => return Self::past_size_limit(subject),
            Kind::NotFound => {
                let hint = "Check the path; editor::find looks files up by name.";
                return Self::new(Code::NotFound, format!("{subject} does not exist"), hint)
                    .for_people("Check the path.");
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
                let hint = "Name a file; editor::tree lists a folder.";
                return Self::invalid(format!("{subject} is a folder"), hint).for_people("Name a file.");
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
