//! Reads a file as it was at a moment.

use std::io::{Cursor, Read, Seek, SeekFrom};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{ChangeId, FileState, Time};
use sidebench_text::decode;
use sidebench_workspace::files::{binary, too_large};
use sidebench_workspace::{Extent, Workspace, is_secret};

use super::Moment;
use super::files::{Past, Then};
use crate::earlier::Earlier;

const PART_BYTES: u64 = 8 << 20;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileAtRequest {
    /// Its name then, or its name now.
    pub path: String,
    pub at: Option<Time>,
    /// In place of `at`: just before this change.
    pub before_change_id: Option<ChangeId>,
    /// Asks for the exact bytes from this offset on, in base64 and 8 MiB at a time, in place of the text.
    pub bytes_from: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FileAt {
    /// Its name then.
    pub path: String,
    pub size: u64,
    /// The text, or with `bytes_from` those bytes in base64.
    pub content: String,
    /// The `bytes_from` that goes on from here, if there is more.
    pub next: Option<u64>,
}

trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

pub fn read_at(workspace: &Workspace, request: &FileAtRequest) -> Result<FileAt> {
    let asked = workspace.recorded_path(&request.path)?;
    workspace.recorder().catch_up(Extent::Workspace);
    let moment = Moment::of(workspace, request.at, request.before_change_id)?.require_known(workspace)?;
    let only = std::slice::from_ref(&asked);
    let past = Past::at(workspace, moment, Some(only))?;
    let renamed =
        past.files(Some(only)).into_iter().find(|file| file.path == asked && file.then != Then::Nothing);
    let path =
        renamed.filter(|_| past.then(&asked) == Some(Then::Nothing)).map_or(asked, |file| file.earlier_path);
    if is_secret(&path) {
        let message = format!("{path} is a secret file, whose earlier bytes are never shown");
        return Err(Error::new(
            Code::NotStored,
            message,
            "An undo or a rewind can put them back in their place.",
        ));
    }
    let mut source = open(workspace, &past, &path)?;
    let size = source.seek(SeekFrom::End(0)).about(&path)?;
    let max_bytes = workspace.settings().max_file_bytes;
    if request.bytes_from.is_none() && size > max_bytes as u64 {
        return Err(too_large(&path, max_bytes));
    }
    let start = request.bytes_from.unwrap_or(0).min(size);
    let mut bytes = Vec::new();
    source.seek(SeekFrom::Start(start)).about(&path)?;
    source.take(request.bytes_from.map_or(size, |_| PART_BYTES)).read_to_end(&mut bytes).about(&path)?;
    let content = match request.bytes_from {
        Some(_) => BASE64_STANDARD.encode(&bytes),
        None => decode(&bytes).map_err(|why| binary(&path, why))?.0.into_owned(),
    };
    let next = Some(start + bytes.len() as u64).filter(|end| *end < size && !bytes.is_empty());
    Ok(FileAt { path, size, content, next })
}

fn open(workspace: &Workspace, past: &Past, path: &str) -> Result<Box<dyn Source>> {
    let not_stored = |why: &str| {
        Error::new(
            Code::NotStored,
            format!("{path} as it was then is not stored: {why}"),
            "journal::log shows what is recorded of it.",
        )
        .for_people("The file's history shows what is recorded of it.")
    };
    let known = workspace.store().read(|db| db.known_file(workspace.id(), path))?;
    let state = match (past.then(path), known) {
        (Some(Then::File(state)), _) if state.is_folder() => {
            return Err(Error::invalid(format!("{path} was a folder"), "Name a file."));
        }
        (Some(Then::File(state)), _) => state,
        (None, Some(known)) => known.state,
        (Some(Then::Unknown), _) => return Err(not_stored("that part of its history is missing")),
        (None, None) if workspace.files().size_and_time(path).is_some() => {
            return Err(not_stored("it is a folder, or an ignored file that no run has changed since"));
        }
        (Some(Then::Nothing), _) | (None, None) => {
            return Err(Error::new(
                Code::NotFound,
                format!("there was no {path} then"),
                "journal::log shows when it came and went.",
            )
            .for_people("The file's history shows when it came and went."));
        }
    };
    match past.content(workspace, path, state)? {
        Some(Earlier::Stored(bytes)) => Ok(Box::new(Cursor::new(bytes))),
        Some(Earlier::Kept(name)) => Ok(Box::new(workspace.files().open_kept(&name)?)),
        _ => on_disk(workspace, past, path, state)?.ok_or_else(|| {
            not_stored(past.kept(state).map_or("it was forgotten, or too large", |kept| kept.state.reason()))
        }),
    }
}

/// A file whose bytes have not changed since need not have been stored. It may have another name by now.
fn on_disk(
    workspace: &Workspace,
    past: &Past,
    path: &str,
    state: FileState,
) -> Result<Option<Box<dyn Source>>> {
    let moved =
        past.files(None).into_iter().find(|file| file.earlier_path == path && file.then != Then::Nothing);
    let name = moved.map_or(path.into(), |file| file.path);
    Ok(workspace.files().open_if(&name, state.version)?.map(|file| Box::new(file) as Box<dyn Source>))
}
