//! What a read showed of a file, and what its reader then believes the file to hold.

use std::collections::HashSet;

use crate::diff::{Lines, edits, matching_lines, split_lines};

/// For each of `lines`, whether the output of a read has it, with or without a line number.
///
/// The two are lined up as in a diff, so a line does not count as shown because an equal one elsewhere was.
pub fn lines_in_output(lines: &Lines, output: &str) -> Vec<bool> {
    let lines: Vec<&str> = lines.iter().map(|line| line.trim()).collect();
    let known: HashSet<&str> = lines.iter().copied().collect();
    let plain: Vec<&str> = output.lines().map(str::trim).collect();
    let numbered: Vec<&str> = plain.iter().map(|line| without_number(line)).collect();
    let count_known =
        |output: &Lines| output.iter().filter(|line| !line.is_empty() && known.contains(*line)).count();
    let output = if count_known(&numbered) > count_known(&plain) { numbered } else { plain };
    let mut shown = vec![false; lines.len()];
    for (line, _) in matching_lines(&edits(&lines, &output), lines.len()) {
        shown[line] = true;
    }
    // Tools trim the blank lines around what they show.
    for line in (0..lines.len()).chain((0..lines.len()).rev()) {
        let mut neighbours = shown[line.saturating_sub(1)..].iter().take(3);
        shown[line] |= lines[line].is_empty() && neighbours.any(|it| *it);
    }
    shown
}

fn without_number(line: &str) -> &str {
    let digits = line.strip_prefix('L').unwrap_or(line);
    let rest = digits.trim_start_matches(|it: char| it.is_ascii_digit());
    if rest.len() == digits.len() {
        return line;
    }
    rest.strip_prefix(['\t', ':', '.', '|', '→']).unwrap_or(rest).trim()
}

/// `believed`, with those of the edits that lead to `lines` which lie wholly in the lines that were `shown`.
pub fn with_shown_edits(believed: &str, lines: &Lines, shown: &[bool]) -> String {
    let old = split_lines(believed);
    let mut text = String::with_capacity(believed.len());
    let mut done = 0;
    for edit in edits(&old, lines) {
        // A deletion shows only between two lines that were shown, or at the file's edge.
        let around = edit.new.start.saturating_sub(1)..(edit.new.end + 1).min(lines.len());
        let needed = if edit.new.is_empty() { around } else { edit.new.clone() };
        if !shown[needed].contains(&false) {
            text.extend(old[done..edit.old.start].iter().chain(&lines[edit.new]).copied());
            done = edit.old.end;
        }
    }
    text.extend(old[done..].iter().copied());
    text
}
