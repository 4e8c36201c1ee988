//! Who gets in: only this machine's own origin, and only with a token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sidebench_error::{Code, Error, Result};

use super::error::Refusal;
use crate::api::Call;
use crate::daemon::Daemon;

/// Refuses other sites' pages, whether they call by address or through a name rebound to loopback.
pub(super) async fn only_own_origin(request: Request, next: Next) -> Response {
    let mut response = match check_origin(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(error) => Refusal::from(error).into_response(),
    };
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

pub(super) fn check_origin(headers: &HeaderMap) -> Result<()> {
    let refuse = |message| {
        Error::new(
            Code::Forbidden,
            message,
            "Use the address that sidebench open prints, or a port forwarded to it.",
        )
    };
    let host = loopback_host(headers).map_err(refuse)?;
    let is_own = |origin: &HeaderValue| {
        let authority = origin.to_str().ok().and_then(|origin| origin.strip_prefix("http://"));
        authority.is_some_and(|authority| authority.eq_ignore_ascii_case(host))
    };
    match headers.get_all(header::ORIGIN).iter().all(is_own) {
        true => Ok(()),
        false => Err(refuse("the request's Origin is not the daemon's own")),
    }
}

pub(super) fn loopback_host(headers: &HeaderMap) -> Result<&str, &'static str> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    host.filter(|host| is_loopback(host)).ok_or("the request's Host is not a loopback address")
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    !host.contains('@')
        && (name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

impl FromRequestParts<Arc<Daemon>> for Call {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, daemon: &Arc<Daemon>) -> Result<Self, Refusal> {
        let (daemon, secret) = (daemon.clone(), bearer(&parts.headers).map(str::to_owned));
        // It is so short that handing it to another thread would take longer.
        tokio::task::block_in_place(move || {
            let token = daemon.authenticate(secret.as_deref())?;
            // Looking at each call makes an edit to the settings count at once, and costs nothing when idle.
            daemon.store.reload_settings();
            Ok(Call { daemon, token, max_bytes: None, waiter: Default::default() })
        })
    }
}
