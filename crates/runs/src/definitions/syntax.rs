//! YAML, by itself or as the front matter of Markdown, with errors that give the file's own line.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use sidebench_error::{Error, Result};

/// What the parser says of the likeliest mistakes, and what to do about them.
const PLAIN_WORDS: &[(&str, &str)] = &[
    ("expected string scalar", "text is expected here. Put quotes around text that starts with { or ["),
    ("expected sequence start", "a list is expected here, such as [make, test]"),
    ("expected mapping start", "settings are expected here, such as { type: string } for an argument"),
    ("Option<String>", "text is expected here. Put quotes around ~ and null"),
];

/// The caller puts the file's name in front.
pub(super) fn fault(line: u64, why: impl Display) -> Error {
    Error::invalid(
        format!("line {}: {why}", line.max(1)),
        "The manual's pages on playbooks and runs describe the format.",
    )
}

pub(super) fn yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_saphyr::from_str(text).map_err(|error| {
        let why = error.without_snippet().to_string();
        let why = why.rsplit_once(" at line ").map_or(why.as_str(), |(why, _)| why);
        let why = PLAIN_WORDS.iter().find(|(jargon, _)| why.contains(jargon)).map_or(why, |(_, plain)| plain);
        fault(error.location().map_or(1, |at| at.line()), why)
    })
}

/// The settings between two lines of `---`, and the text below them.
pub(super) fn front_matter<T: DeserializeOwned>(text: &str) -> Result<(T, String)> {
    let lines: Vec<&str> = text.lines().collect();
    let is_fence = |line: &&str| line.trim_end() == "---";
    let open = lines.iter().position(|line| !line.trim().is_empty()).filter(|first| is_fence(&lines[*first]));
    let fences = open.and_then(|open| Some((open, open + 1 + lines[open + 1..].iter().position(is_fence)?)));
    let (open, close) =
        fences.ok_or_else(|| fault(1, "it must start with settings between two lines of ---"))?;
    // Blank lines stand in for what precedes the settings.
    let settings = yaml(&("\n".repeat(open + 1) + &lines[open + 1..close].join("\n")))?;
    Ok((settings, lines[close + 1..].join("\n").trim().into()))
}

/// The line on which a setting stands, for a fault that is found after parsing.
pub(super) fn line_of(text: &str, setting: &str) -> u64 {
    let sets_it = |line: &str| line.trim_start().trim_start_matches('"').starts_with(setting);
    text.lines().position(sets_it).map_or(1, |index| index as u64 + 1)
}
