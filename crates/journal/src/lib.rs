//! What the recorded changes add up to: who wrote each line, one author's net change, taking it back,
//! mending a write that started from an old copy, and applying a worktree.

mod alarms;
mod apply;
mod blame;
mod commits;
mod diff;
mod earlier;
mod editor_saves;
mod effect;
mod endangered;
mod evidence;
mod forget;
mod history;
mod log;
mod marks;
mod moved_lines;
mod news;
mod past;
mod plan;
mod presence;
mod repair;
mod restore;
mod selection;
mod stale;
mod stale_buffers;
mod sweep;
mod typed_writes;
mod uncommitted;
mod undo;
mod upkeep;
mod weaving;
mod why;

pub use apply::{
    Applied, AppliedFile, ApplyRequest, BranchChange, ConflictReason, Copies, LeftToApply, Settlement, Side,
    apply, left_to_apply, review,
};
pub use blame::{Blame, BlameRange, BlameRequest, blame};
pub use commits::{
    AuthorsFile, AuthorsWork, CommitRequest, Committed, CommittedPatch, NoteOutcome, NotedCommit,
    NotesRequest, Uncommitted, UncommittedRequest, WrittenNotes, commit, uncommitted, write_notes,
};
pub use diff::{FileForm, Landing, NetDiff, NetDiffRequest, NetFile, NetTexts, ReviewHunk, diff};
pub use editor_saves::{SaveReported, SavedBuffer, SavedRequest, saved};
pub use endangered::find_endangered;
pub use evidence::{AssignRequest, Assigned, assign, report_command, report_edit};
pub use forget::{ForgetRequest, Forgotten, forget};
pub use log::{
    ChangeContent, ChangeShowRequest, Log, LogRequest, Timeline, TimelineRequest, log, show, timeline,
};
pub use marks::{HunkMark, ItemMark, LinesMark, Marks, WorkMark, marks, runs_with_uncommitted_work};
pub use news::{News, name_for_an_agent};
pub use past::{FileAt, FileAtRequest, RewindRequest, read_at, rewind};
pub use plan::{KeptReason, Outcome, Undone, UndoneFile};
pub use presence::{WorkPresence, presence_of_work};
pub use repair::{objection_to_write, repair_if_stale};
pub use restore::{RestoreRequest, restore};
pub use stale_buffers::MergedSave;
pub use sweep::sweep;
pub use typed_writes::{TypingCommand, repair_typed_files};
pub use undo::{RunWork, UndoRequest, undo};
pub use upkeep::{preserve_authors, store_weaves};
pub use why::{Why, WhyRequest, WhyRun, why};
