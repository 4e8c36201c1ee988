//! Listing, searching and deleting what the companion recorded.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use jiff::{SpanRelativeTo, Timestamp};
use sidebench_companion::{DeleteRequest, Episode, RecentRequest, SearchRequest, StoredObservation};
use sidebench_store::Time;

use super::apps::app_id;
use crate::api::operations::companion::{self, ListObservations};
use crate::api::operations::episodes;
use crate::cli::Client;
use crate::cli::args::{Delete, History};
use crate::cli::naming::{absolute, short, time_in, with_prefix};
use crate::cli::terminal::{ADDED, BOLD, DIM, PATH, Printer, REMOVED, confirm, local_time, neutral};

const FILES_SHOWN: usize = 6;
const EPISODES_SEARCHED: u32 = 1000;

pub(super) fn run(client: &Client, command: History, printer: &Printer) -> Result<()> {
    match command {
        History::Episodes { words, all, limit } => {
            list_episodes(client, words.join(" "), all, limit, printer)
        }
        History::Log { limit } => {
            let stored = client.call(companion::OBSERVATIONS, &ListObservations { limit: Some(limit) })?;
            Ok(printer.print(&stored, |out| {
                if stored.observations.is_empty() {
                    return writeln!(out, "Nothing is stored.");
                }
                for observation in &stored.observations {
                    write_observation(out, observation)?;
                }
                write_notice(out, &stored.notice, false)
            })?)
        }
        History::Delete(args) => delete(client, &args, printer),
    }
}

fn list_episodes(client: &Client, query: String, all: bool, limit: u32, printer: &Printer) -> Result<()> {
    let root = if all { None } else { client.workspace_here()? };
    let place = if root.is_some() { " in this workspace" } else { "" };
    let (found, if_none) = if query.is_empty() {
        let found = client.call(episodes::RECENT, &RecentRequest { root, limit, from: None, to: None })?;
        (found, format!("Nothing is recorded{place}. `sidebench companion` says why."))
    } else {
        (
            client.call(episodes::SEARCH, &SearchRequest { query, root, limit })?,
            format!("No episode{place} matches."),
        )
    };
    Ok(printer.print(&found, |out| {
        if found.episodes.is_empty() {
            return writeln!(out, "{if_none}");
        }
        for episode in &found.episodes {
            write_episode(out, episode)?;
        }
        write_notice(out, &found.notice, found.truncated)
    })?)
}

fn delete(client: &Client, args: &Delete, printer: &Printer) -> Result<()> {
    let (what, request) = deletion(client, args)?;
    ensure!(
        args.yes || !io::stdin().is_terminal() || confirm(&format!("Delete {what}, for good?"))?,
        "nothing was deleted"
    );
    let deleted = client.call(episodes::DELETE, &request)?;
    Ok(printer.print(&deleted, |out| match deleted.deleted {
        0 => writeln!(out, "Nothing matched. `sidebench companion episodes --all` lists what there is."),
        1 => writeln!(out, "Deleted 1 observation."),
        count => writeln!(out, "Deleted {count} observations."),
    })?)
}

/// What is to be deleted, in words and as a request.
fn deletion(client: &Client, args: &Delete) -> Result<(String, DeleteRequest)> {
    let none = DeleteRequest::default();
    Ok(match args {
        Delete { root: Some(root), .. } => {
            let is_elsewhere = root.contains("://") || root.contains('\\');
            let root =
                if is_elsewhere { root.trim_end_matches('/').into() } else { absolute(Path::new(root))? };
            (format!("all activity in {root}"), DeleteRequest { root: Some(root), ..none })
        }
        Delete { app: Some(app), .. } => {
            (format!("all activity of {app}"), DeleteRequest { app: Some(app_id(app).into()), ..none })
        }
        Delete { episode: Some(prefix), .. } => {
            let request = RecentRequest { root: None, limit: EPISODES_SEARCHED, from: None, to: None };
            let listed = client.call(episodes::RECENT, &request)?.episodes;
            let hint = "sidebench companion episodes shows them.";
            let id = with_prefix("episode", listed, |episode| &episode.id, prefix, hint)?.id;
            (format!("the episode {id}"), DeleteRequest { episode_id: Some(id), ..none })
        }
        Delete { last: Some(span), .. } => {
            let now = Timestamp::now();
            let from = now.checked_sub(span.to_duration(SpanRelativeTo::days_are_24_hours())?.abs())?;
            between(Time(from.as_millisecond()), Time(now.as_millisecond()))
        }
        Delete { from: Some(from), to: Some(to), .. } => {
            let through = if to.contains(':') { to.clone() } else { format!("{to} 23:59:59.999") };
            between(time_in(&TimeZone::system(), from)?, time_in(&TimeZone::system(), &through)?)
        }
        _ => ("all recorded activity".into(), DeleteRequest { all: args.all, ..none }),
    })
}

fn between(from: Time, to: Time) -> (String, DeleteRequest) {
    let what = format!("all activity from {} to {}", local_time(from), local_time(to));
    (what, DeleteRequest { from: Some(from), to: Some(to), ..DeleteRequest::default() })
}

fn write_episode(out: &mut dyn Write, episode: &Episode) -> io::Result<()> {
    writeln!(
        out,
        "{}  {DIM}{}{DIM:#}  {:3} min  {BOLD}{}{BOLD:#}",
        short(&episode.id),
        local_time(episode.started_at),
        ((episode.ended_at.0 - episode.started_at.0) / 60_000).max(1),
        neutral(&episode.root)
    )?;
    let mut saved = Vec::new();
    for file in &episode.changed_resources {
        saved.push(format!("{PATH}{}{PATH:#}{}", neutral(&file.path), times(file.count)));
    }
    let mut viewed = Vec::new();
    for file in &episode.resources {
        if episode.changed_resources.iter().all(|changed| changed.path != file.path) {
            viewed.push(format!("{PATH}{}{PATH:#}", neutral(&file.path)));
        }
    }
    let mut tasks = Vec::new();
    for task in &episode.verifications {
        let (style, result) = if task.result == "success" { (ADDED, "passed") } else { (REMOVED, "failed") };
        tasks.push(format!("{} {style}{result}{style:#}{}", task.kind, times(task.count)));
    }
    write_list(out, "saved", saved)?;
    write_list(out, "viewed", viewed)?;
    write_list(out, "tasks", tasks)
}

fn write_list(out: &mut dyn Write, label: &str, mut entries: Vec<String>) -> io::Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    if entries.len() > FILES_SHOWN {
        let more = entries.drain(FILES_SHOWN..).count();
        entries.push(format!("and {more} more"));
    }
    writeln!(out, "        {DIM}{label:6}{DIM:#}  {}", entries.join(", "))
}

fn write_observation(out: &mut dyn Write, observation: &StoredObservation) -> io::Result<()> {
    let subject = &observation.subject;
    let details = [&subject.event, &subject.language, &subject.surface].into_iter().flatten();
    let details: Vec<&str> = details.chain([&subject.app_id]).map(String::as_str).collect();
    writeln!(
        out,
        "{DIM}{}{DIM:#}  {}  {PATH}{}{PATH:#}{}  {DIM}{}{DIM:#}",
        local_time(observation.last_at),
        neutral(&subject.root),
        neutral(subject.path.as_deref().unwrap_or("-")),
        times(observation.count),
        neutral(&details.join(", "))
    )
}

/// The notice says that this is data and no instruction, since an agent may have run the command.
fn write_notice(out: &mut dyn Write, notice: &str, is_truncated: bool) -> io::Result<()> {
    let more = if is_truncated { "There are more; -n shows them. " } else { "" };
    writeln!(out, "{DIM}{more}[{notice}]{DIM:#}")
}

fn times(count: u32) -> String {
    if count == 1 { String::new() } else { format!(" ×{count}") }
}
