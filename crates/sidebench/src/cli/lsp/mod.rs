//! `lsp`: a language server for every file, beside the user's own. It starts no daemon and opens no folder.
//!
//! The `server` owns the editor's `document`s and never waits for the daemon. The `link` does that, in order, on a thread
//! of its own. `showing` turns the daemon's marks into the protocol's terms, and `commands` carries out the actions.

mod commands;
mod document;
mod link;
mod server;
mod showing;

use std::io::{self, BufRead, ErrorKind, Read};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::Result;
use lsp_server::{Message, RequestId};
use sidebench_journal::Marks;
use signal_hook::consts::SIGHUP;

use self::server::Server;
use crate::daemon::Home;

const LENGTH_HEADER: &[u8] = b"Content-Length";
const MAX_LENGTH_DIGITS: usize = 9;

/// All that the server reacts to.
enum Input {
    Editor(Message),
    EditorGone,
    /// What is shown in this file, or in those beneath this folder, may be out of date.
    Outdated(PathBuf),
    /// `None` if the daemon has nothing to say of the document.
    Marks(String, Option<Marks>),
    Tell(Severity, String),
    OpenLink(String),
    /// The link is done with this request, and with all before it.
    Done(RequestId),
}

/// The numbers are the protocol's, for messages and for diagnostics.
#[derive(Clone, Copy)]
enum Severity {
    Error = 1,
    Warning = 2,
    Information = 3,
}

pub(super) fn run(home: &Home) -> Result<ExitCode> {
    // An editor that quits right after a save hangs up, and the save still has to be reported.
    signal_hook::flag::register(SIGHUP, Arc::default())?;
    let (inputs, inbox) = mpsc::channel();
    let (jobs, worker) = link::start(home, &inputs);
    thread::spawn(move || read_editor(io::stdin().lock(), &inputs));
    let was_shut_down = Server::new(home.clone(), jobs).serve(&inbox);
    let _ = worker.join();
    Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A malformed message is passed over, up to the next that has a length.
fn read_editor(mut input: impl BufRead, inputs: &mpsc::Sender<Input>) {
    while skip_past(&mut input, LENGTH_HEADER) {
        match read_message(&mut input) {
            Ok(Some(message)) => _ = inputs.send(Input::Editor(message)),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                anstream::eprintln!("sidebench: a message from the editor is malformed, and was passed over");
            }
            _ => break,
        }
    }
    let _ = inputs.send(Input::EditorGone);
}

/// Reads on from the name of the length header. The library takes as much memory as that asks for.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let mut length = Vec::new();
    input.read_until(b'\n', &mut length)?;
    if length.iter().filter(|byte| byte.is_ascii_digit()).count() > MAX_LENGTH_DIGITS {
        return Err(ErrorKind::InvalidData.into());
    }
    Message::read(&mut LENGTH_HEADER.chain(&*length).chain(input))
}

/// Says whether `word` came before the end. Its first letter must not recur in it.
fn skip_past(input: &mut impl BufRead, word: &[u8]) -> bool {
    let mut matched = 0;
    for byte in input.bytes().map_while(Result::ok) {
        matched = if byte.eq_ignore_ascii_case(&word[matched]) {
            matched + 1
        } else {
            usize::from(byte.eq_ignore_ascii_case(&word[0]))
        };
        if matched == word.len() {
            return true;
        }
    }
    false
}
