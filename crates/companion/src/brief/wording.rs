//! The brief in words. Every name is quoted on its line, so none can pass for an instruction or end the frame.

use serde::Serialize;
use sidebench_store::Time;

use super::contents::{Brief, BriefFile, BriefGit, BriefRun, LastVerification};
use crate::episodes::NOTICE;

const MAX_NAME_CHARACTERS: usize = 200;

fn opening() -> String {
    format!("[Sidebench brief: {NOTICE}]")
}

const CLOSING: &str = "[End of the brief]";

/// `unread` lists each part that could not be read, with the reason.
pub(super) fn text(brief: &Brief, now: Time, unread: &[(&str, String)]) -> String {
    let mut lines = vec![opening(), format!("Workspace: {}", quoted(&brief.root))];
    lines.push(match (&brief.last_file, brief.last_active_at) {
        (Some(file), _) => format!("Last in: {}, {}", quoted(&file.path), ago(file.last_at, now)),
        (None, Some(at)) => format!("Last active: {}", ago(at, now)),
        (None, None) => "No editor activity is recorded here.".into(),
    });
    let saved = |BriefFile { path, count, last_at }: &BriefFile| {
        format!("{}, {} ({})", quoted(path), ago(*last_at, now), counted(*count as usize, "save"))
    };
    lines.extend(section("Saved", brief.saved.iter().map(saved)));
    if !brief.viewed.is_empty() {
        lines.push(format!("Only viewed: {}", listed(brief.viewed.iter().map(|file| quoted(&file.path)), 0)));
    }
    lines.extend(
        brief.verification.iter().chain(&brief.still_failing).map(|verification| result(verification, now)),
    );
    let heading =
        if brief.last_active_at.is_some() { "Runs changed since" } else { "Runs changed in the last day" };
    lines.extend(section(heading, brief.runs.iter().map(|each| run(each, now))));
    lines.extend(brief.git.iter().flat_map(git));
    lines.extend(unread.iter().map(|(part, why)| format!("{part} could not be read: {}", quoted(why))));
    lines.push(CLOSING.into());
    lines.join("\n")
}

/// A prompt with each brief in it taken out.
pub(crate) fn without_brief(prompt: &str) -> String {
    let opening = opening();
    let mut parts = prompt.split(&opening);
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        kept += "[A brief was here. Its history has been deleted.]";
        // A brief has no blank line, so what follows one is the person's even if they took the last line out.
        let after_blank = part.find("\n\n").map_or("", |blank| &part[blank..]);
        kept += part.split_once(&format!("\n{CLOSING}")).map_or(after_blank, |(_, after)| after);
    }
    kept
}

fn result(LastVerification { kind, result, at, outdated }: &LastVerification, now: Time) -> String {
    let task = if kind == "other" { "task" } else { kind };
    let result = if result == "success" { "passed" } else { "failed" };
    let since = if *outdated { "; files have changed since" } else { "" };
    format!("Last {task}: {result} {}{since}", ago(*at, now))
}

fn run(
    BriefRun { run_id, name, title, status, last_at, file_count, paths, overlaps }: &BriefRun,
    now: Time,
) -> String {
    let title = if title == name { String::new() } else { format!(" on {}", quoted(title)) };
    let warning = if *overlaps { ", in files that the person saved" } else { "" };
    let paths = listed(paths.iter().map(|path| quoted(path)), *file_count);
    format!(
        "{}{title} (run {run_id}, {}), {}{warning}: {paths}",
        quoted(name),
        word(status),
        ago(*last_at, now)
    )
}

fn git(BriefGit { branch, ahead, behind, head, uncommitted, entries }: &BriefGit) -> Vec<String> {
    let mut facts =
        vec![branch.as_deref().map_or("detached HEAD".into(), |name| format!("on {}", quoted(name)))];
    facts.extend((*ahead > 0).then(|| format!("{ahead} ahead")));
    facts.extend((*behind > 0).then(|| format!("{behind} behind")));
    facts.push(
        head.as_deref().map_or("no commit yet".into(), |subject| format!("last commit {}", quoted(subject))),
    );
    let entries = entries.iter().map(|entry| format!("{} ({})", quoted(&entry.path), word(&entry.state)));
    let uncommitted = if *uncommitted == 0 { "nothing".into() } else { listed(entries, *uncommitted) };
    vec![format!("Git: {}", facts.join(", ")), format!("Not committed: {uncommitted}")]
}

fn section(heading: &str, rows: impl Iterator<Item = String>) -> Option<String> {
    let rows: String = rows.map(|row| format!("\n- {row}")).collect();
    (!rows.is_empty()).then(|| format!("{heading}:{rows}"))
}

fn listed(shown: impl Iterator<Item = String>, total: usize) -> String {
    let mut shown: Vec<String> = shown.collect();
    shown.extend((total > shown.len()).then(|| format!("and {} more", total - shown.len())));
    shown.join(", ")
}

fn quoted(name: &str) -> String {
    match name.char_indices().nth(MAX_NAME_CHARACTERS) {
        Some((end, _)) => format!("{:?}…", &name[..end]),
        None => format!("{name:?}"),
    }
}

/// An enum's name in JSON.
fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}

fn ago(then: Time, now: Time) -> String {
    match usize::try_from(now.0.saturating_sub(then.0) / 60_000).unwrap_or(0) {
        0 => "just now".into(),
        minutes @ ..120 => counted(minutes, "minute") + " ago",
        minutes @ ..2880 => counted(minutes / 60, "hour") + " ago",
        minutes => counted(minutes / 1440, "day") + " ago",
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
