//! What the hooks of an agent report, and what they are told in return.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sidebench_attribution::windows::LATE_TOOL_HOOK;
use sidebench_error::{Error, Result};
use sidebench_journal::{News, objection_to_write};
use sidebench_store::{
    Db, MessageBody, Run, RunId, RunKind, Token, ToolKind, Version, WorkStatus, random_hex,
};
use sidebench_workspace::Workspace;

use crate::Runs;
use crate::attach::{enclosing_run, ensure_running, is_run_of, new_run};
use crate::briefing::{all_news, destroyed, tell};
use crate::evidence::{Report, Rewrite, ToolCallTracker};
use crate::state::{Step, advance, change, enqueue, start, title_of};

const MAX_PROMPT_BYTES: usize = 64 << 10;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HookRequest {
    /// The agent's name.
    pub agent: String,
    /// The agent's process. All that one process reports is one run. A run's own token needs none.
    pub pid: Option<i32>,
    /// What the agent calls its conversation.
    pub session_id: Option<String>,
    pub event: HookEvent,
    /// For `prompt`.
    pub prompt: Option<String>,
    /// For `before_tool` and `after_tool`.
    pub tool: Option<HookTool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HookEvent {
    Prompt,
    BeforeTool,
    AfterTool,
    /// The work on a prompt has ended.
    Stop,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HookTool {
    /// Without one, a call is recognised by its title and input.
    pub id: Option<String>,
    pub title: String,
    pub kind: ToolKind,
    /// The files that it reads or writes.
    pub paths: Vec<String>,
    /// By path, the text of each file that it replaces as a whole.
    pub contents: std::collections::BTreeMap<String, String>,
    /// The text that an edit of one file replaces, and its replacement.
    pub old_text: Option<String>,
    pub new_text: Option<String>,
    /// As the model sent it.
    pub input: Value,
    pub output: Option<String>,
    pub failed: bool,
    /// How long it ran, not counting the wait for its user's permission.
    pub duration_ms: Option<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    /// Null if there was nothing to stop.
    pub run_id: Option<RunId>,
    /// The tool must not run, for this reason, which is written for the model.
    pub deny: Option<String>,
    /// Something that the model should be told.
    pub context: Option<String>,
}

impl Runs {
    pub fn hook(&self, token: &Token, workspace: &Workspace, request: HookRequest) -> Result<Verdict> {
        let Some(mut run) = self.run_of_hook(token, workspace, &request)? else {
            return Ok(Verdict::default());
        };
        let tracker = self.tracker(&run)?;
        let mut tracker = tracker.lock();
        let mut verdict = Verdict { run_id: Some(run.id.clone()), ..Verdict::default() };
        let mut messages = Vec::new();
        match (request.event, request.tool) {
            // Only a connected run takes its start and end from hooks. A launched run has its driver, and a command
            // lasts as long as its process.
            (HookEvent::Prompt | HookEvent::Stop, _) if run.kind != RunKind::Connected => {}
            (HookEvent::Prompt, _) => {
                tracker.finish()?;
                let prompt = request.prompt.unwrap_or_default();
                run = self.take_prompt(
                    &run.id,
                    &prompt[..prompt.floor_char_boundary(MAX_PROMPT_BYTES)],
                    request.session_id,
                )?;
                tracker.begin(run.author())?;
                verdict.context = all_news(workspace, tracker.agent())?;
            }
            (HookEvent::Stop, _) if run.status.has_ended() => {}
            (HookEvent::Stop, _) => {
                tracker.finish()?;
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
                let follow = if event == HookEvent::BeforeTool { before_tool } else { after_tool };
                messages = follow(&mut tracker, tool, &mut verdict)?;
            }
        }
        if matches!(request.event, HookEvent::AfterTool)
            || request.event == HookEvent::Prompt && run.kind == RunKind::Connected
        {
            let told = destroyed(&tracker.workspace, &run.id)?;
            verdict.context =
                told.into_iter().chain(verdict.context).reduce(|all, more| all + "\n\n" + &more);
        }
        messages
            .retain(|message| run.kind != RunKind::Launched || !matches!(message, MessageBody::ToolCall(_)));
        if !messages.is_empty() {
            self.store.write(|db| {
                for message in &messages {
                    db.add_message(&run, message)?;
                }
                Ok(())
            })?;
        }
        Ok(verdict)
    }

    /// The run of the token, or of the process. An agent that is no run yet becomes one, unless it is only stopping.
    fn run_of_hook(
        &self,
        token: &Token,
        workspace: &Workspace,
        request: &HookRequest,
    ) -> Result<Option<Run>> {
        if let Some(run_id) = &token.run_id {
            return self.store.read(|db| db.run(run_id));
        }
        let lineage = request.pid.map(sidebench_process::lineage).unwrap_or_default();
        let process = lineage
            .first()
            .ok_or_else(|| Error::invalid("pid is not a living process", "Send the agent's process id."))?;
        let known = |db: &Db| enclosing_run(db, workspace.id(), &lineage);
        if let run @ Some(_) = self.store.read(|db| known(db))? {
            return Ok(run);
        }
        // Before the first scan has ended, the agent's first write to a file could not be undone.
        workspace.recorder().await_baseline();
        self.store.write(|db| {
            if let run @ Some(_) = known(db)? {
                return Ok(run);
            }
            // The agent's MCP connection may have attached a run already.
            let attached = db.runs_of_pid(process.pid)?.into_iter().find(|run| {
                (run.kind, run.workspace) == (RunKind::Attached, workspace.id())
                    && is_run_of(run, process)
                    && !run.status.has_ended()
            });
            let mut run = match attached {
                Some(run) => run,
                None if request.event == HookEvent::Stop => return Ok(None),
                None => new_run(
                    db,
                    workspace.id(),
                    &random_hex::<8>()?,
                    RunKind::Connected,
                    &request.agent,
                    Some(process),
                )?,
            };
            (run.kind, run.agent, run.title) =
                (RunKind::Connected, Some(request.agent.clone()), request.agent.clone());
            run.session_id.clone_from(&request.session_id);
            ensure_running(db, &mut run)?;
            db.save_run(&run).map(|()| Some(run))
        })
    }

    /// Starts an invocation, or gives the first its prompt if the agent has done nothing in it yet.
    fn take_prompt(&self, run_id: &RunId, prompt: &str, session_id: Option<String>) -> Result<Run> {
        change(&self.store, run_id, |db, run| {
            run.session_id = session_id;
            let invocations = db.invocations(&run.id)?;
            if invocations.iter().all(|each| each.prompt.is_none()) && !prompt.trim().is_empty() {
                run.title = title_of(prompt);
            }
            if invocations.len() == 1 && !run.status.has_ended() && db.messages(&run.id, 0, 1)?.is_empty() {
                db.set_prompt(&run.invocation_id, prompt)?;
                db.add_message(run, &MessageBody::Prompt { text: prompt.into(), comments: vec![] })?;
            } else {
                // An agent that its user interrupts does not report the stop.
                advance(db, run, Step::Finish)?;
                enqueue(db, run, Some(prompt), &[])?;
                start(db, run)?;
            }
            Ok(run.clone())
        })
    }
}

fn before_tool(
    tracker: &mut ToolCallTracker,
    tool: HookTool,
    verdict: &mut Verdict,
) -> Result<Vec<MessageBody>> {
    let workspace = tracker.workspace.clone();
    let mut objections = Vec::new();
    for (path, content) in &tool.contents {
        if let Ok(path) = workspace.target_path(path) {
            objections.extend(objection_to_write(&workspace, tracker.agent(), &path, content)?);
        }
    }
    let paths = objections.iter().map(|news| news.path.as_str()).collect::<Vec<_>>().join(", ");
    let opening = "Nothing was written: this would overwrite changes made since you read the file. Make your change again, and keep theirs.";
    verdict.deny = tell(&workspace, tracker.agent(), opening, objections)?;
    match verdict.deny {
        Some(_) => Ok(vec![MessageBody::Notice {
            text: format!(
                "A write from an old copy of {paths} was denied, and the agent was told what had changed."
            ),
        }]),
        None => {
            tracker.expect(Report { is_first: true, status: Some(WorkStatus::InProgress), ..tool.into() })
        }
    }
}

fn after_tool(
    tracker: &mut ToolCallTracker,
    tool: HookTool,
    verdict: &mut Verdict,
) -> Result<Vec<MessageBody>> {
    let workspace = tracker.workspace.clone();
    let now = tracker.workspace.store().now();
    let status = if tool.failed { WorkStatus::Failed } else { WorkStatus::Completed };
    let took = tool.duration_ms;
    let report = Report { status: Some(status), ..tool.into() };
    if let Some(took) = took {
        tracker.began_at(&report.id, now.minus(Duration::from_millis(took)).minus(LATE_TOOL_HOOK))?;
    }
    let messages = tracker.receive(report, now)?;
    let mut news = Vec::new();
    let mut joins = Vec::new();
    for message in &messages {
        if let MessageBody::Repair { path, joined_at, .. } = message {
            joins.extend(joined_at.map(|line| format!("{path}:{line}")));
            news.extend(News::of(&workspace, tracker.agent(), path)?);
        }
    }
    let opening = "Your write overwrote newer changes by others, so those were merged back in. Where you both changed a line, theirs stays. The file now differs from what you wrote as follows.";
    verdict.context = tell(&workspace, tracker.agent(), opening, news)?;
    if let Some(joins) = crate::briefing::joins(&joins) {
        verdict.context = Some(verdict.context.take().unwrap_or_default() + "\n" + &joins);
    }
    Ok(messages)
}

impl From<HookTool> for Report {
    fn from(tool: HookTool) -> Self {
        let id = tool
            .id
            .unwrap_or_else(|| Version::of(format!("{}{}", tool.title, tool.input).as_bytes()).to_string());
        let edit = tool.paths.first().cloned().zip(tool.new_text).map(|(path, new)| Rewrite {
            path,
            old: tool.old_text,
            new,
        });
        let whole = tool.contents.into_iter().map(|(path, new)| Rewrite { path, old: None, new });
        Self {
            // Inside a launched run, the same call is also reported over ACP.
            id: format!("hook-{id}"),
            title: Some(tool.title),
            kind: Some(tool.kind),
            paths: tool.paths,
            rewrites: whole.chain(edit).collect(),
            input: Some(tool.input),
            output: tool.output,
            ..Self::default()
        }
    }
}
