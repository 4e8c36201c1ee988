//! Runs: the agents and commands that work in a workspace, and what needs the person because of them.
//!
//! `launched` drives the agents that Sidebench starts, over `acp`. `hooks`, `proxied` and `attach` follow those that it
//! does not. All pass tool calls to `evidence`, and only `state` changes a run's status. `worktrees` applies and
//! discards the work of runs outside `local`.

mod acp;
mod adaptations;
mod attach;
pub mod attention;
mod briefing;
mod callers;
mod command_worktree;
pub mod definitions;
mod details;
mod evidence;
#[doc(hidden)]
pub mod fuzz;
mod hooks;
mod launched;
mod left_to_apply;
mod naming;
pub mod notify;
mod presence;
mod proxied;
mod runs;
pub mod schedules;
mod stashes;
mod state;
mod traced;
mod transcript;
mod work_state;
mod worktrees;

pub use acp::{Finding, Line, ProxiedSession, Sender, Tap};
pub use attach::{ATTACHED_SCOPES, Attached, Joining, attach, author, detach, revoke};
pub use callers::CommandOrigin;
pub use command_worktree::CommandWorktree;
pub use details::{RunDetails, RunList, RunStats, Transcript};
pub use evidence::{Patch, Rewrite, texts_in};
pub use hooks::{HookEvent, HookRequest, HookTool, Verdict};
pub use launched::{
    AbilitiesRequest, AnswerRequest, AttachmentContent, AttachmentRequest, CancelRequest, Image,
    KnownAbilities, LaunchRequest, MAX_IMAGE_BYTES, ProbeRequest, ResumeRequest, Selection,
};
pub use naming::{no_run_named, several_runs};
pub use presence::{
    Presence, PresenceRequest, PresenceUpdated, UNSAVED_RENEWAL, UnsavedFiles, UnsavedRequest,
};
pub use proxied::{Happening, RelayAnswer, RelayRequest, Relayed};
pub use runs::{OwnTools, Runs};
pub use stashes::RestoreStashRequest;
pub use work_state::WorkState;
pub use worktrees::{DiscardRequest, Discarded};
