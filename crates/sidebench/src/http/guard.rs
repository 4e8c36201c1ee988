//! Authenticates a request by its token.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use sidebench_error::Result;

use super::error::Refusal;
use crate::api::Call;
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
        // Checking a token is so quick that handing it to another thread would take longer.
        tokio::task::block_in_place(move || {
            let token = daemon.authenticate(secret.as_deref())?;
            // Looking at the file on each call makes an edit to the settings count at once, and costs nothing when
            // idle.
            daemon.store.reload_settings();
            Ok(Call { daemon, token, max_bytes: None, waiter: Default::default() })
        })
    }
}
