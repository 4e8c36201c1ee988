//! `sidebench mcp`: MCP on stdio. It attaches as a run named after the client, and passes calls to the daemon.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult, PaginatedRequestParams,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sidebench_error::{Code, Error, Result};
use sidebench_runs::{ATTACHED_SCOPES, Attached};
use sidebench_store::{Time, Token, TokenKind, ToolSet};
use tokio::signal::unix::{SignalKind, signal};

use super::http::ALL_TOOLS;
use super::tools::{self, Listing};
use crate::api::operations::runs::{self, Attach, Detach};
use crate::blocking::blocking;
use crate::cli::{Client, agent_pid};
use crate::daemon::Home;

const MAX_NAME_BYTES: usize = 100;

#[derive(Clone)]
struct Bridge {
    home: Home,
    set: ToolSet,
    /// The agent is behind `sidebench acp`, where its runs come from its prompts.
    is_proxied: bool,
    /// The attached run. Attaching is tried at each call until it works, so that `sidebench open` helps without
    /// restarting the agent.
    run: Arc<Mutex<Option<Attached>>>,
}

/// A JSON-RPC answer from the daemon's `/mcp`.
#[derive(Deserialize)]
#[serde(untagged)]
enum RpcAnswer<T> {
    Result { result: T },
    Error { error: ErrorData },
}

pub(crate) fn serve_stdio(home: Home, lists_all: bool) -> anyhow::Result<()> {
    let set = if lists_all { ToolSet::All } else { ToolSet::Few };
    let bridge = Bridge { home, set, is_proxied: is_behind_proxy(), run: Arc::default() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let [terminate, interrupt, hangup] =
            [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal);
        let mut terminate = terminate?;
        let mut interrupt = interrupt?;
        let mut hangup = hangup?;
        let serving =
            async { anyhow::Ok(bridge.clone().serve(rmcp::transport::stdio()).await?.waiting().await?) };
        tokio::select! {
            ended = serving => ended.map(drop),
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
            _ = hangup.recv() => Ok(()),
        }
    });
    // A read of stdin cannot be cancelled, so it is not waited for.
    runtime.shutdown_timeout(Duration::ZERO);
    if let (Some(run), Some(owner)) =
        (bridge.run.lock().take().filter(|run| !run.joined), Client::running(&bridge.home))
    {
        owner.without_origin().call(runs::DETACH, &Detach { run_id: run.run_id, exit_code: None })?;
    }
    served
}

/// An agent that the daemon launched is not, wherever the daemon was started.
fn is_behind_proxy() -> bool {
    let lineage = sidebench_process::lineage(std::process::id().cast_signed());
    let own_name = lineage.first().map(|own| &own.name);
    let of_sidebench = lineage.iter().filter(|process| Some(&process.name) == own_name);
    let mut commands = of_sidebench.filter_map(|process| process.words.get(1).map(String::as_str));
    commands.find(|command| matches!(*command, "acp" | "serve")) == Some("acp")
}

/// What a run's token will be like, for listing the tools before there is one.
fn future_token() -> Token {
    Token {
        id: String::new(),
        name: String::new(),
        kind: TokenKind::Agent,
        scopes: ATTACHED_SCOPES.into(),
        root: None,
        run_id: None,
        created_at: Time::default(),
        confinement: None,
        active_workspace: None,
    }
}

impl Bridge {
    /// Speaks as this agent: with the token of the run that it is in, or of one that it attaches.
    fn post(&self, name: &str, route: &str, request: &Value) -> Result<Vec<u8>> {
        let client = Client::connect(&self.home)?.without_origin();
        if client.is_in_run() {
            match client.post(route, request) {
                // opencode serves all its conversations with the newest one's server, whose run may be at rest.
                Err(error) if error.code == Code::Unauthenticated && self.is_proxied => {}
                answer => return answer,
            }
        }
        if self.is_proxied && request["method"] == "tools/list" {
            return Err(Error::new(Code::Unavailable, "the conversation is no run yet", "Send a prompt."));
        }
        match self.attached(name)?.post(route, request) {
            // A run's tokens end with each invocation. An agent without hooks goes on as a new run.
            Err(error) if error.code == Code::Unauthenticated && self.run.lock().take().is_some() => {
                self.attached(name)?.post(route, request)
            }
            answer => answer,
        }
    }

    fn attached(&self, name: &str) -> Result<Client> {
        let mut run = self.run.lock();
        let client = Client::connect(&self.home)?.without_origin().without_token();
        let attached = match run.take() {
            Some(attached) => attached,
            None => {
                let request = Attach { name: name.into(), agent_pid: agent_pid(), ..Attach::default() };
                client.call_in(Some(&client.current_workspace()?), runs::ATTACH, &request)?
            }
        };
        Ok(client.with_token(&run.insert(attached).token))
    }

    async fn forward<T>(
        &self,
        context: &RequestContext<RoleServer>,
        method: &'static str,
        params: Value,
    ) -> Result<T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let name = context.client_info().map(|client| client.name).filter(|name| !name.trim().is_empty());
        let name = name
            .map_or("MCP client".into(), |name| name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned());
        let bridge = self.clone();
        blocking(move || {
            let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
            let route = if bridge.set == ToolSet::All { format!("/mcp?{ALL_TOOLS}") } else { "/mcp".into() };
            let answer = bridge.post(&name, &route, &request)?;
            match serde_json::from_slice(&answer).map_err(Error::internal)? {
                RpcAnswer::Result { result } => Ok(result),
                RpcAnswer::Error { error } => Err(Error::internal(error.message)),
            }
        })
        .await
    }
}

impl ServerHandler for Bridge {
    fn get_info(&self) -> ServerConfig {
        tools::server_info()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // Outside a workspace the tools are listed all the same: calling one is how the agent learns what to do.
        let listed = self.forward::<ListToolsResult>(&context, "tools/list", json!({})).await;
        Ok(ListToolsResult::with_all_items(listed.map_or_else(
            |_| {
                Listing { token: &future_token(), set: self.set, has_canvases: false, prompts: String::new() }
                    .tools()
            },
            |listed| listed.tools,
        )))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // An unknown tool may be an extension's, which only the daemon knows of.
        if let Err(unknown) = tools::named(&request.name) {
            let listed = self.list_tools(None, context.clone()).await?;
            listed.tools.iter().find(|tool| tool.name == request.name).ok_or(unknown)?;
        }
        let params = json!({ "name": request.name, "arguments": request.arguments.unwrap_or_default() });
        let result = self.forward::<CallToolResult>(&context, "tools/call", params).await;
        let mut result = result.unwrap_or_else(|error| tools::failure(&error));
        // The daemon answered in the older revision, which has no such field.
        result.result_type = Some(rmcp::model::ResultType::COMPLETE);
        Ok(result.into())
    }
}
