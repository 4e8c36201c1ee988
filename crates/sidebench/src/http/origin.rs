//! Refuses requests that do not come from this machine's own origin.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sidebench_error::{Code, Error, Result};

use super::error::Refusal;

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
    let host = loopback_host(headers).map_err(forbidden)?;
    let is_own = |origin: &HeaderValue| {
        let authority = origin.to_str().ok().and_then(|origin| origin.strip_prefix("http://"));
        authority.is_some_and(|authority| authority.eq_ignore_ascii_case(host))
    };
    if headers.get_all(header::ORIGIN).iter().all(is_own) {
        Ok(())
    } else {
        Err(forbidden("the request's Origin is not the daemon's own"))
    }
}

fn forbidden(message: &str) -> Error {
    Error::new(
        Code::Forbidden,
        message,
        "Use the address that sidebench open prints, or a port forwarded to it.",
    )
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
