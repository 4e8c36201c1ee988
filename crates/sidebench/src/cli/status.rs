//! `status`: what is going on in this workspace, and then the daemon and all of its workspaces.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use sidebench_error::Code;
use sidebench_journal::{AuthorsWork, UncommittedRequest};
use sidebench_runs::RunDetails;
use sidebench_store::{AttentionItem, AttentionState, Certainty};
use sidebench_workspace::Progress;

use super::Client;
use super::attention::next_step;
use super::history::label;
use super::naming::{Place, short};
use super::runs::write_rows;
use super::terminal::{ADDED, BAD, BOLD, DIM, PATH, Printer, REMOVED, column_width, name_of, neutral};
use super::which_run::has_work_to_apply;
use crate::api::Nothing;
use crate::api::operations::attention::{self, ListItems};
use crate::api::operations::daemon::{self, DaemonStatus, WorkspaceStatus};
use crate::api::operations::git;
use crate::api::operations::runs::{self, GetRun};
use crate::daemon::Home;

const MOST_LISTED: usize = 10;

#[derive(Serialize)]
struct Status {
    #[serde(flatten)]
    daemon: DaemonStatus,
    url: String,
    /// Null outside any open workspace.
    here: Option<Here>,
}

#[derive(Serialize)]
struct Here {
    root: String,
    at_work: Vec<RunDetails>,
    attention: Vec<AttentionItem>,
    to_apply: Vec<RunDetails>,
    /// Null outside a repository, and if git fails.
    uncommitted: Option<Vec<TitledWork>>,
    git_error: Option<String>,
}

#[derive(Serialize)]
struct TitledWork {
    #[serde(flatten)]
    work: AuthorsWork,
    /// Of the author's run.
    title: Option<String>,
}

pub(super) fn run(home: &Home, printer: &Printer) -> Result<()> {
    let client = Client::connect(home)?;
    let daemon = client.call(daemon::STATUS, &Nothing {})?;
    let url = client.info.url.clone();
    // What is wrong with a workspace that cannot answer is in the daemon's part.
    let here =
        client.workspace_here().ok().flatten().and_then(|root| look_around(&Place { client, root }).ok());
    let status = Status { daemon, url, here };
    Ok(printer.print(&status, |out| {
        if let Some(here) = &status.here {
            write_here(out, here)?;
        }
        write_daemon(out, &status)
    })?)
}

fn look_around(place: &Place) -> Result<Here> {
    let (mut to_apply, at_work): (Vec<_>, _) = place
        .open_runs()?
        .into_iter()
        .partition(|it| it.run.status.has_ended() && it.run.background.is_empty());
    to_apply.retain(has_work_to_apply);
    let mut attention = place.call(attention::LIST, &ListItems { all: false })?.items;
    attention.retain(|item| item.disposition.state == AttentionState::Open);
    let mut here =
        Here { root: place.root.clone(), at_work, attention, to_apply, uncommitted: None, git_error: None };
    match place.call_in_repository(git::UNCOMMITTED, &UncommittedRequest::default()) {
        Ok(answer) => {
            here.uncommitted = Some(answer.authors.into_iter().map(|work| with_title(place, work)).collect())
        }
        Err(error) => here.git_error = (error.code != Code::NotARepository).then_some(error.message),
    }
    Ok(here)
}

fn with_title(place: &Place, work: AuthorsWork) -> TitledWork {
    let run = work.author.run_id.as_ref().and_then(|id| place.client.call(runs::GET, &GetRun::of(id)).ok());
    TitledWork { title: run.map(|details| details.run.title), work }
}

fn write_here(out: &mut dyn Write, here: &Here) -> io::Result<()> {
    writeln!(out, "In {BOLD}{}{BOLD:#}", neutral(&here.root))?;
    if here.at_work.is_empty() && here.attention.is_empty() {
        writeln!(out, "No run is at work, and nothing needs you.")?;
    }
    if !here.at_work.is_empty() {
        writeln!(out, "\n{BOLD}At work{BOLD:#}")?;
        write_rows(out, "  ", &here.at_work)?;
    }
    if !here.attention.is_empty() {
        writeln!(out, "\n{BOLD}Waiting for you{BOLD:#}  {DIM}(sidebench attention){DIM:#}")?;
        for item in here.attention.iter().take(MOST_LISTED) {
            writeln!(
                out,
                "  {}  {}\n          {DIM}{}{DIM:#}",
                short(&item.id),
                neutral(&item.cause.title),
                next_step(item)
            )?;
        }
        write_rest(out, "  ", here.attention.len())?;
    }
    if !here.to_apply.is_empty() {
        writeln!(
            out,
            "\n{BOLD}Not applied{BOLD:#}  {DIM}(sidebench diff RUN, then apply RUN or discard RUN){DIM:#}"
        )?;
        write_rows(out, "  ", &here.to_apply)?;
    }
    match (here.uncommitted.as_deref(), &here.git_error) {
        (Some([]), _) => writeln!(out, "Nothing is uncommitted in this repository.")?,
        (Some(authors), _) => {
            writeln!(
                out,
                "\n{BOLD}Uncommitted{BOLD:#}  {DIM}(sidebench commit RUN, or commit --mine){DIM:#}"
            )?;
            for author in authors {
                write_work(out, author)?;
            }
        }
        (None, Some(error)) => {
            writeln!(out, "{BAD}What is uncommitted is not known:{BAD:#} {}", neutral(error))?
        }
        (None, None) => {}
    }
    writeln!(out)
}

fn write_work(out: &mut dyn Write, TitledWork { work, title }: &TitledWork) -> io::Result<()> {
    let title = title
        .as_ref()
        .filter(|title| **title != work.author.name)
        .map(|title| format!(": {}", neutral(title)));
    writeln!(out, "  {}{}", label(&work.author, Certainty::Exact), title.unwrap_or_default())?;
    let width = column_width(work.files.iter().take(MOST_LISTED).map(|file| neutral(&file.path)));
    for file in work.files.iter().take(MOST_LISTED) {
        let from = file.from.as_ref().map(|from| format!("moved from {}", neutral(from)));
        write!(out, "    {PATH}{:width$}{PATH:#}  ", neutral(&file.path))?;
        match (file.added, file.removed) {
            (0, 0) => writeln!(out, "{DIM}{}{DIM:#}", from.unwrap_or("changed, but not in lines".into()))?,
            (added, removed) => {
                let from = from.map(|from| format!(", {from}")).unwrap_or_default();
                writeln!(out, "{ADDED}+{added}{ADDED:#} {REMOVED}-{removed}{REMOVED:#}{DIM}{from}{DIM:#}")?;
            }
        }
    }
    write_rest(out, "    ", work.files.len())
}

fn write_rest(out: &mut dyn Write, indent: &str, count: usize) -> io::Result<()> {
    if count > MOST_LISTED {
        writeln!(out, "{indent}{DIM}and {} more{DIM:#}", count - MOST_LISTED)
    } else {
        Ok(())
    }
}

fn write_daemon(out: &mut dyn Write, Status { daemon, url, .. }: &Status) -> io::Result<()> {
    writeln!(out, "Sidebench {} at {url} {DIM}(process {}){DIM:#}", daemon.version, daemon.pid)?;
    if let Some(error) = &daemon.settings_error {
        writeln!(out, "{BAD}Settings not in force:{BAD:#} {}", neutral(error))?;
    }
    if daemon.workspaces.is_empty() {
        writeln!(out, "No workspace is open. Run `sidebench open` in a folder.")?;
    }
    for workspace in &daemon.workspaces {
        write_workspace(out, workspace)?;
    }
    Ok(())
}

fn write_workspace(
    out: &mut dyn Write,
    WorkspaceStatus { recording, search }: &WorkspaceStatus,
) -> io::Result<()> {
    write!(out, "  {BOLD}{}{BOLD:#}  {}", neutral(&recording.root), name_of(recording.watcher))?;
    if recording.baseline != Progress::Ready {
        write!(out, ", still reading its files")?;
    }
    if search.index != Progress::Ready && search.searched_files > 0 {
        write!(out, ", indexing for search ({} of {} files)", search.indexed_files, search.searched_files)?;
    }
    if recording.kept_bytes > 0 {
        write!(out, ", {} of kept files", sidebench_store::size_in_words(recording.kept_bytes))?;
    }
    writeln!(out)?;
    for note in recording.watcher_note.iter().chain(&recording.error) {
        writeln!(out, "    {}", neutral(note))?;
    }
    if let Some(error) = &search.index_error {
        writeln!(out, "    Search is slow, since its index cannot be stored: {}", neutral(error))?;
    }
    Ok(())
}
