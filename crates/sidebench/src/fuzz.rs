//! Lets the fuzzer call this crate's parsers. Each function panics if its input shows a fault.

use clap::ValueEnum;
use serde_json::Value;

use crate::connect::{Connectable, Hooked};

pub fn hook_payload(bytes: &[u8]) {
    let Ok(payload) = serde_json::from_slice::<Value>(bytes) else { return };
    for agent in Connectable::value_variants() {
        Hooked::parse(*agent, "preToolUse", &payload);
    }
    for text in sidebench_runs::texts_in(&payload) {
        let script = sidebench_shell::Script::parse(&text);
        let _ = (script.typed(), script.printed(), script.git_takings());
    }
}
