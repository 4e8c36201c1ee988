//! Starts the daemon, serves until it is told to stop, and stops cleanly.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::serve::ListenerExt;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustix::process::Signal;
use sidebench_companion::Surroundings;
use sidebench_executors::Host;
use sidebench_store::{Clock, NewToken, OWNER, Scope, Store, TokenKind};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinHandle;

use super::{Daemon, DaemonInfo, Home};

pub(crate) const DEFAULT_PORT: u16 = 19380;
pub(crate) const DEFAULT_COMPANION_PORT: u16 = 19388;
/// How long requests that are under way get to finish.
const STOP_GRACE: Duration = Duration::from_secs(5);

/// `root` must be absolute.
pub(crate) fn serve(home: &Home, root: Option<&str>, port: u16, companion_port: u16) -> Result<()> {
    sidebench_process::memory::keep_little();
    let home = home.prepare()?;
    let _lock = home.lock_once_free()?;
    home.withdraw();
    home.offer_config(&crate::reference::config_template())?;
    let store = Store::open(home.path(), Clock::system())?;
    if let Some(error) = store.settings_error() {
        tracing::warn!("{error}; the default settings are in force");
    }
    let listener = listen(port, DEFAULT_PORT)
        .with_context(|| format!("cannot listen on port {port} (--port 0 picks a free one)"))?;
    let intake = listen(companion_port, DEFAULT_COMPANION_PORT);
    let surroundings = surroundings(&home, &listener, &intake, companion_port)?;
    if let Some(note) = &surroundings.port_note {
        tracing::warn!("{note}");
    }

    let url_of = |port| format!("http://{}:{port}", Ipv4Addr::LOCALHOST);
    let url = url_of(surroundings.api_port);
    let companion_url = surroundings.intake_port.map(url_of);
    let host = Host { program: std::env::current_exe()?, api: listener.local_addr()? };
    let daemon = Arc::new(Daemon::new(store, host, surroundings)?);
    let owner = NewToken {
        id: OWNER,
        name: OWNER,
        kind: TokenKind::Person,
        scopes: &Scope::ALL,
        confinement: None,
        run_id: None,
    };
    let token = daemon.store.write(|db| db.issue_token(&owner))?;
    if let Some(root) = root {
        let workspace = daemon.open_workspace(root)?;
        daemon.store.write(|db| db.set_active_workspace(OWNER, workspace.id()))?;
    }
    let _settings_watcher = watch_settings(daemon.store.clone());
    let info =
        DaemonInfo { url, companion_url, token, pid: std::process::id(), version: crate::VERSION.into() };

    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let served = runtime.block_on(run(daemon.clone(), listener, intake.ok(), &home, &info));
    runtime.shutdown_timeout(STOP_GRACE);
    daemon.workspaces.shut_down();
    // The log is emptied so that the database's one file is a whole backup.
    if let Err(error) = daemon.store.empty_write_ahead_log() {
        tracing::warn!("the database's write-ahead log stays: {error}");
    }
    home.withdraw();
    served
}

/// Listens on `port`. If that is taken and is the default, any free port will do.
fn listen(port: u16, default: u16) -> io::Result<TcpListener> {
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        Err(error) if error.kind() == ErrorKind::AddrInUse && port == default => {
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        }
        other => other,
    }?;
    listener.set_nonblocking(true).map(|()| listener)
}

fn surroundings(
    home: &Home,
    api: &TcpListener,
    intake: &io::Result<TcpListener>,
    asked: u16,
) -> Result<Surroundings> {
    let (intake_port, port_note) = match intake {
        Ok(intake) => {
            let port = intake.local_addr()?.port();
            let note = format!("port {asked} is busy, so the companion listens on port {port}");
            (Some(port), (asked != 0 && asked != port).then_some(note))
        }
        Err(error) => (None, Some(format!("the companion cannot listen on port {asked}: {error}"))),
    };
    Ok(Surroundings {
        user_home: std::env::home_dir().unwrap_or_else(|| home.path().into()),
        api_port: api.local_addr()?.port(),
        intake_port,
        port_note,
        revoke_token: sidebench_runs::revoke,
    })
}

/// Announces an edit to `config.toml` without waiting for a request. If it cannot, each request still looks.
fn watch_settings(store: Arc<Store>) -> Option<impl Watcher> {
    let home = store.home().to_owned();
    // Only closes are watched, so that neither a half-written file nor the database wakes the watcher.
    let kinds = if cfg!(target_os = "linux") {
        EventKindMask::ACCESS_CLOSE | EventKindMask::MODIFY_NAME | EventKindMask::REMOVE
    } else {
        EventKindMask::CORE
    };
    let reload = move |event: notify::Result<notify::Event>| {
        if event.is_ok_and(|event| event.paths.iter().any(|path| path.ends_with("config.toml"))) {
            store.reload_settings();
        }
    };
    let mut watcher =
        RecommendedWatcher::new(reload, notify::Config::default().with_event_kinds(kinds)).ok()?;
    watcher.watch(&home, RecursiveMode::NonRecursive).ok().map(|()| watcher)
}

async fn run(
    daemon: Arc<Daemon>,
    listener: TcpListener,
    intake: Option<TcpListener>,
    home: &Home,
    info: &DaemonInfo,
) -> Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    // With a handler, a file size limit fails the one write and does not end the daemon.
    let _file_too_large = signal(SignalKind::from_raw(Signal::XFSZ.as_raw()))?;

    let server = start_server(&daemon, listener, crate::http::router(daemon.clone()))?;
    if let Some(intake) = intake {
        let router = crate::http::intake_router(daemon.clone(), intake.local_addr()?.port());
        start_server(&daemon, intake, router)?;
    }
    super::chores::start(&daemon);
    home.publish(info).context("cannot write daemon.json")?;
    tracing::info!(
        "Sidebench {} is serving at {}; sidebench open gives a link to the page",
        info.version,
        info.url
    );

    tokio::select! {
        _ = terminate.recv() => daemon.stop(),
        _ = interrupt.recv() => daemon.stop(),
        () = daemon.stopped() => {}
    }
    let agents = tokio::task::spawn_blocking(move || {
        daemon.companion.stop();
        daemon.canvases.shut_down();
        daemon.runs.shut_down();
        daemon.executors.shut_down();
    });
    tokio::task::spawn_blocking(sidebench_process::end_all).await?;
    agents.await?;
    if tokio::time::timeout(STOP_GRACE, server).await.is_err() {
        tracing::warn!("stopping with requests still open");
    }
    Ok(())
}

fn start_server(
    daemon: &Arc<Daemon>,
    listener: TcpListener,
    router: Router,
) -> Result<JoinHandle<io::Result<()>>> {
    let listener =
        tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
    let daemon = daemon.clone();
    let server = axum::serve(listener, router).with_graceful_shutdown(async move { daemon.stopped().await });
    Ok(tokio::spawn(server.into_future()))
}
