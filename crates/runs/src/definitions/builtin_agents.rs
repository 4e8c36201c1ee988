//! The agents that need no definition, each set up so that it asks before it acts, if it can.

use super::{Adaptation, Agent};

pub(super) struct Builtin {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    command: &'static [&'static str],
    package: &'static str,
    mode: Option<&'static str>,
    adaptation: Option<Adaptation>,
    login: &'static str,
}

pub(super) const BUILTIN_AGENTS: &[Builtin] = &[
    Builtin {
        name: "claude",
        description: "Claude Code",
        command: &["claude-agent-acp"],
        package: "@agentclientprotocol/claude-agent-acp",
        mode: Some("default"),
        adaptation: None,
        login: "Run `claude` and log in, or set ANTHROPIC_API_KEY.",
    },
    Builtin {
        name: "codex",
        description: "Codex, which edits in the workspace without asking",
        command: &["codex-acp"],
        package: "@agentclientprotocol/codex-acp",
        // The mode `read-only` also asks, but its shell cannot write even when it is allowed to.
        mode: Some("workspace-write"),
        adaptation: Some(Adaptation::CodexSandbox),
        login: "Run `codex login`, or set OPENAI_API_KEY.",
    },
    Builtin {
        name: "copilot",
        description: "GitHub Copilot CLI",
        command: &["copilot", "--acp", "--no-auto-update"],
        package: "@github/copilot",
        mode: None,
        adaptation: None,
        login: "Run `copilot` and log in.",
    },
    Builtin {
        name: "gemini",
        description: "Gemini CLI",
        command: &["gemini", "--acp"],
        package: "@google/gemini-cli",
        mode: Some("default"),
        adaptation: Some(Adaptation::GeminiTrust),
        login: "Run `gemini` and log in, or set GEMINI_API_KEY.",
    },
    Builtin {
        name: "opencode",
        description: "opencode",
        command: &["opencode", "acp"],
        package: "opencode-ai",
        mode: None,
        adaptation: Some(Adaptation::OpencodePermissions),
        login: "Run `opencode auth login`.",
    },
];

impl From<&Builtin> for Agent {
    fn from(builtin: &Builtin) -> Self {
        Self {
            description: builtin.description.into(),
            command: builtin.command.iter().map(|word| (*word).into()).collect(),
            adaptation: builtin.adaptation,
            mode: builtin.mode.map(Into::into),
            install: Some(format!("npm install -g {}", builtin.package)),
            login: Some(builtin.login),
            ..Self::default()
        }
    }
}
