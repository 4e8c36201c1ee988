//! What the daemon does without being asked.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Daemon;
use crate::blocking::blocking;
use sidebench_store::ChangeId;

const RETENTION_INTERVAL: Duration = Duration::from_hours(1);
const BUDGET_PAUSE: Duration = Duration::from_millis(100);
/// Measuring a large history takes a while, so the pause after it is this many times as long.
const BUDGET_REST_FACTOR: u32 = 4;
/// How long after a commit the sweep runs. A tool call that accounts for a write has usually been reported by then.
const TIDYING_DELAY: Duration = Duration::from_secs(1);
/// How often schedules look at the clock. Timers stand still while the machine sleeps, and do not follow the clock when
/// that is set.
const CLOCK_CHECK: Duration = Duration::from_secs(30);
/// Observations come in bursts, and one event serves each.
const ANNOUNCING_PAUSE: Duration = Duration::from_secs(1);
const IDLE_CHECK: Duration = Duration::from_secs(10);
const CANVAS_CHECK: Duration = Duration::from_secs(1);
/// A pause, so that a burst of commits wakes the canvases once.
const CANVAS_PAUSE: Duration = Duration::from_millis(40);
/// A pause, so that a run which reads one file after another makes few events.
const PRESENCE_PAUSE: Duration = Duration::from_millis(250);
/// A pause, so that a burst of commits is looked through once.
const NOTIFYING_PAUSE: Duration = Duration::from_millis(250);
const CLAIM_CHECK: Duration = Duration::from_millis(500);

pub(super) fn start(daemon: &Arc<Daemon>) {
    tokio::spawn(keep_within_limits(daemon.clone()));
    tokio::spawn(keep_within_budget(daemon.clone()));
    tokio::spawn(keep_runs_in_order(daemon.clone()));
    tokio::spawn(keep_weaves_stored(daemon.clone()));
    tokio::spawn(close_idle_executors(daemon.clone()));
    tokio::spawn(tend_canvases(daemon.clone()));
    tokio::spawn(keep_schedules(daemon.clone()));
    tokio::spawn(announce_observations(daemon.clone()));
    tokio::spawn(announce_presence(daemon.clone()));
    if let Ok(span) = daemon.store.read(|db| db.event_span()) {
        tokio::spawn(send_notifications(daemon.clone(), span.newest_cursor));
    }
    tokio::spawn(watch_handovers(daemon.clone()));
}

async fn keep_within_limits(daemon: Arc<Daemon>) {
    loop {
        let store = daemon.store.clone();
        let applied = blocking(move || {
            store.reload_settings();
            store.apply_retention(&|dropping| sidebench_journal::preserve_authors(&store, dropping))
        });
        if let Err(error) = applied.await {
            tracing::warn!("old history could not be dropped: {error}");
        }
        let at = daemon.clone();
        if let Err(error) = blocking(move || at.companion.apply_retention()).await {
            tracing::warn!("old episodes could not be dropped: {error}");
        }
        let runs = daemon.runs.clone();
        if let Err(error) = blocking(move || runs.clean_up_worktrees()).await {
            tracing::warn!("old worktrees could not be looked at: {error}");
        }
        tokio::time::sleep(RETENTION_INTERVAL).await;
    }
}

/// Sleeps until something is committed.
async fn keep_within_budget(daemon: Arc<Daemon>) {
    let mut commits = daemon.commits.clone();
    while commits.changed().await.is_ok() {
        let started = Instant::now();
        let store = daemon.store.clone();
        let kept = blocking(move || {
            store.keep_within_budget(&|dropping| sidebench_journal::preserve_authors(&store, dropping))
        });
        if let Err(error) = kept.await {
            tracing::debug!("the history could not be trimmed: {error}");
        }
        tokio::time::sleep(BUDGET_PAUSE.max(started.elapsed() * BUDGET_REST_FACTOR)).await;
    }
}

/// Polls only while a connection or a worktree is open.
async fn close_idle_executors(daemon: Arc<Daemon>) {
    let mut commits = daemon.commits.clone();
    loop {
        tokio::time::sleep(IDLE_CHECK).await;
        commits.mark_unchanged();
        let executors = daemon.executors.clone();
        if blocking(move || Ok(executors.close_idle())).await == Ok(false) && commits.changed().await.is_err()
        {
            return;
        }
    }
}

/// Wakes at each commit, and by the clock only while an extension is running.
async fn tend_canvases(daemon: Arc<Daemon>) {
    let mut commits = daemon.commits.clone();
    let mut last_failure = None;
    loop {
        commits.mark_unchanged();
        let canvases = daemon.canvases.clone();
        let tidied = blocking(move || canvases.tidy()).await;
        if let Some(error) = tidied.as_ref().err().filter(|error| last_failure.as_ref() != Some(*error)) {
            tracing::warn!("canvases could not be tended: {error}");
        }
        let pause = if tidied == Ok(false) { Duration::MAX } else { CANVAS_CHECK };
        last_failure = tidied.err();
        if matches!(tokio::time::timeout(pause, commits.changed()).await, Ok(Err(_))) {
            return;
        }
        tokio::time::sleep(CANVAS_PAUSE).await;
    }
}

/// Sleeps until something is committed, so an idle daemon does nothing.
async fn keep_runs_in_order(daemon: Arc<Daemon>) {
    let mut commits = daemon.commits.clone();
    let mut last_failure = None;
    loop {
        tokio::time::sleep(TIDYING_DELAY).await;
        commits.mark_unchanged();
        let runs = daemon.runs.clone();
        // The limit on runs may have been raised.
        let failure = blocking(move || runs.schedule().and_then(|()| runs.tidy())).await.err();
        if let Some(error) = failure.as_ref().filter(|_| failure != last_failure) {
            tracing::warn!("changes could not be checked for dropped lines: {error}");
        }
        last_failure = failure;
        if commits.changed().await.is_err() {
            return;
        }
    }
}

/// Sleeps until something is committed.
async fn keep_weaves_stored(daemon: Arc<Daemon>) {
    let mut commits = daemon.commits.clone();
    let mut through = ChangeId::ZERO;
    loop {
        tokio::time::sleep(TIDYING_DELAY).await;
        commits.mark_unchanged();
        let store = daemon.store.clone();
        match blocking(move || sidebench_journal::store_weaves(&store, through)).await {
            Ok(newest) => through = newest,
            Err(error) => tracing::debug!("weaves could not be stored: {error}"),
        }
        if commits.changed().await.is_err() {
            return;
        }
    }
}

async fn keep_schedules(daemon: Arc<Daemon>) {
    loop {
        let runs = daemon.runs.clone();
        let pause = match blocking(move || runs.fire_due()).await {
            Ok(None) => Duration::MAX,
            Ok(Some(next)) => {
                CLOCK_CHECK.min(Duration::from_millis((next.0 - daemon.store.now().0).max(1).cast_unsigned()))
            }
            Err(error) => {
                tracing::warn!("schedules could not be fired: {error}");
                CLOCK_CHECK
            }
        };
        tokio::select! {
            _ = tokio::time::timeout(pause, daemon.rescheduled.notified()) => {}
            () = daemon.stopped() => return,
        }
    }
}

async fn announce_observations(daemon: Arc<Daemon>) {
    loop {
        daemon.observed.notified().await;
        let at = daemon.clone();
        if let Err(error) = blocking(move || at.companion.announce()).await {
            tracing::warn!("new observations could not be announced: {error}");
        }
        tokio::time::sleep(ANNOUNCING_PAUSE).await;
    }
}

/// Sleeps until something is committed, an editor reports, or its report lapses.
async fn announce_presence(daemon: Arc<Daemon>) {
    let mut commits = daemon.commits.clone();
    loop {
        tokio::time::sleep(PRESENCE_PAUSE).await;
        commits.mark_unchanged();
        let now = daemon.store.now();
        let lapse = daemon.runs.unsaved.next_lapse(now);
        let runs = daemon.runs.clone();
        if let Err(error) = blocking(move || runs.announce_presence()).await {
            tracing::debug!("presence could not be announced: {error}");
        }
        let pause = lapse.map_or(Duration::MAX, |lapse| Duration::from_millis(lapse.0.abs_diff(now.0)));
        tokio::select! {
            _ = tokio::time::timeout(pause, daemon.unsaved_reported.notified()) => {}
            changed = commits.changed() => if changed.is_err() { return },
        }
    }
}

/// Sleeps until something is committed.
async fn send_notifications(daemon: Arc<Daemon>, mut after: i64) {
    let mut commits = daemon.commits.clone();
    loop {
        commits.mark_unchanged();
        let store = daemon.store.clone();
        match blocking(move || sidebench_runs::notify::send_notifications(&store, after)).await {
            Ok(through) => after = through,
            Err(error) => tracing::debug!("notifications could not be sent: {error}"),
        }
        tokio::time::sleep(NOTIFYING_PAUSE).await;
        if commits.changed().await.is_err() {
            return;
        }
    }
}

/// Polls only while a hand-over waits, which is five minutes at most.
async fn watch_handovers(daemon: Arc<Daemon>) {
    loop {
        let at = daemon.clone();
        match blocking(move || at.companion.finish_handovers()).await {
            Ok(true) => tokio::time::sleep(CLAIM_CHECK).await,
            Ok(false) => daemon.handed_over.notified().await,
            Err(error) => {
                tracing::warn!("an editor's unclaimed credentials could not be revoked: {error}");
                tokio::time::sleep(CLOCK_CHECK).await;
            }
        }
    }
}
