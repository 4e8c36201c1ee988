//! Streams a run to the terminal until it ends, and puts its requests and questions to the person.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::Result;
use serde::Serialize;
use serde::de::IgnoredAny;
use sidebench_error::Code;
use sidebench_runs::{AnswerRequest, CancelRequest, RunDetails};
use sidebench_store::{
    InvocationId, Message, OptionKind, PermissionOption, PermissionRequest, Question, RunId, RunStatus,
};
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use super::attention::warn_of_destroyed;
use super::naming::{Place, short};
use super::question::{Form, HiddenTyping, request_for, write_field, write_message};
use super::terminal::{BOLD, DIM, Printer, neutral};
use super::transcript::{TranscriptWriter, write_ending, write_request};
use crate::api::operations::runs::{self as api, GetRun, ListMessages};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Following {
    /// The whole transcript as it is now.
    Glance,
    /// The whole transcript, and on to the end.
    Watch,
    /// The invocation that this command asked for, which Ctrl-C cancels.
    Own,
}

/// What wakes the follower.
enum Input {
    Event,
    StreamEnded,
    Interrupt,
    /// `None` at the end of the standard input.
    Typed(Option<String>),
}

struct Follower<'a> {
    place: &'a Place,
    printer: &'a Printer,
    run_id: RunId,
    /// Only this invocation's messages are shown.
    invocation_id: Option<InvocationId>,
    writer: TranscriptWriter,
    /// Kept only for the answer in JSON.
    messages: Vec<Message>,
    cursor: Option<i64>,
    /// The request that has been put to the person.
    asked: Option<PermissionRequest>,
    form: Option<Form>,
    hidden_typing: Option<HiddenTyping>,
    is_reading: bool,
    inputs: Sender<Input>,
}

#[derive(Serialize)]
struct RunWithMessages<'a> {
    #[serde(flatten)]
    run: &'a RunDetails,
    messages: &'a [Message],
}

pub(super) fn follow(place: &Place, run: &RunDetails, how: Following, printer: &Printer) -> Result<ExitCode> {
    let (inputs, inbox) = mpsc::channel();
    if how != Following::Glance {
        forward_events(place, &run.run.id, inputs.clone());
        // Even where Ctrl-C only leaves, the terminal has to get its echo back.
        forward_interrupts(inputs.clone())?;
    }
    let mut follower = Follower {
        place,
        printer,
        run_id: run.run.id.clone(),
        invocation_id: run.invocations.last().filter(|_| how == Following::Own).map(|last| last.id.clone()),
        writer: TranscriptWriter::new((how != Following::Own).then_some(run)),
        messages: vec![],
        cursor: None,
        asked: None,
        form: None,
        hidden_typing: None,
        is_reading: false,
        inputs,
    };
    if run.run.status == RunStatus::Queued && how != Following::Glance {
        follower.remark("Queued behind other runs.")?;
    }
    let mut is_cancelled = false;
    loop {
        let run = follower.catch_up(how == Following::Glance)?;
        let own =
            run.invocations.iter().find(|invocation| Some(&invocation.id) == follower.invocation_id.as_ref());
        let status = own.map_or(run.run.status, |invocation| invocation.status);
        if how == Following::Glance || status.has_ended() {
            follower.show(|writer, out| writer.end_line(out))?;
            printer.print(&RunWithMessages { run: &run, messages: &follower.messages }, |out| {
                write_ending(out, &run)
            })?;
            if how != Following::Glance {
                warn_of_destroyed(&place.client, &run)?;
            }
            let is_success = how == Following::Glance || status == RunStatus::Completed;
            return Ok(if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        follower.ask(run.pending_permission)?;
        follower.put_question(run.pending_question)?;
        for input in inbox.recv().into_iter().chain(inbox.try_iter()) {
            match input {
                Input::Event => {}
                Input::StreamEnded => {
                    anyhow::bail!("the daemon stopped; sidebench resume {} goes on", short(&run.run.id))
                }
                Input::Interrupt if is_cancelled || how != Following::Own => return Ok(ExitCode::FAILURE),
                Input::Interrupt => {
                    is_cancelled = true;
                    follower.cancel()?;
                }
                Input::Typed(line) => follower.answer(line.as_deref())?,
            }
        }
    }
}

/// A send fails only once the follower has ended, and the process with it.
fn forward_events(place: &Place, run_id: &RunId, inputs: Sender<Input>) {
    let events = place.client.follow::<IgnoredAny>(&format!("run_id={run_id}"));
    thread::spawn(move || {
        for _ in events {
            let _ = inputs.send(Input::Event);
        }
        let _ = inputs.send(Input::StreamEnded);
    });
}

fn forward_interrupts(inputs: Sender<Input>) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT])?;
    thread::spawn(move || {
        for _ in signals.forever() {
            let _ = inputs.send(Input::Interrupt);
        }
    });
    Ok(())
}

impl Follower<'_> {
    /// Shows the new messages, and gives the run as it was before them, so that none follows its end.
    fn catch_up(&mut self, work: bool) -> Result<RunDetails> {
        let client = &self.place.client;
        let run = client.call(api::GET, &GetRun { work, ..GetRun::of(&self.run_id) })?;
        loop {
            let request = ListMessages { run_id: self.run_id.clone(), after: self.cursor, limit: None };
            let page = client.call(api::MESSAGES, &request)?;
            self.cursor = Some(page.next);
            for message in page.messages {
                if self.invocation_id.as_ref().is_some_and(|id| message.invocation_id != *id) {
                    continue;
                }
                self.show(|writer, out| writer.write(out, &message))?;
                if self.printer.json {
                    self.messages.push(message);
                }
            }
            if !page.more {
                return Ok(run);
            }
        }
    }

    fn ask(&mut self, request: Option<PermissionRequest>) -> Result<()> {
        if request.as_ref().map(|new| &new.request_id) == self.asked.as_ref().map(|old| &old.request_id) {
            return Ok(());
        }
        self.asked.clone_from(&request);
        let Some(request) = request.filter(|_| !self.printer.json) else { return Ok(()) };
        self.show(|writer, out| {
            writer.end_line(out)?;
            write_request(out, &request)
        })?;
        self.prompt()
    }

    fn prompt(&mut self) -> Result<()> {
        let choices = if self.option_for_always().is_some() { "y/n, or a for always" } else { "y/n" };
        self.read_line(&format!("{BOLD}Allow?{BOLD:#} [{choices}] "))
    }

    fn put_question(&mut self, question: Option<Question>) -> Result<()> {
        if question.as_ref().map(|new| &new.request_id)
            == self.form.as_ref().map(|old| &old.question.request_id)
        {
            return Ok(());
        }
        (self.form, self.hidden_typing) = (question.clone().map(Form::new), None);
        let Some(question) = question.filter(|_| !self.printer.json) else { return Ok(()) };
        self.show(|writer, out| {
            writer.end_line(out)?;
            write_message(out, &question)
        })?;
        self.ask_field()
    }

    fn ask_field(&mut self) -> Result<()> {
        let Some(form) = &self.form else { return Ok(()) };
        let prompt = form.prompt();
        if let Some(field) = form.field().cloned() {
            self.show(|writer, out| writer.end_line(out).and_then(|()| write_field(out, &field)))?;
            self.hidden_typing = field.secret.then(HiddenTyping::begin).flatten();
        }
        self.read_line(&prompt)
    }

    /// Takes one field's answer, and sends the form once it is full. One that is refused is asked again.
    fn fill_in(&mut self, line: &str) -> Result<()> {
        let Some(form) = &mut self.form else { return Ok(()) };
        let declines = line.trim() == "-";
        if !declines && let Err(error) = form.take(line) {
            self.remark(&format!("Try again: {}.", neutral(&error.to_string())))?;
            return self.ask_field();
        }
        if !declines && form.field().is_some() {
            return self.ask_field();
        }
        let request = request_for(&self.run_id, &form.question, (!declines).then(|| form.content()));
        match self.place.client.call(api::ANSWER, &request) {
            Err(error) if error.code == Code::InvalidRequest => {
                *form = Form::new(form.question.clone());
                self.remark(&format!("Try again: {}.", neutral(&error.message)))?;
                self.ask_field()
            }
            answer => unless_stale(answer),
        }
    }

    fn read_line(&mut self, prompt: &str) -> Result<()> {
        self.show(|writer, out| writer.open_line(out, prompt))?;
        // Keys that were pressed before the question are no answer to it.
        if io::stdin().is_terminal() {
            let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
        }
        if !std::mem::replace(&mut self.is_reading, true) {
            let inputs = self.inputs.clone();
            thread::spawn(move || inputs.send(Input::Typed(io::stdin().lines().next().and_then(Result::ok))));
        }
        Ok(())
    }

    fn answer(&mut self, line: Option<&str>) -> Result<()> {
        (self.is_reading, self.hidden_typing) = (false, None);
        if line.is_some() && io::stdin().is_terminal() {
            self.writer.note_line_ended();
        }
        let id = short(&self.run_id);
        let (asked, line) = match (&self.asked, &self.form, line) {
            (Some(asked), _, Some(line)) => (asked, line),
            (Some(_), _, None) => {
                return self.remark(&format!("Answer in the page, or with: sidebench runs --follow {id}"));
            }
            (None, Some(_), Some(line)) => return self.fill_in(line),
            (None, Some(_), None) => {
                return self.remark(&format!("Answer in the page, or with: sidebench answer {id} ANSWER"));
            }
            (None, None, _) => return Ok(()),
        };
        let (allow, option_id) = match (line.trim().to_lowercase().as_str(), self.option_for_always()) {
            ("y" | "yes", _) => (Some(true), None),
            ("n" | "no", _) => (Some(false), None),
            ("a" | "always", Some(option)) => (None, Some(option.id.clone())),
            _ => return self.prompt(),
        };
        let request = AnswerRequest {
            run_id: self.run_id.clone(),
            request_id: asked.request_id.clone(),
            allow,
            option_id,
            content: None,
        };
        unless_stale(self.place.client.call(api::ANSWER, &request))
    }

    fn cancel(&mut self) -> Result<()> {
        self.remark("Cancelling.")?;
        let request =
            CancelRequest { run_id: self.run_id.clone(), invocation_id: self.invocation_id.clone() };
        unless_stale(self.place.client.call(api::CANCEL, &request))
    }

    fn option_for_always(&self) -> Option<&PermissionOption> {
        self.asked.as_ref()?.options.iter().find(|option| option.kind == OptionKind::AllowAlways)
    }

    fn remark(&mut self, remark: &str) -> Result<()> {
        self.show(|writer, out| {
            writer.end_line(out)?;
            writeln!(out, "{DIM}{remark}{DIM:#}")
        })
    }

    /// Writes for a person at once. With `--json` it writes nothing.
    fn show(
        &mut self,
        write: impl FnOnce(&mut TranscriptWriter, &mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if self.printer.json {
            return Ok(());
        }
        self.printer.print(&(), |out| write(&mut self.writer, out))?;
        Ok(io::stdout().flush()?)
    }
}

/// It is no failure if the page, or the run itself, got there first.
fn unless_stale(answer: sidebench_error::Result<RunDetails>) -> Result<()> {
    match answer {
        Err(error) if error.code != Code::Stale => Err(error.into()),
        _ => Ok(()),
    }
}
