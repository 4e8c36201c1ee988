//! `runs::…`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_journal::{Applied, ApplyRequest};
use sidebench_runs::definitions::{Catalog, ListedAgent};
use sidebench_runs::{
    AbilitiesRequest, AnswerRequest, Attached, AttachmentRequest, CancelRequest, DiscardRequest, Discarded,
    HookEvent, HookRequest, Joining, KnownAbilities, LaunchRequest, ProbeRequest, RelayAnswer, RelayRequest,
    RestoreStashRequest, ResumeRequest, RunDetails, RunList, RunStats, Transcript, Verdict,
};
use sidebench_store::Scope::{Edit, Launch, Read, Steer};
use sidebench_store::{Abilities, Run, RunFilter, RunId, RunKind, RunStatus, StashEntry};
use sidebench_workspace::{Extent, trust};

use super::{Nothing, checked_name};
use crate::api::context::{Across, Anywhere, InWorkspace};
use crate::api::{Call, Endpoint, Operation};

const MAX_COMMAND_BYTES: usize = 4000;

pub(crate) const AGENTS: Endpoint<ListAgents, Agents> = Endpoint::new("runs::agents");
pub(crate) const ABILITIES: Endpoint<AbilitiesRequest, KnownAbilities> = Endpoint::new("runs::abilities");
pub(crate) const PROBE: Endpoint<ProbeRequest, Abilities> = Endpoint::new("runs::probe");
pub(crate) const LAUNCH: Endpoint<LaunchRequest, RunDetails> = Endpoint::new("runs::launch");
pub(crate) const GET: Endpoint<GetRun, RunDetails> = Endpoint::new("runs::get");
pub(crate) const LIST: Endpoint<ListRuns, RunList> = Endpoint::new("runs::list");
pub(crate) const MESSAGES: Endpoint<ListMessages, Transcript> = Endpoint::new("runs::messages");
pub(crate) const ANSWER: Endpoint<AnswerRequest, RunDetails> = Endpoint::new("runs::answer");
pub(crate) const CANCEL: Endpoint<CancelRequest, RunDetails> = Endpoint::new("runs::cancel");
pub(crate) const RESUME: Endpoint<ResumeRequest, RunDetails> = Endpoint::new("runs::resume");
pub(crate) const APPLY: Endpoint<ApplyRequest, Applied> = Endpoint::new("runs::apply");
pub(crate) const DISCARD: Endpoint<DiscardRequest, Discarded> = Endpoint::new("runs::discard");
pub(crate) const RESTORE_STASH: Endpoint<RestoreStashRequest, StashEntry> =
    Endpoint::new("runs::restore_stash");
pub(crate) const ATTACH: Endpoint<Attach, Attached> = Endpoint::new("runs::attach");
pub(crate) const DETACH: Endpoint<Detach, RunDetails> = Endpoint::new("runs::detach");
pub(crate) const HOOK: Endpoint<HookRequest, Verdict> = Endpoint::new("runs::hook");
pub(crate) const RELAY: Endpoint<RelayRequest, RelayAnswer> = Endpoint::new("runs::relay");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(AGENTS, Read, agents)
            .about("Lists the agents that can be launched, and whether each is installed."),
        Operation::new(ABILITIES, Read, abilities)
            .about("Gives what a run's agent offers, or what an agent last did: models, modes, commands, steering and images."),
        Operation::new(PROBE, Launch, |at: InWorkspace, request| at.call.daemon.runs.probe(&at.workspace, request))
            .about("Starts an agent in a trusted workspace, without a prompt, to ask what it offers."),
        Operation::new(LAUNCH, Launch, launch)
            .about("Starts an agent on a prompt, or a playbook, in a trusted workspace, or queues it if too many are at work."),
        Operation::new(GET, Read, get).about("Gives a run, with the files that it read and wrote."),
        Operation::new(LIST, Read, list).about("Lists runs, newest first."),
        Operation::new(MESSAGES, Read, messages)
            .about("Reads a run's transcript. Each message is also a runs::message event."),
        Operation::new("runs::attachment", Read, |call: Call, request: AttachmentRequest| {
            call.daemon.runs.attachment(&call.token, &request)
        })
        .about("Gives an image or a selection that went with a prompt."),
        Operation::new(ANSWER, Steer, answer).about("Answers the question, or the request for permission, that a run is waiting on."),
        Operation::new(CANCEL, Steer, cancel)
            .about("Asks a run to stop, and after 5 s ends all its processes. It reads cancelled once they are gone."),
        Operation::new(RESUME, Steer, resume)
            .about("Sends a launched run another prompt, after any ending. On a live run the prompt queues, or steers the turn."),
        Operation::new(APPLY, Steer, |Anywhere(call), request| call.daemon.runs.apply(&call.token, &request))
            .about("Merges the changes in a run's worktree into the workspace, credited to the run. On a conflict it writes nothing."),
        Operation::new(DISCARD, Steer, |Anywhere(call), request| call.daemon.runs.discard(&call.token, request))
            .about("Removes a run's worktree, and what it has on its executor. Work that has not been applied is kept, unless forced."),
        Operation::new(RESTORE_STASH, Steer, |Anywhere(call), request| call.daemon.runs.restore_stash(&call.token, &request))
            .about("Puts back on git's stash the entry that a run in a worktree took off it."),
        Operation::new("runs::stats", Read, stats).about("Counts the live runs and the open attention items."),
        Operation::new(ATTACH, Launch, attach).about(
            "Makes an outside program an author: starts a run, and gives it a token for one workspace.",
        ),
        Operation::new(DETACH, Launch, detach).about("Ends an attached run, and its token with it."),
        Operation::new(HOOK, Edit, hook).about(
            "Takes the report of an agent's hook, and says whether its tool may run. Any token but a run's own needs the launch scope too.",
        ),
        Operation::new(RELAY, Launch, relay)
            .about("Takes what happens in one conversation between an editor and its agent, which makes that a run. For `sidebench acp`."),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListAgents {
    /// The PATH to look on, in place of the daemon's.
    pub(crate) search_path: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Agents {
    pub(crate) agents: Vec<ListedAgent>,
    /// Whether the workspace is trusted. Its own agents are listed only then.
    pub(crate) trusted: bool,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Attach {
    /// The run's title, shown as the author of its changes.
    pub(crate) name: String,
    /// For a command that writes straight to disk: while this process lives, such writes are inferred to be
    /// the run's. The answer then waits until the workspace's baseline is complete.
    pub(crate) pid: Option<i32>,
    /// For an agent's connection: the agent's process, whose hooks are then part of the same run.
    pub(crate) agent_pid: Option<i32>,
    /// Joins the live run whose agent calls its conversation this, if there is one.
    pub(crate) session_id: Option<String>,
    /// For `sidebench exec`: the command will start beneath a tracer, so nothing is to be inferred.
    #[serde(default)]
    pub(crate) traced: bool,
    /// For `sidebench exec --no-trace`: the run says that this is why it is not traced.
    #[serde(default)]
    pub(crate) no_trace: bool,
    /// With `pid`: the command line, which the run shows.
    pub(crate) command: Option<String>,
    /// With `pid`: an executor of the type `worktree`, to give the command a copy of the workspace.
    pub(crate) executor: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Detach {
    pub(crate) run_id: RunId,
    /// Anything but 0 marks the run as failed.
    pub(crate) exit_code: Option<i32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GetRun {
    pub(crate) run_id: RunId,
    /// Also say where its lines are in each file that it wrote, which takes a blame of each.
    #[serde(default)]
    pub(crate) lines: bool,
    /// Also say whether its work is committed or undone, which takes longer.
    #[serde(default)]
    pub(crate) work: bool,
}

impl GetRun {
    pub(crate) fn of(run_id: &RunId) -> Self {
        Self { run_id: run_id.clone(), lines: false, work: false }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListMessages {
    pub(crate) run_id: RunId,
    /// The `next` of the call before.
    pub(crate) after: Option<i64>,
    /// At most 1,000, which is the default.
    pub(crate) limit: Option<u32>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListRuns {
    pub(crate) status: Option<RunStatus>,
    /// Only runs that read or wrote this file.
    pub(crate) path: Option<String>,
    /// Only the runs with this id, title or agent, or else those whose id or title starts so.
    pub(crate) named: Option<String>,
    /// Only runs that have not ended, or that have a worktree or work in the background.
    #[serde(default)]
    pub(crate) open: bool,
    /// Also say whether each one's work is committed or undone, which takes longer.
    #[serde(default)]
    pub(crate) work: bool,
    /// The `next` of the page before.
    pub(crate) before: Option<RunId>,
    /// The default is 50, and at most 500 are given.
    pub(crate) limit: Option<u32>,
}

fn agents(
    InWorkspace { call, workspace }: InWorkspace,
    ListAgents { search_path }: ListAgents,
) -> Result<Agents> {
    let mut agents = Catalog::new(&call.daemon.store, Some(&workspace)).agents(search_path.as_deref())?;
    for agent in &mut agents {
        super::definitions::conceal(&call, &mut agent.error);
    }
    Ok(Agents { agents, trusted: trust::granted_at(&workspace).is_some() })
}

fn abilities(
    call: Call,
    AbilitiesRequest { run_id, agent, root }: AbilitiesRequest,
) -> Result<KnownAbilities> {
    let workspace =
        (root.is_some() || agent.is_some()).then(|| call.workspace(root.as_deref())).transpose()?;
    match (run_id, agent.zip(workspace)) {
        (Some(run_id), None) => call.daemon.runs.abilities_of_run(&call.token, &run_id),
        (None, Some((agent, workspace))) => call.daemon.runs.abilities_of_agent(&workspace, &agent),
        _ => Err(Error::invalid("it is not clear which agent is meant", "Give either run_id or agent.")
            .only_for_programs()),
    }
}

fn launch(InWorkspace { call, workspace }: InWorkspace, request: LaunchRequest) -> Result<RunDetails> {
    call.daemon.runs.details(&call.token, &call.daemon.runs.launch(&workspace, request, None)?)
}

fn get(call: Call, GetRun { run_id, lines, work }: GetRun) -> Result<RunDetails> {
    let mut run = call.daemon.runs.details(&call.token, &caught_up(&call, &run_id)?.id)?;
    if lines {
        call.daemon.runs.locate_lines(&mut run)?;
    }
    if work {
        call.daemon.runs.add_work_states(std::slice::from_mut(&mut run))?;
    }
    Ok(run)
}

fn list(
    across: Across,
    ListRuns { status, path, named, open, work, before, limit }: ListRuns,
) -> Result<RunList> {
    let call = &across.call;
    let only = if path.is_some() && across.only.is_none() {
        Some(call.workspace(None)?)
    } else {
        across.only.clone()
    };
    let path = only.as_ref().zip(path).map(|(workspace, path)| workspace.recorded_path(&path)).transpose()?;
    for each in &across.workspaces() {
        each.recorder().catch_up(Extent::Workspace);
    }
    let workspace = only.map(|workspace| workspace.id()).or(across.filter());
    let filter = RunFilter {
        workspace,
        status,
        path: path.as_deref(),
        named: named.as_deref(),
        open,
        before: before.as_ref(),
    };
    let mut listed = call.daemon.runs.list(&call.token, &filter, limit.unwrap_or(50))?;
    if work {
        call.daemon.runs.add_work_states(&mut listed.runs)?;
    }
    Ok(listed)
}

fn messages(call: Call, ListMessages { run_id, after, limit }: ListMessages) -> Result<Transcript> {
    call.daemon.runs.messages(&call.token, &run_id, after.unwrap_or(0), limit)
}

fn answer(call: Call, request: AnswerRequest) -> Result<RunDetails> {
    let run_id = request.run_id.clone();
    call.daemon.runs.answer(&call.token, request)?;
    call.daemon.runs.details(&call.token, &run_id)
}

fn cancel(call: Call, request: CancelRequest) -> Result<RunDetails> {
    let run_id = request.run_id.clone();
    call.daemon.runs.cancel(&call.token, request)?;
    call.daemon.runs.details(&call.token, &run_id)
}

fn resume(call: Call, request: ResumeRequest) -> Result<RunDetails> {
    // An environment can name any program to run, which the `steer` scope alone must not allow.
    if request.env.is_some() {
        call.require(Launch, "setting env")?;
    }
    let run_id = request.run_id.clone();
    call.daemon.runs.resume(&call.token, request)?;
    call.daemon.runs.details(&call.token, &run_id)
}

fn stats(across: Across, _: Nothing) -> Result<RunStats> {
    across.update_attention()?;
    across.call.daemon.runs.stats(across.filter())
}

fn attach(
    InWorkspace { call, workspace }: InWorkspace,
    Attach { name, pid, agent_pid, session_id, traced, no_trace, command, executor }: Attach,
) -> Result<Attached> {
    let name = checked_name(&name)?;
    let named = session_id.map(|id| call.daemon.store.read(|db| db.runs_of_session(&id))).transpose()?;
    let within =
        named.into_iter().flatten().find(|run| run.workspace == workspace.id() && !run.status.has_ended());
    let joining = match (pid, agent_pid) {
        _ if let Some(run) = within => Joining::Within(run.id),
        (Some(pid), _) => Joining::Command(lineage(pid)?),
        // An agent in a container has an id that means nothing here.
        (None, Some(pid)) => lineage(pid).map_or(Joining::Unknown, Joining::Agent),
        (None, None) => Joining::Unknown,
    };
    if pid.is_some() {
        // What was written before is not this run's.
        workspace.recorder().await_baseline();
        workspace.recorder().catch_up(Extent::Workspace);
    }
    let mut in_worktree = None;
    if let Some(executor) = executor {
        let pid = pid.ok_or_else(|| {
            Error::invalid("executor goes with pid", "Give the id of the command's process.")
        })?;
        in_worktree = call.daemon.runs.attach_in_worktree(&workspace, name, &executor, &lineage(pid)?[0])?;
    }
    let mut attached = in_worktree
        .map_or_else(|| sidebench_runs::attach(&call.daemon.store, workspace.id(), name, &joining), Ok)?;
    if let Some(mut command) = command.filter(|_| !attached.joined) {
        command.truncate(command.floor_char_boundary(MAX_COMMAND_BYTES));
        call.daemon
            .store
            .write(|db| db.save_run(&Run { command: Some(command), ..db.stored_run(&attached.run_id)? }))?;
    }
    if (traced || no_trace) && !attached.joined {
        attached.trace_socket = call.daemon.runs.expect_tracer(&attached.run_id, !no_trace)?;
    }
    // A command that joins a run has been announced, or is traced, as a part of that.
    if pid.is_some() && !attached.joined && attached.trace_socket.is_none() {
        let run = call.daemon.store.read(|db| db.stored_run(&attached.run_id))?;
        call.daemon.executors.work_of(&run)?.recorder().protect_from(&run.author(), "");
    }
    Ok(attached)
}

fn lineage(pid: i32) -> Result<Vec<sidebench_process::Process>> {
    Some(sidebench_process::lineage(pid)).filter(|lineage| !lineage.is_empty()).ok_or_else(|| {
        Error::invalid(
            format!("there is no process {pid}"),
            "Give the id of a process on the daemon's machine.",
        )
    })
}

fn detach(call: Call, Detach { run_id, exit_code }: Detach) -> Result<RunDetails> {
    let run = caught_up(&call, &run_id)?;
    sidebench_runs::detach(&call.daemon.store, &run, exit_code)?;
    if let Some(workspace) = call.daemon.workspaces.by_id(run.work_workspace()) {
        workspace.recorder().record_destroyed()?;
    }
    call.daemon.runs.details(&call.token, &run_id)
}

fn hook(InWorkspace { call, workspace }: InWorkspace, request: HookRequest) -> Result<Verdict> {
    if call.token.run_id.is_none() {
        call.require(Launch, "reporting for an agent")?;
    }
    checked_name(&request.agent)?;
    let prompt = request.prompt.clone().filter(|_| request.event == HookEvent::Prompt);
    let mut verdict = call.daemon.runs.hook(&call.token, &workspace, request)?;
    if let Some((run_id, prompt)) = verdict.run_id.as_ref().zip(prompt) {
        // A launched run's driver has asked the extensions already.
        let run =
            Some(call.daemon.runs.find(&call.token, run_id)?).filter(|run| run.kind == RunKind::Connected);
        let added = run.iter().flat_map(|run| call.daemon.canvases.context_for(run, &prompt));
        verdict.add_context(added);
    }
    Ok(verdict)
}

fn relay(InWorkspace { call, workspace }: InWorkspace, request: RelayRequest) -> Result<RelayAnswer> {
    checked_name(&request.agent)?;
    call.daemon.runs.relay(&call.token, &workspace, request)
}

/// A run, with all that its commands have written so far recorded.
fn caught_up(call: &Call, run_id: &RunId) -> Result<Run> {
    let run = call.daemon.runs.find(&call.token, run_id)?;
    let may_be_writing = run.kind != RunKind::Attached && !run.status.has_ended();
    // A remote run's writes stream in by themselves, and its status must not wait for a line that has gone dead.
    if may_be_writing
        && !run.is_remote()
        && let Some(workspace) = call.daemon.workspaces.by_id(run.work_workspace())
    {
        workspace.recorder().catch_up(Extent::Workspace);
    }
    Ok(run)
}
