//! Launching an agent or a playbook: checking all that it needs, and putting its run in the queue.

use std::num::NonZeroU32;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_executors::{Environment, NewWorktree};
use sidebench_store::{
    Comment, Db, ExecutorType, NewRun, Options, Permissions, Plan, PlannedStep, Run, RunId, RunKind,
    random_hex,
};
use sidebench_workspace::Workspace;

use super::attachments::{Attaching, Image, Selection};
use crate::Runs;
use crate::definitions::{Arguments, Catalog, LaunchDefaults, normal_name};
use crate::state::{enqueue, title_of};

const MAX_PROMPT_BYTES: usize = 1 << 20;
const MAX_KEY_BYTES: usize = 200;

/// It needs either `agent` and `prompt`, or `playbook`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LaunchRequest {
    /// A name from `runs::agents`.
    pub agent: Option<String>,
    /// A name from `definitions::list`.
    pub playbook: Option<String>,
    /// With a playbook, it is added to the first prompt that an agent gets.
    pub prompt: Option<String>,
    /// At most 8.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selections: Vec<Selection>,
    /// The folder, from the root, in which a file that the prompt mentions with `@` is looked for first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// For an agent: its `model`, `mode`, `effort` or other options, from `runs::abilities`. If it has no such model or
    /// mode, the run fails before the prompt is sent.
    #[serde(default, skip_serializing_if = "Options::is_empty")]
    pub options: Options,
    /// Nobody is there to answer, so the agent is not offered questions. A scheduled run never is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unattended: bool,
    /// The run's title. The default is the start of the prompt.
    pub name: Option<String>,
    /// The playbook's arguments, each of its declared type.
    pub args: Option<Arguments>,
    /// The workspace's absolute path.
    pub root: Option<String>,
    /// A name from `executors::list`. The default is `local`.
    pub executor: Option<String>,
    /// The default is the playbook's, or else the agent's, or else `ask`.
    pub permissions: Option<Permissions>,
    /// How long each invocation may take, waiting for the person included.
    pub timeout_s: Option<NonZeroU32>,
    /// With `false` it is not traced, and so can use `sudo`, other set-id programs and snaps. The default is the
    /// playbook's, or else the agent's, or else `true`.
    pub trace: Option<bool>,
    /// Repeating it in one workspace gives the first run, and starts nothing.
    pub idempotency_key: Option<String>,
    /// The agent's environment, in place of the daemon's. It is never stored.
    pub env: Option<Environment>,
}

impl LaunchRequest {
    /// Checks what can be told without any definition.
    pub(crate) fn check(&self) -> Result<()> {
        let prompt = self.prompt.as_deref().unwrap_or_default();
        match (&self.agent, &self.playbook, self.args.as_ref().is_some_and(|args| !args.is_empty())) {
            (Some(_), None, false) => check_prompt(prompt, &[], !self.images.is_empty())?,
            (None, Some(_), _) if !self.options.is_empty() => {
                let hint = "Set the model or mode in the definition of the playbook's agent.";
                return Err(Error::invalid("a playbook takes no options", hint));
            }
            (None, Some(_), _) => check_prompt(prompt, &[], true)?,
            _ => {
                return Err(Error::invalid(
                    "it is not clear what to launch",
                    "Give either an agent and a prompt, or a playbook and its arguments.",
                ));
            }
        }
        if self.name.as_ref().is_some_and(|name| name.trim().is_empty()) {
            return Err(Error::invalid(
                "name is empty",
                "Leave it out, and the prompt gives the run its title.",
            ));
        }
        if self.idempotency_key.as_ref().is_some_and(|key| key.is_empty() || key.len() > MAX_KEY_BYTES) {
            return Err(Error::invalid(
                format!("idempotency_key must have from 1 to {MAX_KEY_BYTES} bytes"),
                "Use a random id.",
            ));
        }
        Ok(())
    }

    /// Resolves every definition that the launch will need, and gives the plan and their defaults.
    pub(crate) fn resolve(&self, catalog: &mut Catalog) -> Result<(Option<Plan>, LaunchDefaults)> {
        if let Some(name) = &self.executor {
            sidebench_executors::find(catalog.store, name)?;
        }
        let arguments = self.args.clone().unwrap_or_default();
        let (plan, own) =
            self.playbook.as_ref().map(|name| catalog.plan(name, &arguments)).transpose()?.unzip();
        let steps = plan.iter().flat_map(|plan| &plan.steps).filter_map(PlannedStep::agent);
        let skills = plan.as_ref().map_or(&[][..], |plan| &plan.skills);
        let mut agents = Vec::new();
        for name in self.agent.as_deref().into_iter().chain(steps) {
            agents.push(catalog.agent(name, skills)?.0);
        }
        let strictest = agents.iter().map(|agent| agent.permissions.unwrap_or_default()).min();
        let are_all_traced = agents.iter().filter_map(|agent| agent.trace).min();
        let LaunchDefaults { permissions, trace } = own.unwrap_or_default();
        Ok((plan, LaunchDefaults { permissions: permissions.or(strictest), trace: trace.or(are_all_traced) }))
    }

    /// Resolves the launch, and looks for its agents on the daemon's PATH, unless they start on another machine.
    pub(crate) fn check_installed(&self, catalog: &mut Catalog, root: &str) -> Result<()> {
        let (plan, _) = self.resolve(catalog)?;
        let (_, executor) =
            sidebench_executors::find(catalog.store, self.executor.as_deref().unwrap_or("local"))?;
        if !matches!(executor.kind, ExecutorType::Local | ExecutorType::Worktree) || executor.setup.is_some()
        {
            return Ok(());
        }
        let steps = plan.iter().flat_map(|plan| &plan.steps).filter_map(PlannedStep::agent);
        for name in self.agent.as_deref().into_iter().chain(steps) {
            let agent = catalog.agent(name, &[])?.0;
            let hint =
                agent.install.as_ref().map_or("Install it.".into(), |how| format!("Install it with: {how}"));
            let missing =
                Error::new(Code::NotFound, format!("{} is not on the daemon's PATH", agent.command[0]), hint);
            agent.program(None, root.as_ref()).map(drop).ok_or(missing)?;
        }
        Ok(())
    }
}

impl Runs {
    /// Gives the run's id.
    pub fn launch(
        self: &Arc<Self>,
        workspace: &Workspace,
        request: LaunchRequest,
        schedule_id: Option<&str>,
    ) -> Result<RunId> {
        request.check()?;
        let ((plan, defaults), definitions) =
            Catalog::approved(workspace, |catalog| request.resolve(catalog))?;
        let [agent, playbook] =
            [&request.agent, &request.playbook].map(|name| name.as_deref().map(normal_name));
        let prompt = request.prompt.as_deref().filter(|prompt| !prompt.trim().is_empty());
        let attaching = Attaching::check(workspace, &request.selections, &request.images)?;
        let attaching =
            attaching.with_mentions(workspace, prompt.unwrap_or_default(), request.cwd.as_deref());
        let about = prompt.or((!request.images.is_empty()).then_some("An image"));
        let described = playbook.as_deref().into_iter().chain(about).collect::<Vec<_>>().join(": ");
        let title = title_of(request.name.as_deref().unwrap_or(&described));
        let id = RunId::from(random_hex::<8>()?);
        let token_id = random_hex::<8>()?;
        let idempotency_key = request.idempotency_key.as_deref();
        let first = |db: &Db| {
            Ok(idempotency_key.map(|key| db.run_by_key(workspace.id(), key)).transpose()?.flatten())
        };
        let (executor, settings) =
            sidebench_executors::find(&self.store, request.executor.as_deref().unwrap_or("local"))?;
        let needs_copy = settings.kind != ExecutorType::Local && self.store.read(|db| first(db))?.is_none();
        let worktree = needs_copy.then(|| NewWorktree::copy(workspace, &id, settings)).transpose()?;
        let launched = self.scheduling(request.env.clone(), |db| {
            let workspace = workspace.id();
            if let Some(first) = first(db)? {
                return Ok(first.id);
            }
            let new = NewRun {
                id: &id,
                workspace,
                token_id: &token_id,
                kind: RunKind::Launched,
                title: &title,
                idempotency_key,
            };
            let mut run = Run {
                executor: Some(executor),
                permissions: Some(request.permissions.or(defaults.permissions).unwrap_or_default()),
                refuses_tracing: request.trace.or(defaults.trace) == Some(false),
                timeout_s: request.timeout_s.map(NonZeroU32::get),
                is_unattended: request.unattended || schedule_id.is_some(),
                schedule_id: schedule_id.map(Into::into),
                agent,
                playbook,
                plan,
                definitions,
                ..db.add_run(&new)?
            };
            if let Some(worktree) = &worktree {
                worktree.give_to(db, &mut run)?;
            }
            let attachments = attaching.store(db, &id)?;
            let invocation_id =
                enqueue(db, &mut run, prompt.or((!attachments.is_empty()).then_some("")), &[])?;
            db.set_extras(&invocation_id, &attachments, &request.options)?;
            db.save_run(&run).map(|()| run.id)
        });
        // The run may be stored although starting it failed.
        let is_stored = self.store.read(|db| db.run(&id)).map_or(true, |run| run.is_some());
        if is_stored && let Some(worktree) = worktree {
            worktree.keep();
        }
        launched
    }
}

pub(super) fn check_prompt(prompt: &str, comments: &[Comment], may_be_empty: bool) -> Result<()> {
    if prompt.trim().is_empty() && comments.is_empty() && !may_be_empty {
        return Err(Error::invalid("prompt is empty", "Say what the agent should do."));
    }
    if prompt.len()
        + comments.iter().map(|comment| comment.path.len() + comment.text.len() + 1).sum::<usize>()
        > MAX_PROMPT_BYTES
    {
        return Err(Error::new(
            Code::TooLarge,
            "the prompt is over 1 MiB",
            "Put the text in a file, and name the file.",
        ));
    }
    Ok(())
}
