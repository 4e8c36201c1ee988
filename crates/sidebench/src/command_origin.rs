//! How a command without a token tells the daemon where it runs, so that a connected agent does not pass for the person.

use std::env;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};
use sidebench_runs::CommandOrigin;

pub(crate) const ORIGIN_HEADER: &str = "sidebench-command";
/// Where agents tell their shells which conversation they serve. opencode's plugin sets the first.
const SESSION_VARIABLES: [&str; 4] =
    ["SIDEBENCH_SESSION_ID", "CODEX_SESSION_ID", "CLAUDE_CODE_SESSION_ID", "COPILOT_AGENT_SESSION_ID"];

pub(crate) fn session_id() -> Option<String> {
    SESSION_VARIABLES.iter().find_map(|name| env::var(name).ok())
}

/// The header's value for this process.
pub(crate) fn encode_own_origin() -> String {
    let origin = CommandOrigin {
        pid: std::process::id().cast_signed(),
        folder: env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
        session_id: session_id(),
    };
    utf8_percent_encode(&serde_json::json!(origin).to_string(), NON_ALPHANUMERIC).to_string()
}

pub(crate) fn decode_origin(value: &[u8]) -> Option<CommandOrigin> {
    serde_json::from_slice(&Vec::from_iter(percent_decode(value))).ok()
}
