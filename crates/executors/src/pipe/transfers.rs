//! Sends files from one side's workspace to the other's, in either direction.

use std::collections::BTreeSet;
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Take, Write};

use serde::{Deserialize, Serialize};
use sidebench_error::{Error, IoContext, Result};
use sidebench_store::{Cause, Evidence, FileState};
use sidebench_workspace::Workspace;
use sidebench_workspace::files::Content;

use super::wire;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Transfer {
    pub(crate) path: String,
    /// What the receiver must still have there.
    pub(crate) expected: Option<FileState>,
    pub(crate) new: Option<FileState>,
    /// Set if the far side's tracer saw the run write it.
    #[serde(skip)]
    pub(crate) evidence: Option<Evidence>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Put,
    /// The file has changed since, on one side or the other.
    Overtaken,
    Failed(Error),
}

/// The content of a file in a certain state, from the journal or else from the disk.
pub(crate) fn content(workspace: &Workspace, path: &str, state: FileState) -> Option<Content<'static>> {
    let stored = workspace.store().read(|db| db.blob(state.version)).ok().flatten();
    let on_disk =
        || workspace.files().export(path).ok().flatten().filter(|(now, _)| now.version == state.version);
    stored.map(Content::from).or_else(|| on_disk().map(|(_, content)| content))
}

pub(crate) fn send(workspace: &Workspace, transfers: &[Transfer], to: impl Write) -> io::Result<()> {
    let mut to = BufWriter::new(to);
    for (path, new) in transfers.iter().filter_map(|transfer| Some((&transfer.path, transfer.new?))) {
        let content = content(workspace, path, new);
        wire::send(&mut to, &content.as_ref().map(|content| content.length))?;
        let Some(Content { length, mut bytes }) = content else { continue };
        if io::copy(&mut bytes, &mut to)? != length {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        // A file that is too large to hold is read as it is sent, and may have changed meanwhile.
        let is_held = length <= workspace.settings().max_file_bytes as u64;
        wire::send(&mut to, &(is_held || self::content(workspace, path, new).is_some()))?;
    }
    to.flush()
}

/// One file's bytes. If the sender then reports that the file changed, the last read fails, so nothing is written.
struct IncomingFile<R> {
    bytes: Take<R>,
    is_intact: Option<bool>,
}

impl<R: Read> Read for IncomingFile<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.limit() > 0 {
            return self.bytes.read(buffer);
        }
        let is_intact = self.is_intact.map_or_else(|| wire::receive(self.bytes.get_mut()), Ok)?;
        self.is_intact = Some(is_intact);
        if is_intact { Ok(0) } else { Err(ErrorKind::InvalidData.into()) }
    }
}

/// Takes what [`send`] sent, and records it. No path may occur twice.
pub(crate) fn receive(
    workspace: &Workspace,
    transfers: &[Transfer],
    from: impl Read,
) -> Result<Vec<Outcome>> {
    let mut from = BufReader::new(from);
    let batch = workspace.files().begin_exclusive_batch();
    batch.preserve_all(&Vec::from_iter(transfers.iter().map(|transfer| transfer.path.as_str())))?;
    let mut results: Vec<Result<bool>> = transfers.iter().map(|_| Ok(false)).collect();
    // Removals go first, since a folder may take the name of a file, or a file that of a folder.
    for (Transfer { path, expected, .. }, result) in
        transfers.iter().zip(&mut results).filter(|(it, _)| it.new.is_none())
    {
        *result = batch.put(path, *expected, None);
    }
    for (Transfer { path, expected, new, .. }, result) in transfers.iter().zip(&mut results) {
        let Some(new) = new else { continue };
        *result = wire::receive::<Option<u64>>(&mut from).about(path).and_then(|length| {
            let Some(length) = length else { return Ok(false) };
            let mut bytes = IncomingFile { bytes: from.by_ref().take(length), is_intact: None };
            let put =
                batch.put(path, *expected, Some((new.mode, Content { length, bytes: Box::new(&mut bytes) })));
            let drained = io::copy(&mut bytes, &mut io::sink()).about(path);
            if bytes.is_intact == Some(false) { Ok(false) } else { drained.and(put) }
        });
    }
    let put = transfers.iter().zip(&results).filter(|(_, result)| **result == Ok(true));
    let mut put: Vec<&Transfer> = put.map(|(transfer, _)| transfer).collect();
    while let Some(&Transfer { evidence, .. }) = put.first() {
        let alike = put.extract_if(.., |put| put.evidence == *evidence).map(|it| it.path.clone());
        batch.record(&alike.collect::<BTreeSet<_>>(), Cause::Disk, evidence.clone())?;
    }
    let outcome = |result| match result {
        Ok(true) => Outcome::Put,
        Ok(false) => Outcome::Overtaken,
        Err(error) => Outcome::Failed(error),
    };
    Ok(results.into_iter().map(outcome).collect())
}
