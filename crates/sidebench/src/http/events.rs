//! The event stream. Each reader has its own cursor into the log, so a slow one delays nobody.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::Query;
use axum::extract::rejection::QueryRejection;
use axum::http::HeaderMap;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use sidebench_error::{Error, Result};
use sidebench_store::{Event, EventFilter, RunId, Scope, StoredEvent};
use tokio::sync::Semaphore;

use super::error::Refusal;
use crate::api::{CURSOR_HEADER, Reset};
use crate::api::{Call, EVENTS};
use crate::blocking::blocking;

const HEARTBEAT: Duration = Duration::from_secs(15);
/// How many ids one read of the log covers. It bounds a reader's memory and its hold on the database.
const PAGE: i64 = 128;
/// A commit wakes every reader. They take turns, or each would get a thread.
static READING: Semaphore = Semaphore::const_new(2);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Filters {
    after: Option<String>,
    root: Option<String>,
    run_id: Option<RunId>,
    #[serde(rename = "type")]
    kinds: Option<String>,
}

#[derive(Clone)]
struct Reader {
    call: Call,
    filter: EventFilter,
    cursor: i64,
}

struct Page {
    events: Vec<StoredEvent>,
    cursor: i64,
    is_last: bool,
}

pub(super) async fn stream(
    call: Call,
    headers: HeaderMap,
    filters: Result<Query<Filters>, QueryRejection>,
) -> Result<Response, Refusal> {
    call.require(Scope::Read, "the event stream")?;
    let Query(mut filters) = filters.map_err(|error| {
        Error::invalid(error.body_text(), "The parameters are after, root, run_id and type.")
            .only_for_programs()
    })?;
    if let Some(id) = headers.get("last-event-id").filter(|id| !id.is_empty()) {
        filters.after = Some(String::from_utf8_lossy(id.as_bytes()).into_owned());
    }
    let daemon = call.daemon.clone();
    let mut reader = in_turn(move || Reader::new(call, filters)).await?;
    let start = [(CURSOR_HEADER, reader.cursor.to_string())];

    let events = async_stream::stream! {
        let mut commits = daemon.commits.clone();
        // Proxies and browsers hold the headers back until some of the body follows.
        yield Ok::<_, Infallible>(sse::Event::default().comment("connected"));
        loop {
            commits.mark_unchanged();
            let at = reader.clone();
            // After a failure the client reconnects with its cursor, and misses nothing.
            let Ok(Some(page)) = in_turn(move || at.next_page()).await else { break };
            reader.cursor = page.cursor;
            for StoredEvent { id, kind, data } in page.events {
                yield Ok(sse::Event::default().id(id.to_string()).event(kind).data(data));
            }
            if page.is_last {
                tokio::select! {
                    _ = commits.changed() => {}
                    () = daemon.stopped() => break,
                }
            }
        }
    };
    Ok((start, Sse::new(events).keep_alive(KeepAlive::new().interval(HEARTBEAT))).into_response())
}

async fn in_turn<T: Send + 'static>(read: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let _turn = READING.acquire().await.map_err(Error::internal)?;
    blocking(read).await
}

impl Reader {
    fn new(call: Call, Filters { after, root, run_id, kinds }: Filters) -> Result<Self> {
        let with_worktrees = root.is_none() || run_id.is_some();
        let workspace = match root {
            Some(root) => Some(call.workspace(Some(&root))?.id()),
            None => call.token.confinement,
        };
        let kinds: Vec<String> =
            kinds.iter().flat_map(|kinds| kinds.split(',')).map(|kind| kind.trim().into()).collect();
        let known: Vec<&str> = EVENTS.iter().map(|(kind, _)| *kind).collect();
        if let Some(unknown) = kinds.iter().find(|kind| !known.contains(&kind.as_str())) {
            return Err(Error::invalid(
                format!("there is no event type {unknown:?}"),
                format!("The types are {}.", known.join(", ")),
            ));
        }
        let span = call.daemon.store.read(|db| db.event_span())?;
        let cursor = match after.as_deref().map(|after| (after, after.parse())) {
            None => span.newest_cursor,
            Some((_, Ok(0))) => span.oldest_cursor,
            Some((_, Ok(cursor @ 1..))) => cursor,
            Some((after, _)) => {
                return Err(Error::invalid(
                    format!("the cursor {after:?} is not an event's id"),
                    "Send the last id seen, or 0.",
                )
                .only_for_programs());
            }
        };
        let filter = EventFilter {
            workspace,
            with_worktrees,
            run_id,
            kinds,
            reader_run_id: call.token.run_id.clone(),
        };
        Ok(Self { call, filter, cursor })
    }

    /// `None` once the token is revoked.
    fn next_page(&self) -> Result<Option<Page>> {
        self.call.daemon.store.read(|db| {
            if db.token(&self.call.token.id)?.is_none() {
                return Ok(None);
            }
            let span = db.event_span()?;
            let (events, cursor) = if (span.oldest_cursor..=span.newest_cursor).contains(&self.cursor) {
                let through = span.newest_cursor.min(self.cursor + PAGE);
                (db.events(self.cursor, through, &self.filter)?, through)
            } else {
                let cursor = self.cursor.clamp(span.oldest_cursor, span.newest_cursor);
                let data = serde_json::to_string(&Reset { cursor }).map_err(Error::internal)?;
                (vec![StoredEvent { id: cursor, kind: Reset::TYPE.into(), data }], cursor)
            };
            Ok(Some(Page { events, cursor, is_last: cursor == span.newest_cursor }))
        })
    }
}
