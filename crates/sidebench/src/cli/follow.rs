//! Streams a run to the terminal until it ends, and puts its requests for permission to the person.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::Result;
use serde_json::{Value, json};
use sidebench_error::Code;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use super::client::items;
use super::naming::{Place, short};
use super::terminal::{BOLD, DIM, Printer};
use super::text;
use super::transcript::{Narrator, write_ending, write_request};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Following {
    /// The whole transcript as it is now.
    Glance,
    /// The whole transcript, and on to the end.
    Watch,
    /// The invocation that this command asked for, which Ctrl-C cancels.
    Own,
}

enum Happening {
    Event,
    StreamEnded,
    Interrupt,
    /// `None` at the end of the input.
    Typed(Option<String>),
}

struct Follower<'a> {
    place: &'a Place,
    printer: &'a Printer,
    run_id: Value,
    /// Only this invocation's messages are shown.
    invocation_id: Option<Value>,
    narrator: Narrator,
    messages: Vec<Value>,
    cursor: Value,
    /// The request that has been put to the person.
    asked: Value,
    is_reading: bool,
    happenings: Sender<Happening>,
}

pub(super) fn follow(place: &Place, run: &Value, how: Following, printer: &Printer) -> Result<ExitCode> {
    let (happenings, inbox) = mpsc::channel();
    let invocation_id =
        items(&run["invocations"]).last().filter(|_| how == Following::Own).map(|last| last["id"].clone());
    if how != Following::Glance {
        let (events, sender) =
            (place.client.follow(&format!("run_id={}", text(&run["id"]))), happenings.clone());
        thread::spawn(move || {
            events
                .map(|_| Happening::Event)
                .chain([Happening::StreamEnded])
                .try_for_each(|it| sender.send(it))
        });
    }
    if how == Following::Own {
        let (mut signals, sender) = (Signals::new([SIGINT])?, happenings.clone());
        thread::spawn(move || signals.forever().try_for_each(|_| sender.send(Happening::Interrupt)));
    }
    let mut follower = Follower {
        narrator: Narrator::new(how != Following::Own),
        run_id: run["id"].clone(),
        messages: vec![],
        cursor: Value::Null,
        asked: Value::Null,
        is_reading: false,
        place,
        printer,
        invocation_id,
        happenings,
    };
    if run["status"] == "queued" && how != Following::Glance {
        follower.remark("Queued behind other runs.")?;
    }
    let mut is_cancelled = false;
    loop {
        let mut run = follower.catch_up()?;
        let own = items(&run["invocations"])
            .iter()
            .find(|each| Some(&each["id"]) == follower.invocation_id.as_ref());
        let status = text(&own.unwrap_or(&run)["status"]).to_owned();
        if how == Following::Glance
            || !matches!(status.as_str(), "queued" | "running" | "waiting" | "cancelling")
        {
            follower.say(|narrator, out| narrator.end_line(out))?;
            run["messages"] = std::mem::take(&mut follower.messages).into();
            printer.print(&run, |out| write_ending(out, &run))?;
            return Ok(if how == Following::Glance || status == "completed" {
                ExitCode::SUCCESS
            } else {
                ExitCode::FAILURE
            });
        }
        follower.ask(&run["pending_permission"])?;
        for happening in inbox.recv().into_iter().chain(inbox.try_iter()) {
            match happening {
                Happening::Event => {}
                Happening::StreamEnded => {
                    anyhow::bail!("the daemon stopped; sidebench resume {} goes on", short(&run["id"]))
                }
                Happening::Interrupt if is_cancelled => return Ok(ExitCode::FAILURE),
                Happening::Interrupt => {
                    is_cancelled = true;
                    follower.remark("Cancelling.")?;
                    follower.steer("runs::cancel", json!({ "invocation_id": follower.invocation_id }))?;
                }
                Happening::Typed(line) => follower.answer(line.as_deref())?,
            }
        }
    }
}

impl Follower<'_> {
    /// Shows the new messages, and gives the run as it was before them, so that none follows its end.
    fn catch_up(&mut self) -> Result<Value> {
        let run = self.place.client.call("runs::get", &json!({ "run_id": self.run_id }))?;
        loop {
            let page = self
                .place
                .client
                .call("runs::messages", &json!({ "run_id": self.run_id, "after": self.cursor }))?;
            self.cursor = page["next"].clone();
            for message in items(&page["messages"]) {
                if self.invocation_id.as_ref().is_none_or(|id| message["invocation_id"] == *id) {
                    self.say(|narrator, out| narrator.tell(out, message))?;
                    self.messages.extend(self.printer.json.then(|| message.clone()));
                }
            }
            if page["more"] != true {
                return Ok(run);
            }
        }
    }

    fn ask(&mut self, request: &Value) -> Result<()> {
        if request["request_id"] == self.asked["request_id"] {
            return Ok(());
        }
        self.asked = request.clone();
        if request.is_null() || self.printer.json {
            return Ok(());
        }
        self.say(|narrator, out| narrator.end_line(out).and_then(|()| write_request(out, request)))?;
        self.prompt()
    }

    fn prompt(&mut self) -> Result<()> {
        let choices = if always(&self.asked).is_some() { "y/n, or a for always" } else { "y/n" };
        self.say(|narrator, out| narrator.open_line(out, &format!("{BOLD}Allow?{BOLD:#} [{choices}] ")))?;
        // Keys that were pressed before the question are no answer to it.
        if io::stdin().is_terminal() {
            let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
        }
        if !std::mem::replace(&mut self.is_reading, true) {
            let sender = self.happenings.clone();
            thread::spawn(move || {
                sender.send(Happening::Typed(io::stdin().lines().next().and_then(Result::ok)))
            });
        }
        Ok(())
    }

    fn answer(&mut self, line: Option<&str>) -> Result<()> {
        self.is_reading = false;
        if line.is_some() && io::stdin().is_terminal() {
            self.narrator.note_line_ended();
        }
        let mut answer = match (line.map(|line| line.trim().to_lowercase()).as_deref(), always(&self.asked)) {
            _ if self.asked.is_null() => return Ok(()),
            (None, _) => {
                return self.remark(&format!(
                    "Answer in the page, or with: sidebench runs --follow {}",
                    short(&self.run_id)
                ));
            }
            (Some("y" | "yes"), _) => json!({ "allow": true }),
            (Some("n" | "no"), _) => json!({ "allow": false }),
            (Some("a" | "always"), Some(option)) => json!({ "option_id": option["id"] }),
            _ => return self.prompt(),
        };
        answer["request_id"] = self.asked["request_id"].clone();
        self.steer("runs::answer", answer)
    }

    /// It is no failure if the page, or the run itself, got there first.
    fn steer(&self, operation: &str, mut request: Value) -> Result<()> {
        request["run_id"] = self.run_id.clone();
        match self.place.client.call(operation, &request) {
            Err(error) if error.code != Code::Stale => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn remark(&mut self, remark: &str) -> Result<()> {
        self.say(|narrator, out| narrator.end_line(out).and_then(|()| writeln!(out, "{DIM}{remark}{DIM:#}")))
    }

    fn say(&mut self, write: impl FnOnce(&mut Narrator, &mut dyn Write) -> io::Result<()>) -> Result<()> {
        if self.printer.json {
            return Ok(());
        }
        self.printer.print(&Value::Null, |out| write(&mut self.narrator, out))?;
        Ok(io::stdout().flush()?)
    }
}

fn always(request: &Value) -> Option<&Value> {
    items(&request["options"]).iter().find(|option| option["kind"] == "allow_always")
}
