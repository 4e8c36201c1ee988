//! Which executor a name means: one of `config.toml`, or a built-in one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{ExecutorSettings, ExecutorType, Store};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedExecutor {
    /// For `executor` in a launch.
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ExecutorType,
    /// Where a run would work, in a few words.
    pub description: String,
    /// Its runs change a worktree, and not the workspace, until they are applied.
    pub isolated: bool,
    /// Its programs are not this machine's, so `executors::check` says which agents it has.
    pub remote: bool,
}

fn all(store: &Store) -> Vec<(String, ExecutorSettings)> {
    let mut own = store.settings().executors.clone();
    let worktree = own.remove("worktree").unwrap_or(ExecutorSettings::of_type(ExecutorType::Worktree));
    let built_in =
        [("local".into(), ExecutorSettings::of_type(ExecutorType::Local)), ("worktree".into(), worktree)];
    built_in.into_iter().chain(own).collect()
}

pub fn list(store: &Store) -> Vec<ListedExecutor> {
    all(store).into_iter().map(describe).collect()
}

fn describe((name, settings): (String, ExecutorSettings)) -> ListedExecutor {
    ListedExecutor {
        name,
        kind: settings.kind,
        description: description(&settings),
        isolated: settings.kind != ExecutorType::Local,
        remote: settings.kind.is_remote(),
    }
}

/// Gives the executor's settings, and its name as it is listed.
pub fn find(store: &Store, name: &str) -> Result<(String, ExecutorSettings)> {
    let all = all(store);
    let names: Vec<&str> = all.iter().map(|(name, _)| name.as_str()).collect();
    let hint = match store.settings_error() {
        Some(error) => format!("The settings are not in force: {error}"),
        None => format!("There are: {}. Others are named in config.toml.", names.join(", ")),
    };
    let found = all.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| Error::new(Code::NotFound, format!("there is no executor {name:?}"), hint))
}

fn description(settings: &ExecutorSettings) -> String {
    let ExecutorSettings { host, context, image, container, sprite, .. } = settings;
    match settings.kind {
        ExecutorType::Local => "In the workspace itself".into(),
        ExecutorType::Worktree => "In a copy of the workspace on this machine".into(),
        ExecutorType::Ssh => format!("On {}, over SSH", host.as_deref().unwrap_or_default()),
        ExecutorType::Docker | ExecutorType::RemoteDocker => {
            let engine = context.as_ref().or(host.as_ref()).map(|at| format!(" on {at}")).unwrap_or_default();
            match container {
                Some(container) => format!("In the container {container}{engine}"),
                None => format!("In a new container of {}{engine}", image.as_deref().unwrap_or_default()),
            }
        }
        ExecutorType::Sprites => {
            sprite.as_ref().map_or("In a new Sprite".into(), |it| format!("In the Sprite {it}"))
        }
        ExecutorType::Unknown => "Of a type that this release does not know".into(),
    }
}
