//! What the running extensions add to a prompt, by their `sessionStart` and `userPromptSubmitted` hooks.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use sidebench_store::Run;

use crate::Canvases;
use crate::contract::Method;
use crate::session::Session;

const HOOK: Method = Method { name: "hooks.invoke", limit: Duration::from_secs(5) };
const MAX_CONTEXT_BYTES: usize = 32 << 10;

impl Canvases {
    /// The texts to add to a prompt, each labelled with its extension. No extension is started for this, and one that
    /// fails adds nothing.
    pub fn context_for(&self, run: &Run, prompt: &str) -> Vec<String> {
        let mut sessions = self.sessions();
        sessions.retain(|session| {
            session.child.declared().is_some_and(|declared| declared.hooks)
                && [run.workspace, run.work_workspace()].contains(&session.workspace.id())
        });
        // If a worktree has its own child of an extension, only that child is asked.
        sessions.sort_by_key(|session| {
            (session.extension.id.clone(), session.workspace.id() != run.work_workspace())
        });
        sessions.dedup_by(|one, other| one.extension.id == other.extension.id);
        thread::scope(|scope| {
            let asked: Vec<_> =
                sessions.iter().map(|session| scope.spawn(|| session.context_for(run, prompt))).collect();
            asked.into_iter().filter_map(|asked| asked.join().ok().flatten()).collect()
        })
    }
}

impl Session {
    fn context_for(&self, run: &Run, prompt: &str) -> Option<String> {
        let is_first = self.state.lock().greeted.insert(run.id.clone());
        let source = if self.store().read(|db| db.invocations(&run.id)).is_ok_and(|all| all.len() > 1) {
            "resume"
        } else {
            "new"
        };
        let start =
            is_first.then(|| self.hook("sessionStart", json!({ "source": source, "initialPrompt": prompt })));
        let texts: Vec<String> = start
            .flatten()
            .into_iter()
            .chain(self.hook("userPromptSubmitted", json!({ "prompt": prompt })))
            .collect();
        (!texts.is_empty())
            .then(|| format!("From the extension {}:\n{}", self.extension.id, texts.join("\n\n")))
    }

    fn hook(&self, kind: &str, mut input: Value) -> Option<String> {
        (input["sessionId"], input["timestamp"]) = (json!(self.id), json!(self.store().now().0));
        input["cwd"] = self.workspace.root().into();
        let params = json!({ "sessionId": self.id, "hookType": kind, "input": input });
        let answer = self.child.request(HOOK, params, &|| false);
        let answer = answer
            .inspect_err(|error| self.log.note("warning", &format!("Its {kind} hook added nothing: {error}")))
            .ok()?;
        if answer["output"]["modifiedPrompt"].is_string() {
            self.report_unsupported("modifiedPrompt");
        }
        let text = answer["output"]["additionalContext"].as_str().filter(|text| !text.trim().is_empty())?;
        if text.len() > MAX_CONTEXT_BYTES {
            self.log
                .warn_once(format!("What its {kind} hook adds is cut at {} KiB.", MAX_CONTEXT_BYTES >> 10));
        }
        Some(text[..text.floor_char_boundary(MAX_CONTEXT_BYTES)].into())
    }
}
