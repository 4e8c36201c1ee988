//! The routes: operations, the event stream, MCP, logging in and the page.

mod body;
mod editor_gate;
mod editor_proxy;
mod error;
mod events;
mod guard;
mod intake;
mod origin;
mod page;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router, middleware};
pub(crate) use editor_gate::Gates;
pub(crate) use intake::router as intake_router;
use serde::Deserialize;
use serde_json::{Value, json};
use sidebench_error::{Code, Error};
use sidebench_store::{OWNER, Token};

use self::error::Refusal;
use crate::api::{Call, OPERATIONS, Operation};
use crate::blocking::blocking;
use crate::daemon::Daemon;

/// Anyone may try to log in, so that body gets little room.
const MAX_LOGIN_BYTES: usize = 1024;

pub(crate) fn router(daemon: Arc<Daemon>) -> Router {
    let mut router = Router::new();
    for operation in OPERATIONS.iter() {
        router = router
            .route(&operation.route(), post(move |call: Call, body: Body| invoke(operation, call, body)));
    }
    router
        .route("/api/v1/openapi.json", get(async |_: Call| Json(crate::api::openapi())))
        .route("/api/v1/events", get(events::stream))
        .route("/api/{*rest}", any(no_such_operation))
        .route("/mcp", any(mcp))
        .route(
            "/health",
            get(async || Json(json!({ "ok": true, "version": crate::VERSION, "pid": std::process::id() }))),
        )
        .route("/login", post(login))
        .fallback(page::file)
        .method_not_allowed_fallback(wrong_method)
        .layer(middleware::from_fn(origin::only_own_origin))
        .with_state(daemon)
}

async fn invoke(operation: &'static Operation, call: Call, body: Body) -> Result<Response, Refusal> {
    let bytes = body::read(body, call.daemon.store.settings().max_request_bytes).await?;
    let waiter = Arc::new(());
    let call = Call { waiter: Arc::downgrade(&waiter), ..call };
    // The JSON can be as large as a file, so it too is handled off the async threads.
    let hint = hint_for_a_command_in_a_run(&call.token);
    let answer = blocking(move || {
        operation.admit(&call)?;
        Ok((
            [(axum::http::header::CONTENT_TYPE, "application/json")],
            operation.call(call, body::parse(&bytes)?)?,
        )
            .into_response())
    });
    Ok(answer.await.map_err(|error| match hint {
        Some(hint) if error.code == Code::Forbidden => error.with_hint(hint),
        _ => error,
    })?)
}

/// The caller sent the owner's token, and so has to be told why that was not enough.
fn hint_for_a_command_in_a_run(token: &Token) -> Option<String> {
    (token.id == OWNER && token.run_id.is_some()).then(|| {
        format!("This command runs inside {}, so it has a run's rights. Ask the person to run it in a terminal of their own.", token.name)
    })
}

async fn mcp(call: Call, request: Request) -> Result<Response, Refusal> {
    let (parts, body) = request.into_parts();
    let bytes = body::read(body, call.daemon.store.settings().max_request_bytes).await?;
    Ok(crate::mcp::serve_http(call, Request::from_parts(parts, bytes.into())).await)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Login {
    code: String,
}

async fn login(
    State(daemon): State<Arc<Daemon>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Value>, Refusal> {
    let bytes = axum::body::to_bytes(body, MAX_LOGIN_BYTES).await.unwrap_or_default();
    let Login { code } = body::parse(&bytes)?;
    let token =
        blocking(move || daemon.login_codes.redeem(&daemon.store, &code, guard::bearer(&headers))).await?;
    Ok(Json(json!({ "token": token })))
}

async fn no_such_operation(_: Call, uri: Uri) -> Refusal {
    Error::new(
        Code::NotFound,
        format!("there is no operation at {}", uri.path()),
        "/api/v1/openapi.json lists them.",
    )
    .for_people("The daemon may be of another version. Run `sidebench stop`, and try again.")
    .into()
}

async fn wrong_method(_: Call, method: Method, uri: Uri) -> Refusal {
    let message = format!("{} does not take {method}", uri.path());
    Error::new(Code::MethodNotAllowed, message, "Operations take POST, with a JSON object.").into()
}
