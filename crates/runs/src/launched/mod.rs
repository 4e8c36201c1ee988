//! The agents that Sidebench starts itself. `launch` and `steering` take requests, `active_runs` gives each run a `driver` when its
//! turn comes, and the driver holds one `conversation` after another with the agent.

mod active_runs;
mod arrival;
mod command;
mod conversation;
mod driver;
mod launch;
mod permissions;
mod session;
mod steering;
mod steps;
mod transcript;

pub(crate) use active_runs::ActiveRuns;
pub use launch::LaunchRequest;
use sidebench_executors::Environment;
pub use steering::{AnswerRequest, CancelRequest, ResumeRequest};
