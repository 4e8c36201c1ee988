//! Printing for people or as JSON. Text from files and agents must not be able to drive the terminal.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::{Value, json};
use sidebench_store::Time;

pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const ADDED: Style = AnsiColor::Green.on_default();
pub(super) const REMOVED: Style = AnsiColor::Red.on_default();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const HUNK: Style = AnsiColor::Cyan.on_default();
pub(super) const MATCH: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const PATH: Style = AnsiColor::Magenta.on_default();

pub(super) struct Printer {
    pub(super) json: bool,
}

impl Printer {
    /// Whether a person is there to answer a question.
    pub(super) fn can_ask(&self) -> bool {
        !self.json && io::stdin().is_terminal()
    }

    /// Styles are dropped when the output is no terminal, or `NO_COLOR` is set.
    pub(super) fn print(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut text = Vec::new();
        if self.json {
            writeln!(text, "{}", json_text(&json!(value)))?;
        } else {
            for_people(&mut text)?;
        }
        anstream::stdout().write_all(&text)
    }
}

pub(super) fn local_time(time: Time) -> String {
    let Ok(time) = Timestamp::from_millisecond(time.0) else { return String::new() };
    let local = time.to_zoned_datetime(TimeZone::system());
    let this_year = Timestamp::now().to_zoned_datetime(TimeZone::system()).year();
    local.strftime(if local.year() == this_year { "%b %d %H:%M" } else { "%b %d %Y %H:%M" }).to_string()
}

/// The name that the API has for an enum's variant, such as `timed_out`.
pub(super) fn name_of(variant: impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().into()
}

/// As [`name_of`], for a person: `timed out`.
pub(super) fn words_for(variant: impl Serialize) -> String {
    name_of(variant).replace('_', " ")
}

/// The width of a column that holds these texts.
pub(super) fn column_width(texts: impl IntoIterator<Item = impl AsRef<str>>) -> usize {
    texts.into_iter().map(|text| text.as_ref().chars().count()).max().unwrap_or(0)
}

pub(super) fn write_warnings(out: &mut dyn Write, warnings: &[String]) -> io::Result<()> {
    for warning in warnings {
        writeln!(out, "{BAD}warning:{BAD:#} {}", neutral(warning))?;
    }
    Ok(())
}

/// Shows on a terminal that work is going on, until it is dropped.
pub(super) fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(message).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

/// Control characters, and those that reorder the text around them.
fn is_dangerous(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line of untrusted text, with dangerous characters spelled out.
pub(super) fn neutral(text: &str) -> String {
    spell_out(text, |character| Some(character.escape_default().to_string()))
}

pub(super) fn neutral_lines(text: &str) -> String {
    text.split('\n').map(neutral).collect::<Vec<_>>().join("\n")
}

/// Untrusted lines, each behind `sign` and in one style.
pub(super) fn write_lines(out: &mut dyn Write, style: Style, sign: &str, text: &str) -> io::Result<()> {
    for line in text.lines() {
        writeln!(out, "{style}{sign}{}{style:#}", neutral(line))?;
    }
    Ok(())
}

/// A unified diff without its header, since its file has been named already.
pub(super) fn write_patch(out: &mut dyn Write, patch: &str) -> io::Result<()> {
    for line in patch.lines().skip(2) {
        let style = match line.chars().next() {
            Some('+') => ADDED,
            Some('-') => REMOVED,
            Some('@') => DIM,
            _ => Style::new(),
        };
        write_lines(out, style, "", line)?;
    }
    Ok(())
}

/// Asks a yes or no question on the terminal. Anything but yes is no.
pub(super) fn confirm(question: &str) -> io::Result<bool> {
    Ok(matches!(ask(question, "y/N")?.as_str(), "y" | "yes"))
}

/// Gives the answer in lower case.
pub(super) fn ask(question: &str, choices: &str) -> io::Result<String> {
    anstream::eprint!("{BOLD}{}{BOLD:#} [{choices}] ", neutral(question));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_lowercase())
}

/// JSON escapes the ASCII controls by itself, but not the others.
pub(super) fn json_text(value: &Value) -> String {
    spell_out(&format!("{value:#}"), |character| {
        (character != '\n').then(|| format!("\\u{:04x}", u32::from(character)))
    })
}

/// Neutral text with some of its characters, counted in code points, highlighted.
pub(super) fn highlighted(text: &str, is_marked: impl Fn(usize) -> bool) -> String {
    let characters: Vec<(bool, char)> =
        text.chars().enumerate().map(|(index, character)| (is_marked(index), character)).collect();
    characters.chunk_by(|a, b| a.0 == b.0).map(styled_run).collect()
}

/// The characters are all marked, or all not.
fn styled_run(run: &[(bool, char)]) -> String {
    let style = if run[0].0 { MATCH } else { Style::new() };
    format!("{style}{}{style:#}", neutral(&run.iter().map(|(_, character)| character).collect::<String>()))
}

fn spell_out(text: &str, spelling: impl Fn(char) -> Option<String>) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match is_dangerous(character).then(|| spelling(character)).flatten() {
            Some(spelled) => safe += &spelled,
            None => safe.push(character),
        }
    }
    safe
}
