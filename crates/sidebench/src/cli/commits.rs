//! `commit`, `notes` and `why`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use sidebench_error::Error;
use sidebench_executors::own_environment;
use sidebench_journal::{
    CommitRequest, Committed, NoteOutcome, NotesRequest, UncommittedRequest, Why, WhyRequest,
};
use sidebench_runs::{RunDetails, WorkState};
use sidebench_store::Certainty;
use sidebench_workspace::git::LineCommit;

use super::args::Commit;
use super::drafts;
use super::history::{label, words_for_basis};
use super::naming::{Place, absolute, absolute_paths, short};
use super::pager::chosen_for_git;
use super::terminal::{
    BOLD, DIM, Printer, local_time, name_of, neutral, neutral_lines, write_patch, write_warnings,
};
use super::which_run::{RunPart, has_work_to_apply, part_named};
use crate::api::operations::{git, journal};

const SHORT_SHA: usize = 7;

pub(super) fn commit(place: &Place, args: &Commit, printer: &Printer) -> Result<ExitCode> {
    let is_uncommitted = |details: &RunDetails| details.work == Some(WorkState::Uncommitted);
    let own = place.own_run()?;
    // The hooks get this terminal's PATH and virtualenv. A run's token may not choose those.
    let env = (own.is_none() && !place.client.is_in_run()).then(own_environment);
    let part = match &args.run {
        Some(typed) => Some(part_named(typed, args.last, |name| place.only_run(name, is_uncommitted))?),
        None if args.mine => None,
        None => own
            .map_or_else(|| only_author(place), |own| Ok(Some(own)))?
            .map(|run| RunPart::of(run, args.last)),
    };
    part.as_ref().inspect(|part| part.announce(printer));
    let mut request = CommitRequest {
        message: Some(args.message.join("\n\n")),
        run_id: part.as_ref().map(RunPart::run_id),
        invocation_id: part.as_ref().and_then(RunPart::invocation_id),
        mine: part.is_none(),
        paths: absolute_paths(&args.path)?,
        hunk_ids: (!args.hunk.is_empty()).then(|| args.hunk.clone()),
        env,
        with_others: args.with_others,
        dry_run: args.dry_run || args.message.is_empty(),
        stage_all: None,
    };
    let mut answer = place.call_in_repository(git::COMMIT, &request)?;
    if args.message.is_empty() && !args.dry_run && !answer.files.is_empty() {
        request.message =
            Some(ask_for_message(part.as_ref().map_or("", |part| &part.details.run.title), &answer)?);
        answer = place.call_in_repository(git::COMMIT, &CommitRequest { dry_run: false, ..request })?;
    }
    printer.print(&answer, |out| {
        for file in answer.files.iter().filter(|_| args.dry_run) {
            let from = file.from.as_ref().map(|from| format!(" from {}", neutral(from))).unwrap_or_default();
            writeln!(out, "{BOLD}{}{BOLD:#}  {}{from}", neutral(&file.path), name_of(file.kind))?;
            write_patch(out, &file.patch)?;
        }
        if !answer.summary.is_empty() {
            writeln!(out, "{}", neutral_lines(&answer.summary))?;
        }
        if let Some(part) = part.as_ref().filter(|part| has_work_to_apply(&part.details)) {
            writeln!(
                out,
                "It has work in its worktree. Bring that here first: sidebench apply {}",
                short(part.run_id())
            )?;
        }
        write_warnings(out, &answer.warnings)
    })?;
    // As with git, having nothing to commit is a failure.
    Ok(if answer.files.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The one run that has uncommitted work. `None` if only the person has any, or nobody.
fn only_author(place: &Place) -> Result<Option<RunDetails>> {
    let authors = place.call_in_repository(git::UNCOMMITTED, &UncommittedRequest::default())?.authors;
    if authors.len() > 1 {
        let names = Vec::from_iter(authors.iter().map(|work| label(&work.author, Certainty::Exact)));
        let message = format!("several authors have uncommitted work: {}", names.join(", "));
        return Err(Error::invalid(message, "Name a run, or pass --mine.").into());
    }
    let run_id = authors.first().and_then(|work| work.author.run_id.as_ref());
    Ok(run_id.map(|id| place.run(id.as_str())).transpose()?)
}

fn ask_for_message(title: &str, preview: &Committed) -> Result<String> {
    let mut file = tempfile::Builder::new().prefix("COMMIT_EDITMSG").tempfile()?;
    writeln!(
        file,
        "{title}\n\n# Lines that start with # are left out, and an empty message commits nothing.\n#"
    )?;
    for each in &preview.files {
        writeln!(file, "#\t{:9} {}", name_of(each.kind), neutral(&each.path))?;
    }
    let editor = chosen_for_git("GIT_EDITOR").context("git knows of no editor; give the message with -m")?;
    drafts::run_editor(&["sh", "-c", &format!("{editor} \"$@\""), "sh"].map(String::from), file.path())?;
    let text = drafts::read(file.path())?;
    let message = Vec::from_iter(text.lines().filter(|line| !line.starts_with('#'))).join("\n");
    ensure!(!message.trim().is_empty(), "the message is empty, so nothing was committed");
    Ok(message)
}

pub(super) fn notes(place: &Place, revisions: Vec<String>, printer: &Printer) -> Result<()> {
    let written = place.call_in_repository(git::NOTES, &NotesRequest { revisions })?;
    Ok(printer.print(&written, |out| {
        for commit in &written.commits {
            let outcome = match commit.outcome {
                NoteOutcome::Written => "noted",
                NoteOutcome::Kept => "keeps the note that it has",
                NoteOutcome::Unknown => "has no line whose author is known",
            };
            writeln!(out, "{} {outcome}", short_sha(&commit.sha))?;
        }
        Ok(())
    })?)
}

pub(super) fn why(place: &Place, typed: &str, printer: &Printer) -> Result<()> {
    let (file, line) = typed
        .rsplit_once(':')
        .and_then(|(file, line)| Some((file, line.parse().ok()?)))
        .with_context(|| format!("{typed:?} is not a file and a line, such as src/main.py:40"))?;
    let why = place.call(journal::WHY, &WhyRequest { path: absolute(Path::new(file))?, line })?;
    Ok(printer.print(&why, |out| write_why(out, &why))?)
}

fn write_why(out: &mut dyn Write, why: &Why) -> io::Result<()> {
    if let Some((author, certainty)) = why.author.as_ref().zip(why.certainty) {
        let basis = why.basis.and_then(words_for_basis).map(|basis| format!(", {basis}")).unwrap_or_default();
        writeln!(
            out,
            "Written by {BOLD}{}{BOLD:#}, {}{basis}",
            label(author, certainty),
            local_time(why.at.unwrap_or_default())
        )?;
    }
    let command = why.run.as_ref().and_then(|run| run.command.clone());
    for (heading, quote) in [
        ("Its command was:", &command),
        ("It was asked:", &why.prompt),
        ("Just before, it said:", &why.message),
    ] {
        if let Some(quote) = quote {
            writeln!(out, "{DIM}{heading}{DIM:#}\n  {}", neutral_lines(quote.trim()).replace('\n', "\n  "))?;
        }
    }
    match &why.commit {
        Some(LineCommit { sha, author, at, summary, agent }) => {
            let agent = agent
                .as_ref()
                .filter(|_| why.author.is_none())
                .map(|agent| format!(", written by {}", neutral(agent)));
            writeln!(
                out,
                "Committed in {} by {}, {}{}: {}",
                short_sha(sha),
                neutral(author),
                local_time(*at),
                agent.unwrap_or_default(),
                neutral(summary)
            )
        }
        None if why.author.is_some() => writeln!(out, "It is not committed."),
        None => writeln!(out, "It is older than the journal, and no commit holds it."),
    }
}

pub(super) fn short_sha(sha: &str) -> &str {
    sha.get(..SHORT_SHA).unwrap_or(sha)
}
