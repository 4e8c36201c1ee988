//! MCP over Streamable HTTP. It keeps no sessions: the token says all that there is to know of a client.

use std::sync::Arc;

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult, PaginatedRequestParams,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use sidebench_store::{Db, RunId, ToolSet};

use super::bound::{bound, room_for, text_budget};
use super::tools::Listing;
use super::{extension_tools, run_names, tools};
use crate::api::{Call, Operation};
use crate::blocking::blocking;

/// In the query of the URL, it lists every tool.
pub(super) const ALL_TOOLS: &str = "tools=all";

#[derive(Clone)]
struct Tools {
    call: Call,
    wants_all: bool,
}

impl Tools {
    fn listing(&self) -> Listing<'_> {
        let Call { daemon, token, .. } = &self.call;
        let canvases =
            self.call.workspace(None).and_then(|workspace| daemon.canvases.list(token, &workspace));
        Listing {
            token,
            set: if self.wants_all { ToolSet::All } else { daemon.store.settings().mcp_tools },
            prompts: token
                .run_id
                .as_ref()
                .and_then(|id| daemon.store.read(|db| prompts_of(db, id)).ok())
                .unwrap_or_default(),
            has_canvases: canvases.is_ok_and(|listed| !listed.extensions.is_empty()),
        }
    }

    fn call(
        &self,
        operation: &Operation,
        name: &str,
        arguments: &Value,
        mut request: Value,
    ) -> sidebench_error::Result<Value> {
        let call = self.call.clone();
        let room = room_for(&request);
        let (token, subagent) = call.daemon.runs.caller_of_tool(call.token, name, arguments)?;
        let call = Call { token, subagent, max_bytes: Some(text_budget(room)), ..call };
        let chosen = run_names::resolve(&call, operation, &mut request)?;
        let mut result: Value = serde_json::from_slice(&operation.call(call.clone(), request)?)
            .map_err(sidebench_error::Error::internal)?;
        if let Some(run_id) = chosen {
            result["run_id"] = run_id.as_str().into();
        }
        // An agent on another machine has the files under another root.
        if let Some(root) = result.get_mut("root").filter(|_| call.token.run_id.is_some())
            && let Some(far) = call.workspace(None)?.recorder().mirror().far_root()
        {
            *root = far.to_string_lossy().into();
        }
        bound(&mut result, room);
        Ok(result)
    }
}

fn prompts_of(db: &Db, run_id: &RunId) -> sidebench_error::Result<String> {
    let typed = Vec::from_iter(db.invocations(run_id)?.into_iter().map(|invocation| invocation.prompt));
    Ok(json!([typed, db.stored_run(run_id)?.plan]).to_string())
}

/// The request's origin and size have been checked, as for every other route.
pub(crate) async fn serve_http(call: Call, request: Request) -> Response {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(usize::MAX)
        .disable_allowed_hosts();
    let waiter = Arc::new(());
    let call = Call { waiter: Arc::downgrade(&waiter), ..call };
    let tools = Tools {
        call,
        wants_all: request.uri().query().is_some_and(|query| query.split('&').any(|pair| pair == ALL_TOOLS)),
    };
    let service = StreamableHttpService::new(
        move || Ok(tools.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    service.handle(request).await.into_response()
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        tools::server_info()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let this = self.clone();
        let listed =
            blocking(move || Ok([this.listing().tools(), extension_tools::list(&this.call)].concat()));
        Ok(ListToolsResult::with_all_items(listed.await.unwrap_or_default()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let this = self.clone();
        let name = request.name;
        let arguments = request.arguments.unwrap_or_default();
        let (operation, request): (_, Value) = match tools::named(&name) {
            Ok(operation) => (operation, arguments.clone().into()),
            Err(unknown) => {
                let (call, name, arguments) = (this.call.clone(), name.clone(), arguments.clone());
                let found = blocking(move || Ok(extension_tools::request(&call, &name, arguments))).await;
                (tools::named(extension_tools::CALLER)?, found.ok().flatten().ok_or(unknown)?)
            }
        };
        let result = blocking(move || {
            let answer = this.call(operation, &name, &arguments.into(), request);
            Ok(answer.map_or_else(|error| this.listing().failure(error), CallToolResult::structured))
        });
        Ok(result.await.unwrap_or_else(|error| tools::failure(&error)).into())
    }
}
