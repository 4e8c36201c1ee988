//! The `[executors.NAME]` and `[editors.NAME]` tables of `config.toml`.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use schemars::JsonSchema;
use serde::de::{Error as _, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

const MAX_NAME_BYTES: usize = 40;
pub const INTERNAL_EDITOR: &str = "internal_vscode";

/// Later releases may add types.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExecutorType {
    #[default]
    Local,
    Worktree,
    Ssh,
    Docker,
    RemoteDocker,
    Sprites,
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExecutorSettings {
    #[serde(rename = "type", deserialize_with = "in_any_case")]
    pub kind: ExecutorType,
    /// For `ssh` its destination, and for Docker the engine's address.
    pub host: Option<String>,
    #[serde(default)]
    pub ssh_args: Vec<String>,
    pub context: Option<String>,
    pub image: Option<String>,
    #[serde(default)]
    pub run_args: Vec<String>,
    /// A container or a Sprite that exists already, in place of one for each run.
    pub container: Option<String>,
    pub sprite: Option<String>,
    /// Where Sidebench keeps its files on the far side.
    pub dir: Option<String>,
    #[serde(default)]
    pub path: Vec<String>,
    #[serde(default)]
    pub env: Vec<String>,
    pub code_server: Option<String>,
    #[serde(default)]
    pub copy: Vec<String>,
    pub setup: Option<String>,
}

/// An editor of the user's own. It has either `command` or `url`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EditorSettings {
    pub name: Option<String>,
    pub command: Option<Vec<String>>,
    pub url: Option<String>,
}

fn in_any_case<'de, D: Deserializer<'de>>(from: D) -> Result<ExecutorType, D::Error> {
    ExecutorType::deserialize(String::deserialize(from)?.to_lowercase().into_deserializer())
}

impl ExecutorType {
    pub fn is_remote(self) -> bool {
        !matches!(self, Self::Local | Self::Worktree)
    }
}

impl ExecutorSettings {
    pub fn of_type(kind: ExecutorType) -> Self {
        Self { kind, ..Self::default() }
    }

    fn check(&self) -> Result<(), String> {
        use ExecutorType::*;
        let (name, own): (_, &[&str]) = match self.kind {
            Worktree => ("worktree", &[]),
            Ssh => ("ssh", &["host", "ssh_args"]),
            Docker => ("docker", &["context", "host", "image", "run_args", "container"]),
            RemoteDocker => ("remote_docker", &["context", "host", "image", "run_args", "container"]),
            Sprites => ("sprites", &["sprite"]),
            Local | Unknown => {
                return Err("type must be worktree, ssh, docker, remote_docker or sprites".into());
            }
        };
        let shared = ["type", "copy", "setup"];
        let remote: &[&str] =
            if self.kind.is_remote() { &["dir", "path", "env", "code_server"] } else { &[] };
        let all = serde_json::to_value(self).unwrap_or_default();
        for (key, value) in all.as_object().into_iter().flatten() {
            let is_set = !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty());
            if is_set && ![&shared[..], remote, own].concat().contains(&key.as_str()) {
                return Err(format!("{key} does not go with the type {name}"));
            }
            // A value that starts with a dash would be taken for an option of the program that it is passed to.
            if value.as_str().is_some_and(|text| text.trim().is_empty() || text.starts_with('-')) {
                return Err(format!("{key} cannot be empty or start with a dash"));
            }
        }
        let is_docker = matches!(self.kind, Docker | RemoteDocker);
        let leaves_the_workspace = |path: &String| {
            path.is_empty()
                || !Path::new(path)
                    .components()
                    .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        let faults = [
            (self.kind == Ssh && self.host.is_none(), "ssh needs a host"),
            (
                is_docker && self.image.is_some() == self.container.is_some(),
                "it needs either an image or a container",
            ),
            (self.container.is_some() && !self.run_args.is_empty(), "run_args go only with an image"),
            (self.context.is_some() && self.host.is_some(), "it cannot have both a context and a host"),
            (
                self.kind == RemoteDocker && self.context.is_none() && self.host.is_none(),
                "remote_docker needs a context or a host",
            ),
            (self.copy.iter().any(leaves_the_workspace), "copy takes paths inside the workspace"),
            (
                self.env.iter().any(|name| name.is_empty() || name.contains('=')),
                "env takes the names of variables, without values",
            ),
        ];
        faults.into_iter().find(|(is_so, _)| *is_so).map_or(Ok(()), |(_, fault)| Err(fault.into()))
    }
}

impl EditorSettings {
    fn check(&self) -> Result<(), String> {
        match (self.command.as_deref(), &self.url) {
            (Some([_, ..]), None) => Ok(()),
            (None, Some(url)) => {
                let scheme = url.split_once(':').map_or("", |(scheme, _)| scheme).to_lowercase();
                let is_plain = !scheme.is_empty()
                    && scheme.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it));
                // The page opens the URL, and these schemes would run code in the page.
                if is_plain && !["javascript", "data", "blob", "vbscript"].contains(&scheme.as_str()) {
                    Ok(())
                } else {
                    Err("url must start with an editor's scheme, such as vscode:".into())
                }
            }
            _ => Err("it needs either a url or a command that is not empty".into()),
        }
    }
}

/// Checked while it is parsed, so that a fault is reported with the line of its own table.
macro_rules! checked_tables {
    ($function:ident, $settings:ty, $reserved:expr) => {
        pub(crate) fn $function<'de, D: Deserializer<'de>>(
            from: D,
        ) -> Result<BTreeMap<String, $settings>, D::Error> {
            #[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
            #[serde(try_from = "String")]
            struct Name(String);
            impl TryFrom<String> for Name {
                type Error = String;
                fn try_from(name: String) -> Result<Self, String> {
                    check_name(&name, $reserved).map(|()| Self(name))
                }
            }
            struct Checked($settings);
            impl<'de> Deserialize<'de> for Checked {
                fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    let settings = <$settings>::deserialize(from)?;
                    settings.check().map(|()| Self(settings)).map_err(D::Error::custom)
                }
            }
            let tables = BTreeMap::<Name, Checked>::deserialize(from)?;
            let mut by_name = BTreeMap::new();
            for (Name(name), Checked(settings)) in tables {
                if by_name.insert(name.to_lowercase(), settings).is_some() {
                    return Err(D::Error::custom(format!("two tables named {name} differ only in case")));
                }
            }
            Ok(by_name)
        }
    };
}
checked_tables!(executors, ExecutorSettings, "local");
checked_tables!(editors, EditorSettings, INTERNAL_EDITOR);

fn check_name(name: &str, reserved: &str) -> Result<(), String> {
    let is_plain = name.starts_with(|it: char| it.is_ascii_alphanumeric())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
    if name.eq_ignore_ascii_case(reserved) {
        Err(format!("{reserved} is built in, and takes no settings"))
    } else if !is_plain || name.len() > MAX_NAME_BYTES {
        Err(format!("a name has up to {MAX_NAME_BYTES} letters, digits, dots, dashes and underscores"))
    } else {
        Ok(())
    }
}
