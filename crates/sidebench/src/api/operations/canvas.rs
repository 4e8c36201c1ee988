//! `canvas::…`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_canvas::{
    Actions, Closed, Described, Instance, InvokeRequest, Invoked, Listing, Logs, OpenRequest, Opened, Sent,
    ToolResult,
};
use sidebench_error::{Error, Result};
use sidebench_runs::LaunchRequest;
use sidebench_store::RunId;
use sidebench_store::Scope::{Host, Launch, Read, Steer};

use super::Nothing;
use crate::api::Effect::{Adds, Destroys, Reads};
use crate::api::context::{Across, Anywhere, InWorkspace};
use crate::api::{Endpoint, Operation};
use crate::daemon::prompt_run;

pub(crate) const LIST: Endpoint<Nothing, Listing> = Endpoint::new("canvas::list");
pub(crate) const DESCRIBE: Endpoint<OfExtension, Described> = Endpoint::new("canvas::describe");
pub(crate) const RELOAD: Endpoint<OfExtension, Described> = Endpoint::new("canvas::reload");
pub(crate) const OPEN: Endpoint<OpenRequest, Opened> = Endpoint::new("canvas::open");
pub(crate) const INVOKE: Endpoint<InvokeRequest, Invoked> = Endpoint::new("canvas::invoke");
pub(crate) const CLOSE: Endpoint<OfInstance, Closed> = Endpoint::new("canvas::close");
pub(crate) const LOGS: Endpoint<OfExtension, Logs> = Endpoint::new("canvas::logs");
pub(crate) const SEND: Endpoint<SendPrompt, Sent> = Endpoint::new("canvas::send");
pub(crate) const LINK: Endpoint<LinkInstance, Instance> = Endpoint::new("canvas::link");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(LIST, Read, list)
            .about(
                "Lists the canvas extensions and their open instances. A canvas is a small web app that the person sees and \
                 clicks in, and that an agent drives through its actions. It starts nothing.",
            )
            .tool(Reads),
        Operation::new(DESCRIBE, Host, describe)
            .about("Starts an extension, and gives its canvases with their actions, and its tools.")
            .tool(Adds),
        Operation::new(OPEN, Host, open)
            .about("Opens a new instance of a canvas, which the person sees as a tab, and gives its actions. To go on with one that is open, use its id.")
            .tool(Adds),
        Operation::new("canvas::actions", Read, actions)
            .about("Lists the actions of the open canvas instances, with the input that each takes.")
            .tool(Reads),
        Operation::new(INVOKE, Host, invoke)
            .about("Calls an action of an open canvas instance, and gives its result.")
            .tool(Destroys),
        Operation::new("canvas::call-tool", Host, call_tool)
            .about("Calls one of an extension's own tools, which `canvas::describe` and `canvas::open` list.")
            .tool(Destroys),
        Operation::new(CLOSE, Host, close).about("Closes a canvas instance, if it is open.").tool(Destroys),
        Operation::new(RELOAD, Host, reload)
            .about("Starts an extension again after its code has changed, and opens its instances again. If the new one fails to start, the old one stays.")
            .tool(Destroys),
        Operation::new(LOGS, Read, logs)
            .about("Gives what an extension has logged and printed, and why it ended.")
            .tool(Reads),
        Operation::new("canvas::touch", Host, touch)
            .about("Says that someone is looking at an instance. One that nothing touches for 30 minutes is closed."),
        Operation::new(SEND, Steer, send).about("Gives an agent the prompt of a `canvas_prompt` attention item."),
        Operation::new(LINK, Steer, link)
            .about("Has an instance's prompts go to a run without asking, for as long as the instance and this token last."),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OfExtension {
    pub(crate) extension_id: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OfInstance {
    pub(crate) instance_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListActions {
    /// Only this one's.
    pub(crate) instance_id: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SendPrompt {
    pub(crate) item_id: String,
    /// A launched run, which is resumed.
    pub(crate) run_id: Option<RunId>,
    /// In place of `run_id`: launches this agent, which needs the `launch` scope too.
    pub(crate) agent: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LinkInstance {
    pub(crate) instance_id: String,
    /// A launched run. Without it, the prompts wait for the person again.
    pub(crate) run_id: Option<RunId>,
}

fn list(InWorkspace { call, workspace }: InWorkspace, _: Nothing) -> Result<Listing> {
    call.daemon.canvases.list(&call.token, &workspace)
}

fn describe(InWorkspace { call, workspace }: InWorkspace, of: OfExtension) -> Result<Described> {
    call.daemon.canvases.describe(&workspace, &of.extension_id, &|| call.is_cancelled())
}

fn open(InWorkspace { call, workspace }: InWorkspace, request: OpenRequest) -> Result<Opened> {
    call.daemon.canvases.open(&call.token, &workspace, request, &|| call.is_cancelled())
}

fn actions(Across { call, only }: Across, ListActions { instance_id }: ListActions) -> Result<Actions> {
    call.daemon.canvases.actions(&call.token, only.as_deref(), instance_id.as_deref())
}

fn invoke(Anywhere(call): Anywhere, request: InvokeRequest) -> Result<Invoked> {
    call.daemon.canvases.invoke(&call.token, request, &|| call.is_cancelled())
}

fn call_tool(
    InWorkspace { call, workspace }: InWorkspace,
    request: sidebench_canvas::ToolRequest,
) -> Result<ToolResult> {
    call.daemon.canvases.call_tool(&workspace, request, &|| call.is_cancelled())
}

fn close(Anywhere(call): Anywhere, of: OfInstance) -> Result<Closed> {
    Ok(call.daemon.canvases.close(&call.token, &of.instance_id))
}

fn reload(InWorkspace { call, workspace }: InWorkspace, of: OfExtension) -> Result<Described> {
    call.daemon.canvases.reload(&workspace, &of.extension_id)
}

fn logs(InWorkspace { call, workspace }: InWorkspace, of: OfExtension) -> Result<Logs> {
    call.daemon.canvases.logs(&workspace, &of.extension_id)
}

fn touch(Anywhere(call): Anywhere, of: OfInstance) -> Result<Instance> {
    call.daemon.canvases.touch(&call.token, &of.instance_id)
}

fn send(Anywhere(call): Anywhere, SendPrompt { item_id, run_id, agent }: SendPrompt) -> Result<Sent> {
    let canvases = &call.daemon.canvases;
    let runs = &call.daemon.runs;
    let token = &call.token;
    match (run_id, agent) {
        (Some(run_id), None) => {
            let run = runs.find(token, &run_id)?;
            canvases.send(token, &item_id, Some(&run), |_, prompt| prompt_run(runs, token, &run_id, prompt))
        }
        (None, Some(agent)) => {
            call.require(Launch, "launching an agent")?;
            canvases.send(token, &item_id, None, |workspace, prompt| {
                let request =
                    LaunchRequest { agent: Some(agent.clone()), prompt: Some(prompt), ..Default::default() };
                let run = runs
                    .find(token, &runs.launch(&*call.workspace(Some(workspace.root()))?, request, None)?)?;
                Ok(Sent { run_id: run.id, invocation_id: run.invocation_id })
            })
        }
        _ => Err(Error::invalid("it is not clear who is to get the prompt", "Give either run_id or agent.")
            .for_people("Choose a run, or an agent for a new one.")),
    }
}

fn link(Anywhere(call): Anywhere, LinkInstance { instance_id, run_id }: LinkInstance) -> Result<Instance> {
    let run = run_id.map(|id| call.daemon.runs.find(&call.token, &id)).transpose()?;
    call.daemon.canvases.link(&call.token, &instance_id, run.as_ref())
}
