//! What the hooks of an agent report, and what they are told in return.

mod conversations;
mod request;
mod tools;

pub use request::{HookEvent, HookRequest, HookTool, Verdict};
use sidebench_error::{Error, Result};
use sidebench_store::{MessageBody, Run, RunKind, Token, ToolKind};
use sidebench_workspace::Workspace;

use self::tools::ToolHook;
use crate::Runs;
use crate::attach::ensure_running;
use crate::briefing::{Quoting, all_news, destroyed};
use crate::evidence::DELEGATING_TOOL;
use crate::state::{Step, advance, change, take_prompt};

/// It runs commands in its sandbox unasked, so only its hook can stop one, also when it is launched.
const UNASKING_AGENT: &str = "codex";

impl Runs {
    pub fn hook(&self, token: &Token, workspace: &Workspace, request: HookRequest) -> Result<Verdict> {
        let Some(mut run) = self.run_of_hook(token, workspace, &request)? else {
            return Ok(Verdict::default());
        };
        // A command or a launched agent is one run, however many conversations it holds.
        let other_conversation =
            request.session_id.filter(|id| run.session_id.as_ref().is_some_and(|own| own != id));
        let subagent = request.subagent_id.or(other_conversation);
        let tracker = self.tracker(&run)?;
        let mut tracker = tracker.lock();
        let mut verdict = Verdict { run_id: Some(run.id.clone()), ..Verdict::default() };
        let quoting = if request.escapes_context { Quoting::WithoutAngleBrackets } else { Quoting::Verbatim };
        let mut messages = Vec::new();
        match (request.event, request.tool) {
            // Only a connected run takes its start and end from hooks. A launched or proxied run has ACP for that, and a
            // command lasts as long as its process.
            (HookEvent::Prompt | HookEvent::Stop, _)
                if run.kind != RunKind::Connected || subagent.is_some() =>
            {
                return Ok(verdict);
            }
            (HookEvent::Prompt, _) => {
                tracker.finish()?;
                run = take_prompt(&self.store, &run.id, &request.prompt.unwrap_or_default())?;
                tracker.begin(run.author())?;
                verdict.context = all_news(workspace, tracker.agent_as(None), quoting)?;
            }
            (HookEvent::Stop, _) if run.status.has_ended() => {}
            (HookEvent::Stop, _) => {
                self.add_messages(&run, tracker.finish()?)?;
                change(&self.store, &run.id, |db, run| advance(db, run, Step::Finish))?;
                tracker.workspace.recorder().record_destroyed()?;
            }
            (_, None) => {
                return Err(Error::invalid("tool is missing", "before_tool and after_tool need one."));
            }
            (event, Some(tool)) => {
                if run.kind == RunKind::Connected && run.status.has_ended() {
                    self.store.write(|db| ensure_running(db, &mut run))?;
                }
                tracker.begin(run.author())?;
                let subagent = subagent.or(tracker.delegation().filter(|_| tool.title != DELEGATING_TOOL));
                let touched = touched_files(&tracker.workspace, &tool);
                let hook =
                    ToolHook { tracker: &mut tracker, subagent: subagent.as_deref(), verdict: &mut verdict };
                messages = match event {
                    HookEvent::BeforeTool => {
                        hook.before(tool, run.kind != RunKind::Launched || request.agent == UNASKING_AGENT)?
                    }
                    _ => hook.after(tool, quoting)?,
                };
                if event == HookEvent::AfterTool && !touched.is_empty() {
                    verdict.add_context(self.presence_notice(&tracker.workspace, &run.id, Some(&touched))?);
                }
            }
        }
        if matches!(request.event, HookEvent::AfterTool | HookEvent::Prompt) {
            let told = destroyed(&tracker.workspace, &run.id)?;
            verdict.context =
                told.into_iter().chain(verdict.context).reduce(|all, more| all + "\n\n" + &more);
        }
        self.add_messages(&run, messages)?;
        Ok(verdict)
    }

    fn add_messages(&self, run: &Run, mut messages: Vec<MessageBody>) -> Result<()> {
        messages
            .retain(|message| !run.kind.is_heard_over_acp() || !matches!(message, MessageBody::ToolCall(_)));
        if messages.is_empty() {
            return Ok(());
        }
        self.store.write(|db| {
            for message in &messages {
                db.add_message(run, message)?;
            }
            Ok(())
        })
    }
}

/// The workspace's files that a call has read or edited.
fn touched_files(workspace: &Workspace, tool: &HookTool) -> Vec<String> {
    let has_touched = !tool.failed && (tool.kind == ToolKind::Read || tool.kind.writes_files());
    let named = tool.paths.iter().filter(|_| has_touched);
    named.filter_map(|path| workspace.target_path(path).ok()).collect()
}
