//! Authenticates a request by its token.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use sidebench_error::Result;

use super::error::Refusal;
use crate::api::Call;
use crate::command_origin::{ORIGIN_HEADER, decode_origin};
use crate::daemon::Daemon;

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

impl FromRequestParts<Arc<Daemon>> for Call {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, daemon: &Arc<Daemon>) -> Result<Self, Refusal> {
        let daemon = daemon.clone();
        let secret = bearer(&parts.headers).map(str::to_owned);
        let origin = parts.headers.get(ORIGIN_HEADER).and_then(|value| decode_origin(value.as_bytes()));
        // Checking a token is so quick that handing it to another thread would take longer.
        tokio::task::block_in_place(move || {
            let mut token = daemon.authenticate(secret.as_deref())?;
            if let Some(origin) = origin {
                token = daemon.runs.token_for_command(token, &origin)?;
            }
            // Looking at the file on each call makes an edit to the settings count at once, and costs nothing when
            // idle.
            daemon.store.reload_settings();
            Ok(Call { daemon, token, subagent: None, max_bytes: None, waiter: Default::default() })
        })
    }
}
