//! Reads `agents/NAME.md`: YAML front matter, and then standing instructions.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::Permissions;
use sidebench_text::{LineEnding, decode};

use super::Agent;
use crate::Environment;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Definition {
    description: Option<String>,
    extends: Option<String>,
    command: Option<Vec<String>>,
    #[serde(default)]
    env: Environment,
    mode: Option<String>,
    model: Option<String>,
    permissions: Option<Permissions>,
    #[serde(skip)]
    instructions: String,
}

impl Definition {
    pub(super) fn read(file: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let opened =
            std::fs::File::open(file).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        if opened.about(&file.to_string_lossy())? as u64 > MAX_BYTES {
            return Err(broken(file, "it is over 1 MiB"));
        }
        let (text, _) = decode(&bytes).map_err(|why| broken(file, format_args!("it is not text: {why}")))?;
        let text = LineEnding::Lf.apply(&text);
        let lines: Vec<&str> = text.lines().collect();
        let is_fence = |line: &&str| line.trim_end() == "---";
        let open =
            lines.iter().position(|line| !line.trim().is_empty()).filter(|first| is_fence(&lines[*first]));
        let fences =
            open.and_then(|open| Some((open, open + 1 + lines[open + 1..].iter().position(is_fence)?)));
        let (open, close) = fences
            .ok_or_else(|| broken(file, "line 1: it must start with settings between two lines of ---"))?;
        // Blank lines stand in for what precedes the settings, so that errors give the file's own line.
        let settings = "\n".repeat(open + 1) + &lines[open + 1..close].join("\n");
        let definition: Self =
            serde_saphyr::from_str(&settings).map_err(|error| broken(file, error.without_snippet()))?;
        Ok(Self { instructions: lines[close + 1..].join("\n").trim().into(), ..definition })
    }

    pub(super) fn into_agent(
        self,
        file: &Path,
        resolve: impl FnOnce(&str) -> Result<Agent>,
    ) -> Result<Agent> {
        let mut agent = match (self.extends, self.command) {
            (Some(parent), None) => resolve(&parent).map_err(|error| match error.code {
                Code::NotFound => {
                    broken(file, format_args!("it extends {parent:?}, which does not exist or extends it"))
                }
                _ => error,
            })?,
            (None, Some(command)) if !command.is_empty() => Agent { command, ..Agent::default() },
            _ => return Err(broken(file, "it needs either `extends` or a `command` that is not empty")),
        };
        agent.env.extend(self.env);
        Ok(Agent {
            description: self.description.unwrap_or(agent.description),
            mode: self.mode.or(agent.mode),
            model: self.model.or(agent.model),
            permissions: self.permissions.or(agent.permissions),
            instructions: [agent.instructions, self.instructions].join("\n\n").trim().into(),
            ..agent
        })
    }
}

fn broken(file: &Path, why: impl std::fmt::Display) -> Error {
    let hint = "The settings are description, extends or command (a list), env, mode, model and permissions.";
    Error::invalid(format!("{}: {why}", file.display()), hint)
}
