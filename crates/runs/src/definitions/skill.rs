//! `skills/NAME/SKILL.md`, in the Agent Skills format.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use sidebench_error::Result;

use super::syntax::{fault, front_matter, line_of};

const MAX_DESCRIPTION_CHARACTERS: usize = 1024;
/// A longer skill is not quoted. The agent reads it if it needs to.
const MAX_QUOTED_BYTES: usize = 8 << 10;

/// The settings at the top of `SKILL.md`. Others, which some agents define, are allowed.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(title = "Sidebench skill")]
pub(super) struct SkillFile {
    /// The same as its folder's.
    name: Option<String>,
    /// What it is for, and when to use it.
    #[schemars(length(min = 1, max = MAX_DESCRIPTION_CHARACTERS))]
    description: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Skill {
    name: String,
    pub(super) description: String,
    body: String,
    file: PathBuf,
}

impl Skill {
    pub(crate) fn parse(name: &str, file: PathBuf, text: &str) -> Result<Self> {
        let (SkillFile { name: declared, description }, body) = front_matter(text)?;
        if let Some(declared) = declared.filter(|declared| !declared.eq_ignore_ascii_case(name)) {
            return Err(fault(
                line_of(text, "name"),
                format_args!("its name is {declared:?}, but its folder's is {name:?}"),
            ));
        }
        if !(1..=MAX_DESCRIPTION_CHARACTERS).contains(&description.trim().chars().count()) {
            let why = format!("description must have from 1 to {MAX_DESCRIPTION_CHARACTERS} characters");
            return Err(fault(line_of(text, "description"), why));
        }
        Ok(Self { name: name.into(), description: description.trim().into(), body, file })
    }

    /// The text that offers the skill to an agent. A remote agent cannot read the skill's files.
    pub(crate) fn offer(&self, is_remote: bool) -> String {
        let Self { name, description, body, file } = self;
        if is_remote {
            return format!("[Sidebench] You have the skill {name}: {description}\n\n{body}");
        }
        let instructions =
            if body.len() <= MAX_QUOTED_BYTES { body } else { "Read that file when the skill applies." };
        format!(
            "[Sidebench] You have the skill {name}: {description}\nIt is in {}, and paths in it start at that folder.\n\n{instructions}",
            file.display()
        )
    }
}
