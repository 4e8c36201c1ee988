//! What three built-in agents need beyond their command line. `launched/adapting.rs` applies it.

pub(crate) mod codex;
pub(crate) mod gemini;
pub(crate) mod opencode;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

/// Reads settings that may have comments. The order of their keys is kept.
fn parse_settings(text: &str) -> Option<Value> {
    CstRootNode::parse(text.trim_start_matches('\u{feff}'), &ParseOptions::default()).ok()?.to_serde_value()
}
