//! Request bodies: their size limit, and their JSON.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use sidebench_error::{Code, Error, Result};

/// Many clients read the answer only after sending everything, so the rest of a refused body is let in for a while.
const DISCARD_FOR: Duration = Duration::from_secs(10);

pub(super) async fn read(mut body: Body, max_bytes: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len().saturating_add(body.size_hint().lower() as usize) <= max_bytes {
        let Some(frame) = body.frame().await else { return Ok(bytes) };
        let frame = frame
            .map_err(|error| Error::invalid(format!("the request was cut off: {error}"), "Send it again."))?;
        bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
    }
    tokio::spawn(tokio::time::timeout(
        DISCARD_FOR,
        async move { while let Some(Ok(_)) = body.frame().await {} },
    ));
    let message = format!("the request is over max_request_bytes ({max_bytes} bytes)");
    Err(Error::new(Code::TooLarge, message, "Send less, or raise max_request_bytes in config.toml."))
}

/// No body at all counts as `{}`. A byte order mark is passed over, as RFC 8259 allows.
pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let json =
        if bytes.is_empty() { b"{}" } else { bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes) };
    serde_json::from_slice(json).map_err(|error| {
        Error::invalid(format!("the request is not valid JSON: {error}"), "Send one JSON object, in UTF-8.")
            .only_for_programs()
    })
}
