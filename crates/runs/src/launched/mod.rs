//! The agents that Sidebench starts itself. `launch` and `steering` take requests, `queue` gives each run a `driver`
//! when its turn comes, and the driver has one `conversation` after another with the agent.

mod active_runs;
mod adapting;
mod command;
mod conversation;
mod copy_watch;
mod driver;
mod ending;
mod executor_setup;
mod launch;
mod permissions;
mod queue;
mod session;
mod steering;
mod steps;

pub(crate) use active_runs::ActiveRuns;
pub use launch::LaunchRequest;
use sidebench_executors::Environment;
pub use steering::{AnswerRequest, CancelRequest, ResumeRequest};
