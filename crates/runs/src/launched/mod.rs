//! The agents that Sidebench starts itself. `steering` takes requests, `fleet` gives each run a `driver` when its
//! turn comes, and the driver holds one `conversation` after another with the agent.

mod conversation;
mod driver;
mod fleet;
mod permissions;
mod session;
mod steering;
mod transcript;

pub(crate) use fleet::Fleet;
pub use steering::{AnswerRequest, CancelRequest, Environment, LaunchRequest, ResumeRequest};
