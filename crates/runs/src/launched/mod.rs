//! The agents that Sidebench starts itself. `launch`, `resuming` and `answering` take requests, `queue` gives each run a
//! `driver` when its turn comes, and the driver has one `conversation` after another with the agent.

mod abilities;
mod active_runs;
mod adapting;
mod answering;
mod attachments;
mod background;
mod command;
mod conversation;
mod copy_watch;
mod driver;
mod ending;
mod executor_setup;
mod launch;
mod mentions;
mod open_requests;
mod options;
mod permissions;
mod prompting;
mod queue;
mod resuming;
mod session;
mod steering;
mod steps;

pub use abilities::{AbilitiesRequest, KnownAbilities, ProbeRequest};
pub(crate) use active_runs::ActiveRuns;
pub use answering::AnswerRequest;
pub(crate) use answering::answered_question;
pub use attachments::{AttachmentContent, AttachmentRequest, Image, MAX_IMAGE_BYTES, Selection};
pub use launch::LaunchRequest;
pub use resuming::{CancelRequest, ResumeRequest};
use sidebench_executors::Environment;
