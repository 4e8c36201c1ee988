//! Sidebench's home: the SQLite databases, the stored content of files, and the settings.
//!
//! Each table has a module that adds its queries to [`Db`]. No SQL is written outside this crate.

mod abilities;
mod activity;
mod attachments;
mod attention;
mod blobs;
mod changes;
mod chunks;
mod clock;
mod consent;
mod credits;
mod db;
mod definitions;
mod destructions;
mod events;
mod executors;
mod files;
mod forgetting;
mod head_moves;
mod history;
mod invocations;
mod kept;
mod losses;
mod messages;
mod names;
mod notifications;
mod pairings;
mod plans;
mod preferences;
mod questions;
mod quotes;
mod retention;
mod runs;
mod schedules;
mod settings;
mod store;
mod tokens;
mod tool_calls;
mod trimming;
mod trust;
mod undo_steps;
mod version;
mod views;
mod weave_cache;
mod weaves;
mod workspaces;
mod worktrees;

pub use abilities::{Abilities, AbilitiesUpdated, AgentCommand, AgentOption, Options};
pub use activity::{ActivityLog, Erasure, Source, Subject, SubjectId, Tally, fingerprint};
pub use attachments::Attachment;
pub use attention::{
    AttentionCause, AttentionItem, AttentionKind, AttentionState, AttentionStep, AttentionUpdated,
    CanvasPrompt, Disposition, PATHS_LISTED, StashEntry,
};
pub use blobs::Blob;
pub use changes::{Change, ChangeKind, JournalUpdated, NewChange, Omitted, Piece, Summary};
pub use clock::Clock;
pub use consent::{CaptureState, Consent};
pub use db::Db;
pub use definitions::{
    DefinitionKey, DefinitionKind, DefinitionRef, DefinitionSource, DefinitionUpdated, DefinitionVersion,
};
pub use destructions::{Destruction, destroyed_item_id};
pub use events::{Event, EventFilter, EventSpan, StoredEvent};
pub use executors::{EditorSettings, ExecutorSettings, ExecutorType, INTERNAL_EDITOR};
pub use files::{FileState, KnownFile, PendingWrite};
pub use head_moves::{GitPosition, GitStep, HeadAction, HeadMark, HeadMove, Incoming, NewHeadMove};
pub use history::{ChangeFilter, ChangeGroup, RunWrite, WrittenBy};
pub use invocations::{Comment, Invocation};
pub use kept::{Kept, KeptState, remove_kept_file};
pub use losses::{Loss, NewLoss};
pub use messages::{Message, MessageBody, PlanEntry};
pub use names::FileName;
pub use notifications::Notification;
pub use pairings::Pairing;
pub use plans::{AgentPrompt, Plan, PlannedStep};
pub use questions::{Choice, FieldAnswer, FieldKind, Question, QuestionField, QuestionOutcome};
pub use quotes::Quotes;
pub use retention::{BeforeDropping, Dropping};
pub use runs::{
    Access, Attribution, LineRange, NewRun, Permissions, ProcessId, Run, RunFile, RunFilter, RunKind,
    RunReason, RunStatus, Usage,
};
pub use schedules::{
    Firing, FiringOutcome, MissedPolicy, OverlapPolicy, ScheduleRow, ScheduleUpdated, Trigger,
};
pub use settings::{Settings, SettingsUpdated, ToolSet};
pub use sidebench_attribution::{Author, AuthorKind, Basis, Cause, Certainty, Credit, Evidence};
pub use sidebench_types::{
    ChangeId, InvocationId, RunId, Time, UndoId, escape_path, is_escaped, size_in_words, unescape_path,
};
pub use store::Store;
pub use tokens::{EDITOR_TOKEN, NewToken, OWNER, Scope, Token, TokenKind, random_hex};
pub use tool_calls::OptionKind;
pub use tool_calls::PermissionOption;
pub use tool_calls::ToolCall;
pub use tool_calls::ToolDiff;
pub use tool_calls::ToolKind;
pub use tool_calls::WorkStatus;
pub use tool_calls::{Endangered, PermissionRequest};
pub use trust::Trust;
pub use undo_steps::{Applying, Arrival, PendingStep, Step};
pub use version::Version;
pub use views::{StoredView, viewer_of};
pub use weave_cache::LineAuthor;
pub use weave_cache::Woven;
pub use workspaces::{Origin, PathList, WorkspaceId, WorkspaceRow};
pub use worktrees::{FarSide, Moment, Worktree};
