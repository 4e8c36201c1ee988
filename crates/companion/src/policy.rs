//! Which apps, workspaces and origins may be recorded, as the person writes it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "CompanionPolicy")]
pub struct Policy {
    /// The ids of the apps that are recorded. A browser's is `companion.browser`.
    pub apps: Vec<String>,
    pub workspaces: WorkspaceConsent,
    pub origins: OriginConsent,
    /// What is never recorded, whatever else allows it.
    pub rules: Vec<Rule>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceConsent {
    pub mode: Mode,
    /// Absolute paths. Each covers its subfolders.
    pub roots: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OriginConsent {
    pub mode: Mode,
    /// Such as `https://example.org`.
    pub origins: Vec<String>,
}

/// `selected` records only what is listed, which may be nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ConsentMode")]
pub enum Mode {
    #[default]
    All,
    Selected,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "PolicyRule")]
pub struct Rule {
    pub action: Action,
    /// A glob, in any letter case. It matches at any depth unless it is absolute, and covers what is beneath a match.
    pub pattern: String,
}

/// Both drop what matches. They are counted apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "RuleAction")]
pub enum Action {
    Deny,
    Protect,
}

/// A part that is left out keeps its value.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyChange {
    /// The ids of the apps that are recorded. A browser's is `companion.browser`.
    pub apps: Option<Vec<String>>,
    pub workspaces: Option<WorkspacesChange>,
    pub origins: Option<OriginsChange>,
    /// What is never recorded, whatever else allows it.
    pub rules: Option<Vec<Rule>>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspacesChange {
    pub mode: Option<Mode>,
    pub roots: Option<Vec<String>>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OriginsChange {
    pub mode: Option<Mode>,
    pub origins: Option<Vec<String>>,
}

impl From<Policy> for PolicyChange {
    fn from(Policy { apps, workspaces, origins, rules }: Policy) -> Self {
        Self {
            apps: Some(apps),
            workspaces: Some(WorkspacesChange { mode: Some(workspaces.mode), roots: Some(workspaces.roots) }),
            origins: Some(OriginsChange { mode: Some(origins.mode), origins: Some(origins.origins) }),
            rules: Some(rules),
        }
    }
}

impl PolicyChange {
    pub(crate) fn is_whole(&self) -> bool {
        self.apps.is_some()
            && self.rules.is_some()
            && self.workspaces.as_ref().is_some_and(|workspaces| workspaces.mode.is_some())
            && self.origins.as_ref().is_some_and(|origins| origins.mode.is_some())
    }

    pub(crate) fn applied_to(self, Policy { apps, mut workspaces, mut origins, rules }: Policy) -> Policy {
        if let Some(WorkspacesChange { mode, roots }) = self.workspaces {
            workspaces.mode = mode.unwrap_or(workspaces.mode);
            workspaces.roots = roots.unwrap_or(workspaces.roots);
        }
        if let Some(OriginsChange { mode, origins: listed }) = self.origins {
            origins.mode = mode.unwrap_or(origins.mode);
            origins.origins = listed.unwrap_or(origins.origins);
        }
        Policy { apps: self.apps.unwrap_or(apps), workspaces, origins, rules: self.rules.unwrap_or(rules) }
    }
}
