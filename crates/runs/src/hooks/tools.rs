//! The hooks around one tool call: whether it may go ahead, and what the agent has to know afterwards.

use std::time::Duration;

use sidebench_attribution::windows::LATE_TOOL_HOOK;
use sidebench_error::Result;
use sidebench_journal::{News, objection_to_write};
use sidebench_store::{MessageBody, WorkStatus};

use super::{HookTool, Verdict};
use crate::briefing::{self, Quoting, tell};
use crate::evidence::{Report, ToolCallTracker};

pub(super) struct ToolHook<'a> {
    pub(super) tracker: &'a mut ToolCallTracker,
    pub(super) subagent: Option<&'a str>,
    pub(super) verdict: &'a mut Verdict,
}

impl ToolHook<'_> {
    /// Gives the transcript's entries. `stops_git` is false where the person is asked instead.
    pub(super) fn before(mut self, tool: HookTool, stops_git: bool) -> Result<Vec<MessageBody>> {
        let mut notice = self.deny_stale_write(&tool)?;
        let report = Report {
            is_first: true,
            status: Some(WorkStatus::InProgress),
            ..tool.into_report(self.subagent)
        };
        if notice.is_none() && stops_git {
            notice = self.deny_git(&report);
        }
        match notice {
            Some(text) => Ok(vec![MessageBody::Notice { text }]),
            None => self.tracker.expect(report),
        }
    }

    /// Gives the transcript's notice, if the call is denied.
    fn deny_stale_write(&mut self, tool: &HookTool) -> Result<Option<String>> {
        let workspace = &*self.tracker.workspace;
        let agent = self.tracker.agent_as(self.subagent);
        let mut objections = Vec::new();
        for (path, content) in &tool.contents {
            if let Ok(path) = workspace.target_path(path) {
                objections.extend(objection_to_write(workspace, agent, &path, content)?);
            }
        }
        let paths = objections.iter().map(|news| news.path.as_str()).collect::<Vec<_>>().join(", ");
        let opening = "Nothing was written: this would overwrite changes made since you read the file. Make your change again, and keep theirs.";
        self.verdict.deny = tell(workspace, agent, opening, objections, Quoting::Verbatim)?;
        let notice = format!(
            "A write from an old copy of {paths} was denied, and the agent was told what had changed."
        );
        Ok(self.verdict.deny.is_some().then_some(notice))
    }

    /// As [`Self::deny_stale_write`]. The same command passes the next time.
    fn deny_git(&mut self, report: &Report) -> Option<String> {
        let command = report.command_or_equivalent()?.trim().to_owned();
        if self.tracker.stopped_commands.remove(&command) {
            return None;
        }
        let stop = self.tracker.git_stop(report)?;
        self.verdict.deny = Some(briefing::git_stop(&stop));
        self.tracker.stopped_commands.insert(command);
        Some(match stop.endangers.first() {
            Some(first) => {
                let more = if stop.endangers.iter().all(|it| it.path == first.path) {
                    ""
                } else {
                    " and other files"
                };
                format!(
                    "A git command was denied once, since it would take others' uncommitted work in {}{more}.",
                    first.path
                )
            }
            None => "A git command was denied once, since it is not known whose work it would take.".into(),
        })
    }

    pub(super) fn after(self, tool: HookTool, quoting: Quoting) -> Result<Vec<MessageBody>> {
        let Self { tracker, subagent, verdict } = self;
        let now = tracker.workspace.store().now();
        let status = if tool.failed { WorkStatus::Failed } else { WorkStatus::Completed };
        let took = tool.duration_ms;
        let report = Report { status: Some(status), ..tool.into_report(subagent) };
        if let Some(took) = took {
            tracker.began_at(&report.id, now.minus(Duration::from_millis(took)).minus(LATE_TOOL_HOOK))?;
        }
        let messages = tracker.receive(report, now)?;
        let agent = tracker.agent_as(subagent);
        let mut news = Vec::new();
        let mut joins = Vec::new();
        for message in &messages {
            if let MessageBody::Repair { path, joined_at, .. } = message {
                joins.extend(joined_at.map(|line| format!("{path}:{line}")));
                news.extend(News::of(&tracker.workspace, agent, path)?);
            }
        }
        let opening = "Your write overwrote newer changes by others, so those were merged back in. Where you both changed a line, theirs stays. The file now differs from what you wrote as follows.";
        verdict.context = tell(&tracker.workspace, agent, opening, news, quoting)?;
        if let Some(joins) = briefing::joins(&joins) {
            verdict.context = Some(verdict.context.take().unwrap_or_default() + "\n" + &joins);
        }
        Ok(messages)
    }
}
