//! An agent's requests for permission: answered by the run's policy, or put to the person.

use sidebench_error::Result;
use sidebench_store::{
    MessageBody, OptionKind, PermissionOption, PermissionRequest, Permissions, Time, ToolCall, ToolKind,
    random_hex,
};
use sidebench_workspace::Workspace;

use super::conversation::Conversation;
use super::open_requests::{MAX_OPEN, OpenRequest};
use crate::acp::PermissionAsk;
use crate::evidence::Report;

/// Agents and git load settings from these, which can start any program.
const SETTINGS: &[&str] = &[
    ".git",
    ".hg",
    ".jj",
    ".sl",
    ".sidebench",
    ".claude",
    ".codex",
    ".gemini",
    ".opencode",
    ".cursor",
    ".github",
    ".vscode",
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
];

/// The option that allows or rejects for this once, or else for good.
pub(super) fn choose(options: &[PermissionOption], allow: bool) -> Option<&PermissionOption> {
    let is_for_good = |option: &&PermissionOption| {
        matches!(option.kind, OptionKind::AllowAlways | OptionKind::RejectAlways)
    };
    options.iter().filter(|option| option.kind.allows() == allow).min_by_key(is_for_good)
}

/// Whether a call only reads, or only writes the workspace's ordinary files.
fn is_an_edit_or_read(call: &ToolCall) -> bool {
    let is_about_files =
        call.tool_kind.writes_files() || matches!(call.tool_kind, ToolKind::Read | ToolKind::Search);
    is_about_files && are_ordinary(&call.paths)
}

fn are_ordinary(paths: &[String]) -> bool {
    let is_ordinary = |path: &String| {
        !path.starts_with('/')
            && !path.split('/').any(|part| SETTINGS.contains(&part.to_lowercase().as_str()))
    };
    !paths.is_empty() && paths.iter().all(is_ordinary)
}

impl Conversation<'_> {
    /// As [`is_an_edit_or_read`], for a call of Sidebench's own tools, which agents report with no kind and no paths.
    fn is_own_edit_or_read(&self, report: &Report, workspace: &Workspace) -> bool {
        match report.own_tool().and_then(|tool| self.driver.runs.own_tools.kinds.get(tool)) {
            Some(ToolKind::Read) => true,
            Some(_) => {
                let named =
                    ["path", "from", "to"].iter().filter_map(|field| report.input.as_ref()?[field].as_str());
                let paths: Result<Vec<String>> = named.map(|path| workspace.target_path(path)).collect();
                paths.is_ok_and(|paths| are_ordinary(&paths))
            }
            None => false,
        }
    }

    pub(super) fn consider(&mut self, mut asked: PermissionAsk, at: Time) -> Result<()> {
        let call_id = asked.call.id.clone();
        let mut tracker = self.tracker.lock();
        let report = tracker.hold(std::mem::take(&mut asked.call), at)?;
        asked.call.id = call_id;
        let call = report.describe(&tracker.workspace);
        let git_stop = tracker.git_stop(&report);
        let is_allowed = match self.run.permissions.unwrap_or_default() {
            Permissions::Ask => false,
            Permissions::Edits => {
                is_an_edit_or_read(&call) || self.is_own_edit_or_read(&report, &tracker.workspace)
            }
            Permissions::All => git_stop.is_none(),
        };
        drop(tracker);
        if git_stop.as_ref().is_some_and(|stop| stop.endangers.is_empty()) {
            self.notice("is about to run git that may take others' uncommitted work, and git could not be asked whose");
        }
        let allowing = choose(&asked.options, true).filter(|_| is_allowed);
        if allowing.is_some() || self.open_requests.len() >= MAX_OPEN {
            self.transcript.add(MessageBody::Permission {
                title: call.title,
                allowed: allowing.is_some(),
                by: None,
            });
            return self.reply(&asked, allowing);
        }
        let ToolCall { title, tool_kind: kind, paths, diffs, input, .. } = call;
        let request = PermissionRequest {
            request_id: random_hex::<8>()?,
            title,
            kind,
            paths,
            diffs,
            input,
            options: asked.options.clone(),
            endangers: git_stop.map_or(vec![], |stop| stop.endangers),
        };
        self.put_to_person(OpenRequest::Permission(asked, request))
    }

    pub(super) fn reply(&self, asked: &PermissionAsk, chosen: Option<&PermissionOption>) -> Result<()> {
        self.tracker.lock().release(&asked.call.id, chosen.is_some_and(|option| option.kind.allows()))?;
        self.send(asked.reply(chosen.map(|option| option.id.as_str())));
        Ok(())
    }
}
