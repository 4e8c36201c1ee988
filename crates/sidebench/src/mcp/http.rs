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
use serde_json::Value;

use super::bound::{bound, room_for, text_budget};
use super::{extension_tools, tools};
use crate::api::Call;
use crate::blocking::blocking;

struct Tools(Call);

/// The request's origin and size have been checked, as for every other route.
pub(crate) async fn serve_http(call: Call, request: Request) -> Response {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(usize::MAX)
        .disable_allowed_hosts();
    let waiter = Arc::new(());
    let call = Call { waiter: Arc::downgrade(&waiter), ..call };
    let service = StreamableHttpService::new(
        move || Ok(Tools(call.clone())),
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
        let call = self.0.clone();
        let mut all = tools::list(&self.0.token.scopes);
        all.extend(blocking(move || Ok(extension_tools::list(&call))).await.unwrap_or_default());
        Ok(ListToolsResult::with_all_items(all))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = self.0.clone();
        let name = request.name;
        let arguments = request.arguments.unwrap_or_default();
        let (operation, request): (_, Value) = match tools::named(&name) {
            Ok(operation) => (operation, arguments.clone().into()),
            Err(unknown) => {
                let (call, name, arguments) = (call.clone(), name.clone(), arguments.clone());
                let found = blocking(move || Ok(extension_tools::request(&call, &name, arguments))).await;
                (tools::named(extension_tools::CALLER)?, found.ok().flatten().ok_or(unknown)?)
            }
        };
        let arguments = Value::from(arguments);
        let room = room_for(&request);
        let result = blocking(move || {
            let (token, subagent) = call.daemon.runs.caller_of_tool(call.token, &name, &arguments)?;
            let call = Call { token, subagent, max_bytes: Some(text_budget(room)), ..call };
            let mut result: Value = serde_json::from_slice(&operation.call(call.clone(), request)?)
                .map_err(sidebench_error::Error::internal)?;
            // An agent on another machine has the files under another root.
            if let Some(root) = result.get_mut("root").filter(|_| call.token.run_id.is_some())
                && let Some(far) = call.workspace(None)?.recorder().mirror().far_root()
            {
                *root = far.to_string_lossy().into();
            }
            bound(&mut result, room);
            Ok(CallToolResult::structured(result))
        });
        Ok(result.await.unwrap_or_else(|error| tools::failure(&error)).into())
    }
}
