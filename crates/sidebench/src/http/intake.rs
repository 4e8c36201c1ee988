//! The companion's own listener. Its routes, answers and errors are those that existing clients know.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;
use sidebench_companion::{MAX_BODY_BYTES, Outcome, Refusal};
use sidebench_error::Code;

use super::{body, origin};
use crate::blocking::blocking;
use crate::daemon::Daemon;

pub(crate) fn router(daemon: Arc<Daemon>, port: u16) -> Router {
    Router::new()
        .route("/companion/observation", post(observe))
        .route("/companion/health", get(async move || Json(json!({ "ok": true, "port": port }))))
        .fallback(async || {
            error(StatusCode::NOT_FOUND, "the routes are /companion/observation and /companion/health")
        })
        .method_not_allowed_fallback(async || {
            error(StatusCode::METHOD_NOT_ALLOWED, "an observation takes POST, and health GET")
        })
        .layer(middleware::from_fn_with_state(daemon.clone(), only_paired))
        .with_state(daemon)
}

/// Any Origin may call, since a browser's extension has its own. No page can: the header needs CORS, and there is none.
async fn only_paired(
    State(daemon): State<Arc<Daemon>>,
    headers: HeaderMap,
    request: Request,
    next: Next,
) -> Response {
    if let Err(why) = origin::loopback_host(&headers) {
        return error(StatusCode::FORBIDDEN, why);
    }
    let secret = secret(&headers);
    match off_thread(move || daemon.companion.authenticate(secret.as_deref())).await {
        Ok(_) => next.run(request).await,
        Err(refusal) => refuse(refusal),
    }
}

/// The token is checked again here, since it may have been revoked while the body was on its way.
async fn observe(State(daemon): State<Arc<Daemon>>, headers: HeaderMap, body: Body) -> Response {
    let bytes = match body::read(body, MAX_BODY_BYTES).await {
        Ok(bytes) => bytes,
        Err(why) if why.code == Code::TooLarge => {
            return error(StatusCode::PAYLOAD_TOO_LARGE, &format!("the body is over {MAX_BODY_BYTES} bytes"));
        }
        Err(why) => return error(StatusCode::BAD_REQUEST, &why.message),
    };
    let at = daemon.clone();
    let (status, answer) =
        match off_thread(move || at.companion.observe(secret(&headers).as_deref(), &bytes)).await {
            Ok(Outcome::Stored) => (StatusCode::CREATED, json!({ "stored": true })),
            Ok(Outcome::Dropped(_)) => (StatusCode::ACCEPTED, json!({ "stored": false })),
            Ok(Outcome::NotCapturing(reason)) => {
                return (StatusCode::ACCEPTED, Json(json!({ "stored": false, "reason": reason })))
                    .into_response();
            }
            Err(refusal) => return refuse(refusal),
        };
    daemon.observed.notify_one();
    (status, Json(answer)).into_response()
}

fn secret(headers: &HeaderMap) -> Option<String> {
    Some(headers.get("x-companion-token")?.to_str().ok()?.into())
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    blocking(|| Ok(work())).await.map_err(Refusal::Failed)?
}

fn refuse(refusal: Refusal) -> Response {
    match refusal {
        Refusal::Unauthenticated(why) => error(StatusCode::UNAUTHORIZED, why),
        Refusal::Malformed(why) => error(StatusCode::BAD_REQUEST, &why),
        Refusal::Incognito => error(StatusCode::FORBIDDEN, "an incognito window is never recorded"),
        Refusal::Failed(why) => error(StatusCode::INTERNAL_SERVER_ERROR, &why.message),
        Refusal::TooFast { per_minute, retry_after_s } => {
            let why = format!("a token may send {per_minute} observations a minute");
            let wait = [(header::RETRY_AFTER, HeaderValue::from(retry_after_s))];
            (wait, error(StatusCode::TOO_MANY_REQUESTS, &why)).into_response()
        }
    }
}

fn error(status: StatusCode, text: &str) -> Response {
    (status, Json(json!({ "error": text }))).into_response()
}
