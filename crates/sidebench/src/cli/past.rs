//! `show` and `forget`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sidebench_journal::{FileAtRequest, ForgetRequest};
use sidebench_store::size_in_words;

use super::args::{Forget, Show};
use super::naming::{Place, absolute};
use super::terminal::{Printer, confirm, neutral, write_lines};
use crate::api::operations::journal;

/// A pipe or a file gets the exact bytes. A terminal gets text, with its control characters made visible.
pub(super) fn show(place: &Place, args: &Show, printer: &Printer) -> Result<()> {
    let when = place.when(&args.at)?;
    let is_exact = !printer.json && !io::stdout().is_terminal();
    let mut request = FileAtRequest {
        path: absolute(&args.file)?,
        at: when.time,
        before_change_id: when.change_id,
        bytes_from: is_exact.then_some(0),
    };
    if !is_exact {
        let file = place.call(journal::READ_AT, &request)?;
        return Ok(printer.print(&file, |out| write_lines(out, anstyle::Style::new(), "", &file.content))?);
    }
    while request.bytes_from.is_some() {
        let part = place.call(journal::READ_AT, &request)?;
        io::stdout().write_all(&BASE64_STANDARD.decode(part.content)?)?;
        request.bytes_from = part.next;
    }
    Ok(io::stdout().flush()?)
}

pub(super) fn forget(place: &Place, args: &Forget, printer: &Printer) -> Result<ExitCode> {
    let path = args.path.as_deref().map(absolute).transpose()?;
    if !args.yes {
        ensure!(printer.can_ask(), "forgetting cannot be undone, so without a terminal it needs --yes");
        let what = if args.kept { "the kept files" } else { "every earlier version and kept file" };
        let subject = neutral(path.as_deref().unwrap_or(&place.root));
        if !confirm(&format!("Erase {what} of {subject}? They can then not be brought back."))? {
            anstream::eprintln!("Nothing was erased.");
            return Ok(ExitCode::FAILURE);
        }
    }
    let done = place.call(journal::FORGET, &ForgetRequest { path, kept: args.kept })?;
    printer.print(&done, |out| match (done.forgotten, size_in_words(done.kept_bytes)) {
        (0, _) if args.kept => writeln!(out, "There was nothing to erase."),
        (0, _) => {
            writeln!(out, "It has no recorded change. Anything that a transcript quoted of it is erased.")
        }
        (1, freed) => writeln!(out, "Erased the content of 1 change, with {freed} of kept files."),
        (count, freed) => writeln!(out, "Erased the content of {count} changes, with {freed} of kept files."),
    })?;
    Ok(ExitCode::SUCCESS)
}
