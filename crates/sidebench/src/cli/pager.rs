//! Shows long output through the pager that git would use.

use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use serde::Serialize;
use sidebench_process::start_in_foreground;

use super::terminal::Printer;

/// The status with which a shell says that it found no such program.
const NOT_FOUND: i32 = 127;

/// The shell command that the person has chosen in git's settings or variables. `name` is `GIT_PAGER` or `GIT_EDITOR`.
pub(super) fn chosen_for_git(name: &str) -> Option<String> {
    let mut git = Command::new("git");
    git.args(["var", name]).stdout(Stdio::piped()).stderr(Stdio::null());
    let output = start_in_foreground(git).ok()?.wait_with_output().ok()?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned()).filter(|command| !command.is_empty())
}

impl Printer {
    /// As [`Self::print`], through the pager if the output is a terminal.
    pub(super) fn page(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let pager = (!self.json && io::stdout().is_terminal()).then(|| chosen_for_git("GIT_PAGER")).flatten();
        let Some(pager) = pager else { return self.print(value, for_people) };
        let mut text = Vec::new();
        for_people(&mut text)?;
        let mut command = Command::new("sh");
        command.args(["-c", &pager]).stdin(Stdio::piped());
        if std::env::var_os("LESS").is_none() {
            command.env("LESS", "FRX");
        }
        // Ctrl-C is the pager's, which would otherwise be left behind with the terminal.
        signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default())?;
        let mut child = start_in_foreground(command)?;
        if let Some(input) = child.stdin.take() {
            let colours = anstream::AutoStream::choice(&io::stdout());
            // The person may leave the pager before it has read everything.
            let _ = anstream::AutoStream::new(Box::new(input) as Box<dyn Write>, colours).write_all(&text);
        }
        if child.wait()?.code() == Some(NOT_FOUND) { anstream::stdout().write_all(&text) } else { Ok(()) }
    }
}
