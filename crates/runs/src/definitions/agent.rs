//! `agents/NAME.md`: a command line that speaks ACP, a few settings, and standing instructions.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use sidebench_error::Result;
use sidebench_executors::Environment;
use sidebench_store::Permissions;

use super::syntax::{fault, front_matter, line_of};

/// An agent, with all that it extends filled in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Agent {
    pub(crate) description: String,
    /// Never empty.
    pub(crate) command: Vec<String>,
    pub(crate) env: Environment,
    pub(crate) mode: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) permissions: Option<Permissions>,
    pub(crate) trace: Option<bool>,
    pub(crate) skills: Vec<String>,
    pub(crate) instructions: String,
    /// The command that installs it.
    pub(crate) install: Option<String>,
    /// How to log in.
    pub(crate) login: Option<&'static str>,
    pub(crate) adaptation: Option<Adaptation>,
}

/// What a built-in agent needs that depends on where it starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Adaptation {
    /// Rules that make it ask, worked out from the user's own.
    OpencodePermissions,
    /// A copy of a folder is as trusted as that folder.
    GeminiTrust,
    /// Its sandbox cannot start everywhere.
    CodexSandbox,
}

/// The settings at the top of `agents/NAME.md`. It needs either `extends` or `command`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Sidebench agent")]
pub(crate) struct AgentFile {
    pub(super) description: Option<String>,
    /// Another agent's name.
    pub(super) extends: Option<String>,
    /// A program that speaks the Agent Client Protocol, and its arguments.
    command: Option<Vec<String>>,
    /// Variables to add to its environment.
    #[serde(default)]
    env: Environment,
    /// The id of one of the agent's own modes.
    mode: Option<String>,
    model: Option<String>,
    /// The default for a launch.
    permissions: Option<Permissions>,
    /// The default for a launch. With `false` its runs are not traced, and so can use `sudo`, other set-id programs and snaps.
    trace: Option<bool>,
    /// The names of the skills that it is offered.
    #[serde(default)]
    skills: Vec<String>,
    #[serde(skip)]
    instructions: String,
}

impl Agent {
    /// Its program, on the PATH that it is to get. A relative path starts at `folder`.
    pub(crate) fn program(&self, path: Option<&str>, folder: &Path) -> Option<PathBuf> {
        let path = self.env.get("PATH").map(String::as_str).or(path);
        which::which_in(&self.command[0], path.map(Into::into).or_else(|| std::env::var_os("PATH")), folder)
            .ok()
    }
}

impl AgentFile {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let (file, instructions): (Self, _) = front_matter(text)?;
        match (&file.extends, file.command.as_deref()) {
            (Some(_), None) | (None, Some([_, ..])) => Ok(Self { instructions, ..file }),
            _ => Err(fault(
                line_of(text, "command"),
                "it needs either `extends` or a `command` that is not empty",
            )),
        }
    }

    /// Applies this file's settings to `parent`, the agent that it extends.
    pub(super) fn onto(self, mut parent: Agent) -> Agent {
        parent.env.extend(self.env);
        Agent {
            description: self.description.unwrap_or(parent.description),
            command: self.command.unwrap_or(parent.command),
            mode: self.mode.or(parent.mode),
            model: self.model.or(parent.model),
            permissions: self.permissions.or(parent.permissions),
            trace: self.trace.or(parent.trace),
            skills: [parent.skills, self.skills].concat(),
            instructions: [parent.instructions, self.instructions].join("\n\n").trim().into(),
            ..parent
        }
    }
}
