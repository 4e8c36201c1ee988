//! The web page's files, under a strict content security policy.

use axum::http::{Uri, header};
use axum::response::{IntoResponse, Response};
use sidebench_error::{Code, Error};
use sidebench_store::random_hex;

use super::error::Refusal;
use crate::assets::{missing, page_file};

/// Stands in `index.html` for the nonce that lets the editor add its style sheets.
const NONCE_PLACEHOLDER: &str = "__CSP_NONCE__";

pub(super) async fn file(uri: Uri) -> Result<Response, Refusal> {
    let path = uri.path().strip_prefix('/').filter(|path| !path.is_empty()).unwrap_or("index.html");
    let mut bytes = page_file(path).ok_or_else(|| match page_file("index.html") {
        Some(_) => Error::new(Code::NotFound, format!("there is nothing at /{path}"), "The page is at /."),
        None => missing("web page"),
    })?;
    let nonce = random_hex::<16>()?;
    if path == "index.html" {
        bytes = String::from_utf8_lossy(&bytes).replace(NONCE_PLACEHOLDER, &nonce).into_bytes().into();
    }
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' data:; \
         font-src 'self'; connect-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; \
         frame-src http://127.0.0.1:* http://localhost:* https://127.0.0.1:* https://localhost:*; \
         frame-ancestors 'none'"
    );
    // An asset's name has a hash of its content in it.
    let caching = if path.starts_with("assets/") { "max-age=31536000, immutable" } else { "no-store" };
    let headers = [
        (header::CONTENT_TYPE, mime_guess::from_path(path).first_raw().unwrap_or("application/octet-stream")),
        (header::CONTENT_SECURITY_POLICY, &policy),
        (header::CACHE_CONTROL, caching),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    Ok((headers, bytes).into_response())
}
