//! An agent's question in a terminal: `answer`, and the form that a follower fills in one field at a time.

use std::io::{self, Write};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Map, Number, Value};
use sidebench_runs::AnswerRequest;
use sidebench_store::{Choice, FieldKind, Question, QuestionField, RunId};

use super::args::Answer;
use super::naming::{Place, short};
use super::terminal::{BOLD, DIM, MATCH, Printer, neutral, neutral_lines};
use crate::api::operations::runs as api;

/// A question, with the answers so far.
pub(super) struct Form {
    pub(super) question: Question,
    /// The index of the field that is being asked.
    next: usize,
    content: Map<String, Value>,
}

pub(super) fn answer(place: &Place, args: &Answer, printer: &Printer) -> Result<()> {
    let run = place.only_run(&args.run, |details| details.pending_question.is_some())?;
    let id = short(&run.run.id);
    if run.pending_permission.is_some() {
        bail!("run {id} asks for permission; answer that with: sidebench runs --follow {id}");
    }
    let question = run.pending_question.with_context(|| format!("run {id} has no question"))?;
    if args.answers.is_empty() && !args.decline {
        return Ok(printer.print(&question, |out| write_whole(out, &question))?);
    }
    let content = (!args.decline).then(|| content_of(&question, &args.answers)).transpose()?;
    let run = place.client.call(api::ANSWER, &request_for(&run.run.id, &question, content))?;
    Ok(printer.print(&run, |out| {
        writeln!(out, "Run {id} goes on. Follow it with `sidebench runs --follow {id}`.")
    })?)
}

/// Without `content`, it declines.
pub(super) fn request_for(
    run_id: &RunId,
    question: &Question,
    content: Option<Map<String, Value>>,
) -> AnswerRequest {
    let (run_id, request_id) = (run_id.clone(), question.request_id.clone());
    AnswerRequest { run_id, request_id, allow: content.is_none().then_some(false), option_id: None, content }
}

/// The words before any `FIELD=ANSWER` answer the first field.
fn content_of(question: &Question, words: &[String]) -> Result<Map<String, Value>> {
    let mut typed: Vec<(&QuestionField, String)> = Vec::new();
    for word in words {
        let field_named = |name| question.fields.iter().find(|field| field.name == name);
        match (
            word.split_once('=').and_then(|(name, text)| Some((field_named(name)?, text))),
            typed.last_mut(),
        ) {
            (Some((field, text)), _) => typed.push((field, text.into())),
            (None, Some((_, text))) => *text += &format!(" {word}"),
            (None, None) => typed.extend(question.fields.first().map(|field| (field, word.clone()))),
        }
    }
    typed.into_iter().map(|(field, text)| Ok((field.name.clone(), value_of(field, &text)?))).collect()
}

fn value_of(field: &QuestionField, typed: &str) -> Result<Value> {
    let text = typed.trim();
    Ok(match field.kind {
        FieldKind::Text => text.into(),
        FieldKind::Number | FieldKind::Integer => {
            text.parse::<Number>().map_err(|_| anyhow!("{text:?} is not a number"))?.into()
        }
        FieldKind::Boolean => match text.to_lowercase().as_str() {
            "y" | "yes" | "true" => true.into(),
            "n" | "no" | "false" => false.into(),
            _ => bail!("{text:?} is neither yes nor no"),
        },
        FieldKind::OneOf => chosen(field, text)?,
        // A choice may have a comma in it.
        FieldKind::AnyOf if let Ok(only) = chosen(field, text) => vec![only].into(),
        FieldKind::AnyOf => {
            text.split(',').map(|each| chosen(field, each.trim())).collect::<Result<Vec<_>>>()?.into()
        }
    })
}

/// A choice is typed as it is shown, or by its number.
fn chosen(field: &QuestionField, typed: &str) -> Result<Value> {
    let by_number =
        || field.choices.get(typed.parse::<usize>().ok().filter(|_| is_numbered(field))?.checked_sub(1)?);
    match Choice::find(&field.choices, typed).or_else(by_number) {
        Some(choice) => Ok(choice.value.clone().into()),
        None if field.choices.is_empty() => Ok(typed.into()),
        None => bail!("{typed:?} is none of the choices: {}", Choice::list(&field.choices)),
    }
}

/// Choices that are numbers themselves get no others.
fn is_numbered(field: &QuestionField) -> bool {
    field
        .choices
        .iter()
        .flat_map(|choice| [&choice.value, &choice.name])
        .all(|text| text.parse::<usize>().is_err())
}

impl Form {
    pub(super) fn new(question: Question) -> Self {
        Self { question, next: 0, content: Map::new() }
    }

    /// `None` once all have been asked.
    pub(super) fn field(&self) -> Option<&QuestionField> {
        self.question.fields.get(self.next)
    }

    pub(super) fn content(&self) -> Map<String, Value> {
        self.content.clone()
    }

    /// Takes the answer to the field that is being asked.
    pub(super) fn take(&mut self, line: &str) -> Result<()> {
        let Some(field) = self.question.fields.get(self.next) else { return Ok(()) };
        let value = if line.trim().is_empty() { field.default.clone() } else { Some(value_of(field, line)?) };
        if value.is_none() && field.required {
            bail!("this needs an answer");
        }
        self.content.extend(value.map(|value| (field.name.clone(), value)));
        self.next += 1;
        Ok(())
    }

    /// What stands before the cursor.
    pub(super) fn prompt(&self) -> String {
        let Some(field) = self.field() else { return format!("{DIM}[Enter accepts, - declines]{DIM:#} ") };
        let how = match field.kind {
            FieldKind::OneOf => "one choice, ",
            FieldKind::AnyOf => "choices with commas between, ",
            FieldKind::Boolean => "y/n, ",
            _ => "",
        };
        let blank = match &field.default {
            Some(default) => format!("Enter for {}, ", neutral(&default.to_string())),
            None if field.required => String::new(),
            None => "Enter skips, ".into(),
        };
        format!("{BOLD}Answer{BOLD:#} [{how}{blank}- declines] ")
    }
}

pub(super) fn write_message(out: &mut dyn Write, question: &Question) -> io::Result<()> {
    writeln!(out, "{MATCH}The agent asks:{MATCH:#} {}", neutral_lines(&question.message))
}

pub(super) fn write_field(out: &mut dyn Write, field: &QuestionField) -> io::Result<()> {
    let about = field.description.as_deref().map(neutral).unwrap_or_default();
    writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}{about}{DIM:#}", neutral(&field.title))?;
    for (number, choice) in (1..).zip(&field.choices) {
        let mark = if is_numbered(field) { format!("{number}.") } else { "•".into() };
        let about = choice.description.as_deref().map(neutral).unwrap_or_default();
        writeln!(out, "  {mark} {}  {DIM}{about}{DIM:#}", neutral(&choice.name))?;
    }
    Ok(())
}

fn write_whole(out: &mut dyn Write, question: &Question) -> io::Result<()> {
    write_message(out, question)?;
    for field in &question.fields {
        write!(out, "{DIM}{}={DIM:#} ", neutral(&field.name))?;
        write_field(out, field)?;
    }
    Ok(())
}

/// Keeps the terminal from showing what is typed, until it is dropped.
pub(super) struct HiddenTyping(rustix::termios::Termios);

impl HiddenTyping {
    /// `None` without a terminal.
    pub(super) fn begin() -> Option<Self> {
        use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
        let before = tcgetattr(io::stdin()).ok()?;
        let mut hidden = before.clone();
        hidden.local_modes = hidden.local_modes.difference(LocalModes::ECHO) | LocalModes::ECHONL;
        tcsetattr(io::stdin(), OptionalActions::Now, &hidden).ok().map(|()| Self(before))
    }
}

impl Drop for HiddenTyping {
    fn drop(&mut self) {
        let _ = rustix::termios::tcsetattr(io::stdin(), rustix::termios::OptionalActions::Now, &self.0);
    }
}
