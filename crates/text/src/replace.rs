//! Exact replacements, and the nearest candidates when one does not match.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diff::split_lines;
use crate::line_ends::{LineEnding, restore_line_ends};

const CANDIDATES: usize = 5;
const CANDIDATE_LINES: usize = 12;
const COMPARED_BYTES: usize = 200;
/// Below this bigram similarity, a line is no help as a candidate.
const LEAST_SIMILARITY: f64 = 0.3;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replacement {
    /// The exact text to replace, with its indentation. It must occur once, unless `all` is set.
    pub old: String,
    /// The text to put in its place.
    pub new: String,
    /// Replace every occurrence.
    #[serde(default)]
    pub all: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mismatch {
    /// Which replacement failed, from 0.
    pub index: usize,
    pub kind: MismatchKind,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MismatchKind {
    EmptyOld,
    Missing { nearest: Vec<Candidate> },
    Ambiguous { count: usize, first: Vec<Candidate> },
    TooLarge,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Candidate {
    pub line: usize,
    pub text: String,
}

/// Applies replacements in order, each to the result of the one before. None may grow it past `max_bytes`.
///
/// Replacements written with LF also match CRLF lines, which keep their ends.
pub fn replace(original: &str, replacements: &[Replacement], max_bytes: usize) -> Result<String, Mismatch> {
    let exact_ends = replacements.iter().any(|each| each.old.contains('\r') || each.new.contains('\r'));
    let mut text = if exact_ends { original.into() } else { LineEnding::Lf.apply(original).into_owned() };
    for (index, replacement) in replacements.iter().enumerate() {
        text = replace_one(&text, replacement, max_bytes).map_err(|kind| Mismatch { index, kind })?;
    }
    Ok(if exact_ends { text } else { restore_line_ends(&text, original).into_owned() })
}

fn replace_one(
    text: &str,
    Replacement { old, new, all }: &Replacement,
    max_bytes: usize,
) -> Result<String, MismatchKind> {
    let Some(first_char) = old.chars().next() else {
        return if text.is_empty() { Ok(new.clone()) } else { Err(MismatchKind::EmptyOld) };
    };
    // Matches that overlap ("aa" in "aaa") leave as much doubt as separate ones.
    let next_match = |after: &usize| {
        let from = after + first_char.len_utf8();
        text[from..].find(old).map(|at| from + at)
    };
    let starts: Vec<usize> = std::iter::successors(text.find(old), next_match).take(CANDIDATES).collect();
    let count = text.matches(old).count();
    if starts.is_empty() {
        return Err(MismatchKind::Missing { nearest: nearest(text, old) });
    }
    if starts.len() > 1 && !all {
        let lines = split_lines(text);
        let first =
            starts.iter().map(|&at| candidate(&lines, text[..at].matches('\n').count(), old)).collect();
        return Err(MismatchKind::Ambiguous { count: count.max(starts.len()), first });
    }
    if (text.len() - count * old.len()).saturating_add(count.saturating_mul(new.len())) > max_bytes {
        return Err(MismatchKind::TooLarge);
    }
    Ok(text.replace(old, new))
}

/// The places whose line is most like the longest line of `old`.
fn nearest(text: &str, old: &str) -> Vec<Candidate> {
    let Some((offset, anchor)) = old.lines().map(str::trim).enumerate().max_by_key(|(_, line)| line.len())
    else {
        return vec![];
    };
    let lines = split_lines(text);
    let mut scored: Vec<(f64, usize)> = (lines.iter().enumerate())
        .map(|(at, line)| (strsim::sorensen_dice(clip(anchor), clip(line.trim())), at))
        .filter(|(similarity, _)| *similarity >= LEAST_SIMILARITY)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.iter().take(3).map(|(_, at)| candidate(&lines, at.saturating_sub(offset), old)).collect()
}

fn candidate(lines: &[&str], first: usize, old: &str) -> Candidate {
    let shown = lines[first..].iter().take(old.lines().count().clamp(1, CANDIDATE_LINES));
    let text = shown.map(|line| clip(line.trim_end_matches(['\r', '\n']))).collect::<Vec<_>>().join("\n");
    Candidate { line: first + 1, text }
}

fn clip(line: &str) -> &str {
    &line[..line.floor_char_boundary(COMPARED_BYTES)]
}
