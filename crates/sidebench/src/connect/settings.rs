//! Puts Sidebench into an agent's settings file, or takes it out, and leaves every other byte as it is.

use std::borrow::Cow;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};
use sidebench_text::{Encoding, decode, with_line_ends_of};
use sidebench_workspace::replace_file;

use super::Connectable;

const NAME: &str = "sidebench";

/// How an agent starts this Sidebench.
#[derive(Debug, Clone)]
pub(crate) struct Installation {
    pub(crate) program: String,
    /// Sidebench's home, unless that is the default one.
    pub(crate) home: Option<String>,
}

pub(crate) enum Entry {
    /// One for each event.
    Hooks {
        agent: Connectable,
        entries: Vec<(&'static str, Value)>,
    },
    Server {
        section: &'static str,
        server: Value,
    },
    TomlServer(Installation),
    /// The whole file is Sidebench's.
    Whole(String),
}

pub(crate) struct SettingsFile {
    pub(crate) path: PathBuf,
    pub(crate) entries: Vec<Entry>,
}

/// The text of a file now, and as it should be. `None` is no file.
pub(crate) struct Revision {
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    encoding: Encoding,
}

impl Installation {
    pub(super) fn env(&self) -> Value {
        self.home.as_ref().map_or(json!({}), |home| json!({ "SIDEBENCH_HOME": home }))
    }

    pub(super) fn for_a_shell(&self) -> String {
        // Only a NUL cannot be quoted, and no path has one.
        let quote = |word| shlex::try_quote(word).map(Cow::into_owned).unwrap_or_default();
        let home = self.home.as_ref().map(|home| format!("SIDEBENCH_HOME={} ", quote(home)));
        home.unwrap_or_default() + &quote(&self.program)
    }
}

impl SettingsFile {
    pub(crate) fn revise(&self, connected: bool) -> Result<Revision> {
        self.revised(connected)
            .with_context(|| format!("cannot change {}, so nothing was changed", self.path.display()))
    }

    fn revised(&self, connected: bool) -> anyhow::Result<Revision> {
        let bytes = match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => Some(bytes?),
        };
        let decoded =
            bytes.as_deref().map(decode).transpose().map_err(|why| anyhow!("it is not text: {why}"))?;
        let (before, encoding) = decoded.map(|(text, encoding)| (text.into_owned(), encoding)).unzip();
        let old = before.clone().unwrap_or_default();
        let new = self.entries.iter().try_fold(old.clone(), |text, entry| entry.apply(&text, connected))?;
        let is_bare =
            matches!(new.split_whitespace().collect::<String>().as_str(), "" | "{}" | r#"{"version":1}"#);
        let after = if new == old {
            before.clone()
        } else {
            (!is_bare).then(|| with_line_ends_of(&new, &old).into_owned())
        };
        Ok(Revision { before, after, encoding: encoding.unwrap_or_default() })
    }

    pub(crate) fn write(&self, revision: &Revision) -> Result<()> {
        self.replace_or_remove(revision).with_context(|| format!("cannot write {}", self.path.display()))
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "an agent's settings are in the user's home, not in a workspace"
    )]
    fn replace_or_remove(&self, revision: &Revision) -> anyhow::Result<()> {
        let text = match &revision.after {
            Some(text) => text,
            None if self.path.is_symlink() && self.path.extension().is_some_and(|it| it == "json") => "{}\n",
            None if self.path.is_symlink() => "",
            None => return Ok(fs::remove_file(&self.path)?),
        };
        replace_file(&self.path, &revision.encoding.encode(text).map_err(|why| anyhow!("{why}"))?)?;
        Ok(())
    }
}

impl Entry {
    fn apply(&self, text: &str, connected: bool) -> Result<String> {
        match self {
            Self::Whole(own) => Ok(if connected { own.clone() } else { String::new() }),
            Self::TomlServer(sidebench) => toml_server(text, connected.then_some(sidebench)),
            Self::Server { section, server } => in_json(text, connected, section, |_, servers| {
                let own = servers.get(NAME);
                let now = own.as_ref().and_then(|own| own.value()?.to_serde_value());
                let wanted = overlay(now.clone().unwrap_or_default(), server);
                match own {
                    Some(own) if !connected => own.remove(),
                    Some(own) if now.as_ref() != Some(&wanted) => own.set_value(input(&wanted)),
                    None if connected => {
                        servers.append(NAME, input(&wanted));
                    }
                    _ => {}
                }
                Ok(())
            }),
            Self::Hooks { agent, entries } => in_json(text, connected, "hooks", |settings, hooks| {
                if connected
                    && matches!(agent, Connectable::Copilot | Connectable::Cursor)
                    && settings.get("version").is_none()
                {
                    settings.insert(0, "version", input(&json!(1)));
                }
                for (event, entry) in entries {
                    set_hook(hooks, *agent, event, connected.then_some(entry))?;
                }
                Ok(())
            }),
        }
    }
}

/// Edits one section of a JSON file, which may have comments. A section that is emptied goes.
fn in_json(
    text: &str,
    connected: bool,
    name: &str,
    edit: impl FnOnce(&CstObject, &CstObject) -> Result<()>,
) -> Result<String> {
    let root =
        CstRootNode::parse(if text.trim().is_empty() { "{}\n" } else { text }, &ParseOptions::default())?;
    let settings = root.object_value_or_create().context("it does not hold a JSON object")?;
    if !connected && settings.object_value(name).is_none_or(|section| section.properties().is_empty()) {
        return Ok(text.into());
    }
    let section =
        settings.object_value_or_create(name).with_context(|| format!("{name} is not an object"))?;
    edit(&settings, &section)?;
    for section in settings.get(name).into_iter().filter(|_| section.properties().is_empty()) {
        section.remove();
    }
    Ok(root.to_string())
}

fn set_hook(hooks: &CstObject, agent: Connectable, event: &str, wanted: Option<&Value>) -> Result<()> {
    let mark = format!(" hook {} {event} || true", agent.name());
    let is_own = |node: &CstNode| node.to_string().contains(&mark);
    let own: Vec<CstNode> =
        hooks.array_value(event).iter().flat_map(|list| list.elements()).filter(is_own).collect();
    if own.iter().map(CstNode::to_serde_value).eq(wanted.cloned().map(Some)) {
        return Ok(());
    }
    for entry in own {
        // The user may have put hooks of their own beside this one.
        let group =
            entry.as_object().and_then(|entry| entry.array_value("hooks")).map(|list| list.elements());
        match group.filter(|group| !group.iter().all(is_own)) {
            Some(group) => {
                for hook in group.into_iter().filter(is_own) {
                    hook.remove();
                }
            }
            None => entry.remove(),
        }
    }
    let list = hooks.array_value_or_create(event).with_context(|| format!("hooks.{event} is not a list"))?;
    match wanted {
        Some(entry) => {
            list.append(input(entry));
        }
        None => {
            for list in hooks.get(event).into_iter().filter(|_| list.elements().is_empty()) {
                list.remove();
            }
        }
    }
    Ok(())
}

/// Merges Sidebench's entry into the existing one, and keeps what the user has added to that.
fn overlay(theirs: Value, ours: &Value) -> Value {
    let (Value::Object(mut fields), Value::Object(own)) = (theirs, ours) else { return ours.clone() };
    for (name, value) in own {
        let field = fields.entry(name).or_insert(Value::Null);
        *field = overlay(field.take(), value);
    }
    fields.into()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}

fn toml_server(text: &str, wanted: Option<&Installation>) -> Result<String> {
    use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, value};
    let mut document: DocumentMut = text.parse()?;
    let unchanged = document.to_string();
    let mut section = Table::new();
    section.set_implicit(true);
    let servers = document
        .entry("mcp_servers")
        .or_insert(Item::Table(section))
        .as_table_like_mut()
        .context("mcp_servers is not a table")?;
    match wanted {
        Some(sidebench) => {
            let server = servers
                .entry(NAME)
                .or_insert(toml_edit::table())
                .as_table_like_mut()
                .context("mcp_servers.sidebench is not a table")?;
            server.insert("command", value(&sidebench.program));
            server.insert("args", value(Array::from_iter(["mcp"])));
            if let Some(home) = &sidebench.home {
                let env = server.entry("env").or_insert(value(InlineTable::new())).as_table_like_mut();
                env.context("mcp_servers.sidebench.env is not a table")?
                    .insert("SIDEBENCH_HOME", value(home));
            }
        }
        None => {
            servers.remove(NAME);
        }
    }
    Ok(Some(document.to_string()).filter(|new| *new != unchanged).unwrap_or_else(|| text.into()))
}
