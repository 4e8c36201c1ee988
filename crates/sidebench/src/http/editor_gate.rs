//! Gives each embedded editor an origin of its own, and checks who may enter it. code-server itself lets anyone in.

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use parking_lot::Mutex;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_executors::ide::{Embedded, FilePosition};
use sidebench_store::{Store, Time, Version, random_hex};

use super::editor_proxy::forward;
use super::error::Refusal;
use super::origin::check_origin;

const KEY_PARAMETER: &str = "sidebench-key=";
/// Long enough to set up a port forward first.
const KEY_LIFETIME: Duration = Duration::from_mins(10);

pub(crate) struct Gates {
    store: Arc<Store>,
    page_port: u16,
    /// By the editor's id.
    open: Mutex<HashMap<String, Arc<Gate>>>,
}

struct Gate {
    editor: Arc<Embedded>,
    store: Arc<Store>,
    port: u16,
    /// `name=secret`. A browser sends a cookie to every port of a host, so the name has the port in it.
    cookie: String,
    /// One-time keys. Each can be traded for the cookie until it expires, and opens the editor at its position.
    keys: Mutex<HashMap<String, (Time, FilePosition)>>,
    framing: HeaderValue,
}

impl Gates {
    pub(crate) fn new(store: Arc<Store>, page_port: u16) -> Self {
        Self { store, page_port, open: Mutex::default() }
    }

    pub(crate) fn has_port(&self, port: u16) -> bool {
        self.open.lock().values().any(|gate| gate.port == port && !gate.editor.has_ended())
    }

    /// An address that lets one browser in. It must be called on a thread of the runtime.
    pub(crate) fn link_to(&self, editor: &Arc<Embedded>, position: FilePosition) -> Result<String> {
        let mut open = self.open.lock();
        open.retain(|_, gate| !gate.editor.has_ended());
        let gate = open.get(&editor.id).cloned().map_or_else(|| self.start(editor), Ok)?;
        open.insert(editor.id.clone(), gate.clone());
        let key = random_hex::<16>()?;
        let now = self.store.now();
        let mut keys = gate.keys.lock();
        keys.retain(|_, (expiry, _)| *expiry > now);
        keys.insert(key.clone(), (now.plus(KEY_LIFETIME), position));
        Ok(format!("http://{}:{}/?{KEY_PARAMETER}{key}", Ipv4Addr::LOCALHOST, gate.port))
    }

    /// A new port each time, so that no editor inherits the service workers and storage of another machine's.
    fn start(&self, editor: &Arc<Embedded>) -> Result<Arc<Gate>> {
        let (port, listener) = listen().about("a port for the embedded editor")?;
        let page = self.page_port;
        let framing = format!("frame-ancestors 'self' http://127.0.0.1:{page} http://localhost:{page}");
        let gate = Arc::new(Gate {
            editor: editor.clone(),
            store: self.store.clone(),
            port,
            cookie: format!("sidebench-editor-{port}={}", random_hex::<32>()?),
            keys: Mutex::default(),
            framing: framing.try_into().map_err(Error::internal)?,
        });
        let editor = editor.clone();
        let (ended, end) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || {
            editor.await_end();
            ended.send(())
        });
        let router = Router::new().fallback(admit).with_state(gate.clone());
        let server = axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router);
        tokio::spawn(server.with_graceful_shutdown(async { end.await.unwrap_or_default() }).into_future());
        Ok(gate)
    }
}

fn listen() -> std::io::Result<(u16, tokio::net::TcpListener)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    Ok((listener.local_addr()?.port(), tokio::net::TcpListener::from_std(listener)?))
}

async fn admit(State(gate): State<Arc<Gate>>, request: Request) -> Result<Response, Refusal> {
    check_caller(request.headers())?;
    let query = request.uri().query().filter(|_| request.uri().path() == "/");
    let key = query.and_then(|query| query.strip_prefix(KEY_PARAMETER));
    let grant = key.and_then(|key| gate.keys.lock().remove(key));
    let position = grant.filter(|(expiry, _)| *expiry > gate.store.now()).map(|(_, position)| position);
    if position.is_none() && !gate.has_cookie(request.headers()) {
        let message = "this editor needs a link that has not been used, and has not expired";
        return Err(Error::new(
            Code::Unauthenticated,
            message,
            "Open it from Sidebench's page, or with sidebench ide open.",
        )
        .into());
    }
    if key.is_some() {
        let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
        let query = gate.editor.query(host.unwrap_or_default(), &position.unwrap_or_default());
        // A redirect that began on another site, or in the command line's file, would not bring the cookie along.
        let is_from_elsewhere =
            request.headers().get("sec-fetch-site").is_some_and(|site| site == "cross-site");
        let (status, onward) = if is_from_elsewhere {
            (StatusCode::OK, (header::REFRESH, format!("0; url=/?{query}")))
        } else {
            (StatusCode::SEE_OTHER, (header::LOCATION, format!("/?{query}")))
        };
        let headers = [
            (header::SET_COOKIE, format!("{}; Path=/; HttpOnly; SameSite=Strict", gate.cookie)),
            (header::CONTENT_TYPE, "text/html".into()),
            (header::CACHE_CONTROL, "no-store".into()),
            onward,
        ];
        return Ok((status, headers).into_response());
    }
    let mut response = forward(gate.editor.clone(), request).await?;
    response.headers_mut().append(header::CONTENT_SECURITY_POLICY, gate.framing.clone());
    Ok(response)
}

/// Refuses other origins' pages. Other ports of this host are the same site, so their requests come with the cookie.
fn check_caller(headers: &HeaderMap) -> Result<()> {
    check_origin(headers).map_err(|error| forbidden(error.message.replace("daemon's", "editor's")))?;
    let is = |name: &str, values: &[&str]| {
        headers.get(name).is_some_and(|value| values.iter().any(|it| value == it))
    };
    if headers.contains_key(header::UPGRADE) && !headers.contains_key(header::ORIGIN) {
        return Err(forbidden("a WebSocket must say what its Origin is".into()));
    }
    // A script or an image is asked for without an Origin.
    if is("sec-fetch-site", &["same-site", "cross-site"]) && !is("sec-fetch-mode", &["navigate"]) {
        return Err(forbidden("the request comes from another origin's page".into()));
    }
    Ok(())
}

fn forbidden(message: String) -> Error {
    Error::new(Code::Forbidden, message, "Use the address that ide::open gives, or a port forwarded to it.")
        .for_people("Open the editor again from Sidebench, or forward a port to its address.")
}

impl Gate {
    /// Hashes are compared, so that the time taken says nothing of the secret.
    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let mut cookies = headers
            .get_all(header::COOKIE)
            .iter()
            .flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        cookies.any(|cookie| Version::of(cookie.trim_ascii()) == Version::of(self.cookie.as_bytes()))
    }
}
