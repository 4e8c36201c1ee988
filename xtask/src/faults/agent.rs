//! A minimal agent for the Agent Client Protocol. Its prompt names a file, which it writes in an edit call.

use std::io::{self, BufRead};
use std::{env, fs};

use anyhow::Result;
use serde_json::{Value, json};

use crate::client::{Client, items, text};

/// The agent's name and its subcommand, by which its processes are found.
pub(crate) const NAME: &str = "act-as-agent";
/// With this prompt it runs a command, and sends all of the output so far with each line.
pub(crate) const RESEND: &str = "resend";

/// Defines the agent, and trusts the workspace.
pub(crate) fn define(client: &Client, root: &std::path::Path) -> Result<()> {
    let content = format!("---\ncommand: {}\n---\n", json!([env::current_exe()?, NAME]));
    client.call("definitions::save", json!({ "kind": "agent", "name": NAME, "content": content }))?;
    client.call("trust::grant", json!({ "root": root })).map(drop)
}

pub(crate) fn act_as_agent() -> Result<()> {
    for line in io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let result = match text(&request["method"]) {
            "initialize" => json!({ "protocolVersion": 1, "agentCapabilities": {} }),
            "session/new" => json!({ "sessionId": "one" }),
            "session/prompt" => {
                let blocks = items(&request["params"]["prompt"]).iter().map(|block| text(&block["text"]));
                for prompt in blocks {
                    if prompt.starts_with("runs/") {
                        write(prompt)?;
                    } else if prompt == RESEND {
                        resend_output();
                    }
                }
                json!({ "stopReason": "end_turn" })
            }
            _ => continue,
        };
        println!("{}", json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }));
    }
    Ok(())
}

fn write(path: &str) -> Result<()> {
    let absolute = std::path::absolute(path)?;
    let report = |kind, status| {
        send_update(&json!({
            "sessionUpdate": kind, "toolCallId": path, "title": path, "kind": "edit", "status": status,
            "locations": [{ "path": absolute }],
        }));
    };
    report("tool_call", "in_progress");
    fs::write(path, format!("{path}\n"))?;
    report("tool_call_update", "completed");
    Ok(())
}

fn resend_output() {
    let mut update =
        json!({ "sessionUpdate": "tool_call", "toolCallId": "build", "title": "make", "kind": "execute" });
    send_update(&update);
    update["sessionUpdate"] = "tool_call_update".into();
    let mut output = String::new();
    for line in 1..=3000 {
        output += &format!("{line:>66}\n");
        update["status"] = if line < 3000 { "in_progress" } else { "completed" }.into();
        update["content"] = json!([{ "type": "content", "content": { "type": "text", "text": output } }]);
        send_update(&update);
    }
}

fn send_update(update: &Value) {
    let params = json!({ "sessionId": "one", "update": update });
    println!("{}", json!({ "jsonrpc": "2.0", "method": "session/update", "params": params }));
}
