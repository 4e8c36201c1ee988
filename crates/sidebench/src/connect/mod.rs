//! The agents that people start in a terminal: where each keeps its settings, and how its hooks speak.

mod editors;
mod payload;
mod settings;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;
pub(crate) use editors::LspEditor;
pub(crate) use payload::{Hooked, reply};
use serde_json::{Value, json};
pub(crate) use settings::{Entry, Installation, SettingsFile};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Connectable {
    Claude,
    Codex,
    Copilot,
    Cursor,
    Gemini,
    Opencode,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum ConnectTarget {
    Agent(Connectable),
    Editor(LspEditor),
}

impl ValueEnum for ConnectTarget {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<ConnectTarget>> = LazyLock::new(|| {
            let agents = Connectable::value_variants().iter().copied().map(ConnectTarget::Agent);
            agents.chain(LspEditor::value_variants().iter().copied().map(ConnectTarget::Editor)).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Agent(agent) => agent.to_possible_value(),
            Self::Editor(editor) => editor.to_possible_value(),
        }
    }
}

/// A hook's event, whatever the agent calls it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Moment {
    Prompt,
    BeforeTool,
    AfterTool,
    ToolFailed,
    Stop,
}

/// A first hook waits for the baseline of a workspace that has only just been opened.
pub(crate) const HOOK_TIMEOUT_S: u64 = 30;

impl Connectable {
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The program that people type.
    pub(crate) fn program(self) -> String {
        if self == Self::Cursor { "cursor-agent".into() } else { self.name() }
    }

    /// What the agent's user has to do once its settings are changed.
    pub(crate) fn next_step(self) -> &'static str {
        match self {
            Self::Codex => "Start Codex again, and trust the new hooks in /hooks. Until then it skips them.",
            _ => "It takes effect when the agent is next started.",
        }
    }

    fn events(self) -> Vec<(&'static str, Moment)> {
        use Moment::*;
        let names = match self {
            Self::Claude => {
                "UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop SessionEnd StopFailure"
            }
            Self::Codex => "UserPromptSubmit PreToolUse PostToolUse - Stop SessionEnd Interrupt",
            Self::Copilot => {
                "userPromptSubmitted preToolUse postToolUse postToolUseFailure agentStop sessionEnd"
            }
            Self::Cursor => "beforeSubmitPrompt preToolUse postToolUse postToolUseFailure stop sessionEnd",
            Self::Gemini => "BeforeAgent BeforeTool AfterTool - AfterAgent SessionEnd",
            Self::Opencode => "prompt before after failed idle -",
        };
        names
            .split(' ')
            .zip([Prompt, BeforeTool, AfterTool, ToolFailed, Stop, Stop, Stop])
            .filter(|(name, _)| *name != "-")
            .collect()
    }

    /// The files that connecting changes, and what it puts in each.
    pub(crate) fn files(self, user_home: &Path, sidebench: &Installation) -> Vec<SettingsFile> {
        let moved = |variable| env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        let folder = |variable, usual| moved(variable).unwrap_or_else(|| user_home.join(usual));
        let server = |more: Value| {
            let mut server = json!({ "command": sidebench.program, "args": ["mcp"], "env": sidebench.env() });
            for (name, value) in more.as_object().into_iter().flatten() {
                server[name] = value.clone();
            }
            Entry::Server { section: "mcpServers", server }
        };
        let hooks = Entry::Hooks { agent: self, entries: self.hook_entries(sidebench) };
        let file = |path, entries| SettingsFile { path, entries };
        match self {
            Self::Claude => vec![
                file(folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"), vec![hooks]),
                file(
                    folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
                    vec![server(json!({ "type": "stdio" }))],
                ),
            ],
            Self::Codex => {
                let folder = folder("CODEX_HOME", ".codex");
                vec![
                    file(folder.join("hooks.json"), vec![hooks]),
                    file(folder.join("config.toml"), vec![Entry::TomlServer(sidebench.clone())]),
                ]
            }
            Self::Copilot => {
                let folder = folder("COPILOT_HOME", ".copilot");
                let server = server(json!({ "type": "local", "tools": ["*"] }));
                vec![
                    file(folder.join("hooks/sidebench.json"), vec![hooks]),
                    file(folder.join("mcp-config.json"), vec![server]),
                ]
            }
            Self::Cursor => vec![
                file(user_home.join(".cursor/hooks.json"), vec![hooks]),
                file(user_home.join(".cursor/mcp.json"), vec![server(json!({}))]),
            ],
            Self::Gemini => vec![file(
                folder("GEMINI_CLI_HOME", "").join(".gemini/settings.json"),
                vec![hooks, server(json!({}))],
            )],
            Self::Opencode => {
                let folder = folder("XDG_CONFIG_HOME", ".config").join("opencode");
                let config = Some(folder.join("opencode.jsonc")).filter(|path| path.exists());
                let server = json!({ "type": "local", "command": [sidebench.program, "mcp"], "environment": sidebench.env() });
                let installed = json!({ "program": sidebench.program, "env": sidebench.env(), "timeout": HOOK_TIMEOUT_S * 1000 });
                let plugin = include_str!("opencode-plugin.js")
                    .replace("{ program: \"\", env: {}, timeout: 0 }", &installed.to_string());
                vec![
                    file(folder.join("plugins/sidebench.js"), vec![Entry::Whole(plugin)]),
                    file(
                        config.unwrap_or_else(|| folder.join("opencode.json")),
                        vec![Entry::Server { section: "mcp", server }],
                    ),
                ]
            }
        }
    }

    fn hook_entries(self, sidebench: &Installation) -> Vec<(&'static str, Value)> {
        self.events()
            .into_iter()
            .map(|(event, moment)| (event, self.hook_entry(sidebench, event, moment)))
            .collect()
    }

    fn hook_entry(self, sidebench: &Installation, event: &str, moment: Moment) -> Value {
        // Gemini and Copilot stop working if a hook fails, as it would once Sidebench is uninstalled.
        let command = format!("{} hook {} {event} || true", sidebench.for_a_shell(), self.name());
        // Codex waits no longer than this for any hook when it exits or is interrupted.
        let seconds = if self == Self::Codex && matches!(event, "SessionEnd" | "Interrupt") {
            3
        } else {
            HOOK_TIMEOUT_S
        };
        let timeout = if self == Self::Gemini { seconds * 1000 } else { seconds };
        let hooks = json!([{ "type": "command", "command": command, "timeout": timeout }]);
        match (self, moment) {
            (Self::Copilot, _) => json!({ "type": "command", "bash": command, "timeoutSec": timeout }),
            (Self::Cursor, _) => json!({ "command": command, "timeout": timeout }),
            (_, Moment::Prompt | Moment::Stop) => json!({ "hooks": hooks }),
            _ => json!({ "matcher": "*", "hooks": hooks }),
        }
    }
}
