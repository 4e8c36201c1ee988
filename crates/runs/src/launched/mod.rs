//! The agents that Sidebench starts itself. `launch` and `steering` take requests, `fleet` gives each run a `driver` when its
//! turn comes, and the driver holds one `conversation` after another with the agent.

mod arrival;
mod command;
mod conversation;
mod driver;
mod fleet;
mod launch;
mod permissions;
mod session;
mod steering;
mod steps;
mod transcript;

pub(crate) use fleet::Fleet;
pub use launch::LaunchRequest;
use sidebench_executors::Environment;
pub use steering::{AnswerRequest, CancelRequest, ResumeRequest};
