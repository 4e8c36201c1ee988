//! Passes a request that has been let in on to an embedded editor, and joins a WebSocket to it.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderName, StatusCode, header};
use axum::response::Response;
use hyper_util::rt::TokioIo;
use sidebench_error::{Code, Error, Result};
use sidebench_executors::ide::Embedded;

use crate::blocking::blocking;

/// Whether a header is kept from the editor. That may be on another machine, and the cookies are those of every server
/// on this one. code-server would take a forwarded host for its own.
fn is_withheld(name: &HeaderName) -> bool {
    [header::COOKIE, header::AUTHORIZATION, header::PROXY_AUTHORIZATION, header::FORWARDED].contains(name)
        || name.as_str().starts_with("x-forwarded-")
}

pub(super) async fn forward(editor: Arc<Embedded>, mut request: Request) -> Result<Response> {
    let withheld: Vec<HeaderName> =
        request.headers().keys().filter(|name| is_withheld(name)).cloned().collect();
    for name in &withheld {
        request.headers_mut().remove(name);
    }
    let browser = hyper::upgrade::on(&mut request);

    let stream = blocking(move || editor.connect()).await?;
    let stream = stream
        .set_nonblocking(true)
        .and_then(|()| tokio::net::UnixStream::from_std(stream))
        .map_err(no_answer)?;
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(no_answer)?;
    tokio::spawn(connection.with_upgrades());
    let mut response = sender.send_request(request).await.map_err(no_answer)?;
    response.headers_mut().remove(header::SET_COOKIE);
    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        let editor = hyper::upgrade::on(&mut response);
        tokio::spawn(async move {
            if let Ok((browser, editor)) = tokio::try_join!(browser, editor) {
                // Either side may hang up at any time.
                let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(browser), &mut TokioIo::new(editor))
                    .await;
            }
        });
    }
    Ok(response.map(Body::new))
}

fn no_answer(error: impl std::fmt::Display) -> Error {
    Error::new(
        Code::Unavailable,
        format!("the embedded editor did not answer: {error}"),
        "Reload, or open it again.",
    )
}
