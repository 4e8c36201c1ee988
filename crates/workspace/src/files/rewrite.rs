//! The one way in which a file's text is written: read, plan, write and record, with no other writer in between.

use std::borrow::Cow;

use sidebench_attribution::Cause;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{Db, FileState, Summary, Version};
use sidebench_text::{Encoding, NotText, decode, first_added_beyond_ascii};

use super::{Files, binary, too_large};
use crate::Writer;
use crate::disk::{Placed, Snapshot, is_read_only};
use crate::jail::Resolved;
use crate::keep::Need;
use crate::record::{Digest, Extent, Rows, Side, WriteLock};
use crate::views::{TextFile, ViewUpdate};

/// How often to start again when another program writes between the check and the replacement.
const ATTEMPTS: usize = 20;

/// A file as it is on disk, and as it is recorded.
pub(super) struct Current<'a> {
    pub(super) file: &'a Snapshot,
    pub(super) text: Cow<'a, str>,
    pub(super) encoding: Encoding,
}

/// What an operation decides to do with a file. `note` is for the operation's own answer.
pub(super) enum Plan<T> {
    Write { text: String, encoding: Encoding, view: Option<ViewUpdate>, note: T },
    Keep(T),
}

pub(super) struct Rewritten<T> {
    pub(super) note: T,
    /// The file as it is now.
    pub(super) file: Option<Snapshot>,
    pub(super) created: bool,
    pub(super) added: u32,
    pub(super) removed: u32,
}

struct Write<'a> {
    writer: &'a Writer,
    cause: Cause,
    path: &'a Resolved,
    bytes: Vec<u8>,
    view: Option<ViewUpdate>,
}

impl Files {
    /// Shows `plan` the file and carries out what it decides.
    pub(super) fn rewrite<T>(
        &self,
        writer: &Writer,
        path: &Resolved,
        cause: Cause,
        plan: impl Fn(Option<&Current>) -> Result<Plan<T>>,
    ) -> Result<Rewritten<T>> {
        // Catching up may wait for the turn, whose holder may be waiting for this claim. So it comes first.
        self.recorder.catch_up(Extent::FileToWrite(&path.target));
        let claim = self.recorder.claims.begin();
        claim.add(&path.target);
        for _ in 0..ATTEMPTS {
            let lock = self.recorder.write_lock()?;
            let limit = lock.settings.max_file_bytes;
            let found = [(path.target.as_str(), self.regular_file(&lock.root, path)?)];
            let current = found[0].1.as_ref().map(|file| Current::new(&lock, path, file)).transpose()?;
            lock.preserve(&found)?;
            // Merging and diffing a large text takes long, and holds up no other file.
            drop(lock);
            let planned = plan(current.as_ref())?;
            let [(_, file)] = found;
            let (text, encoding, view, note) = match planned {
                Plan::Keep(note) => return Ok(Rewritten::unchanged(note, file)),
                Plan::Write { text, encoding, view, note } => (text, encoding, view, note),
            };
            let bytes = encode(&text, encoding, path, limit)?;
            if let Some(done) = self.carry_out(Write { writer, cause, path, bytes, view }, file, note)? {
                if let Some(file) = &done.file {
                    self.reported_times.note(&writer.viewer, &path.target, file);
                }
                return Ok(done);
            }
        }
        Err(Error::new(
            Code::Unavailable,
            format!("another program keeps writing {}", path.shown),
            "Wait for it to finish, then try again.",
        ))
    }

    /// Writes and records. `None` if another program got there first.
    fn carry_out<T>(&self, write: Write, before: Option<Snapshot>, note: T) -> Result<Option<Rewritten<T>>> {
        let Write { writer, cause, path, bytes, view } = write;
        let target = path.target.as_str();
        let finish = |db: &Db| {
            db.end_write(self.id, target)?;
            match self.agent(&writer.viewer).zip(view) {
                Some((agent, view)) => agent.save_view(db, target, &view),
                None => Ok(()),
            }
        };
        let mut rows = Rows::default();
        if before.as_ref().is_some_and(|file| file.bytes.as_ref() == Some(&bytes)) {
            self.store.write(finish)?;
            return Ok(Some(Rewritten::unchanged(note, before)));
        }
        let before = before.as_ref();
        let old = Side::from(before);
        // The digest needs no mode.
        let new = Side::Present(FileState { version: Version::of(&bytes), mode: 0 }, Ok(&bytes));
        let digest = Digest::new(target, old, new, &self.store.settings())?;

        let lock = &self.recorder.write_lock()?;
        if lock.known(target)?.map(|known| known.state) != before.map(|file| file.state) {
            return Ok(None);
        }
        if let Some(file) = before.filter(|_| writer.viewer.is_agent) {
            lock.protect_known(&writer.author, target, file.metadata.len(), Need::Write)?;
        }
        let is_recreated = before.is_none() && cause == Cause::Save;
        let placed =
            if is_recreated { lock.recreate(path, &bytes) } else { lock.place(path, before, &bytes) };
        if let Placed::Raced(displaced) = placed? {
            lock.record_displaced(target, before, displaced)?;
            return Ok(None);
        }
        let after = as_written(lock, target, bytes, before)?;
        let &Summary { added, removed, .. } =
            rows.add_change(target, old, Some(&after), &writer.credit(cause), digest);
        lock.commit(&rows, finish).map_err(|error| take_back(lock, error, target, &after, before))?;
        Ok(Some(Rewritten { note, file: Some(after), created: before.is_none(), added, removed }))
    }
}

impl<T> Rewritten<T> {
    fn unchanged(note: T, file: Option<Snapshot>) -> Self {
        Self { note, file, created: false, added: 0, removed: 0 }
    }
}

impl<'a> Current<'a> {
    fn new(lock: &WriteLock, path: &Resolved, file: &'a Snapshot) -> Result<Self> {
        let bytes =
            file.bytes.as_ref().ok_or_else(|| too_large(&path.shown, lock.settings.max_file_bytes))?;
        let (text, encoding) = decode(bytes).map_err(|why| binary(&path.shown, why))?;
        if is_read_only(&lock.root, &path.target, &file.metadata) {
            let message = format!("{} is read-only", path.shown);
            return Err(Error::new(
                Code::ReadOnly,
                message,
                "Make it writable first, for example with chmod u+w.",
            ));
        }
        Ok(Self { file, text, encoding })
    }

    /// Any file that is not UTF-8 reads as Windows-1252, so that is only a guess until a caller names it.
    pub(super) fn require_known_encoding(&self, text: &str, path: &Resolved) -> Result<()> {
        let added =
            (self.encoding == Encoding::Windows1252).then(|| first_added_beyond_ascii(&self.text, text));
        let Some((line, character)) = added.flatten() else { return Ok(()) };
        let message = format!(
            "{} is not UTF-8 and its encoding is not known, so adding {character:?} (U+{:04X}, line {line}) could mix two encodings",
            path.shown,
            u32::from(character)
        );
        let hint = "Use only ASCII. If the file is Windows-1252, save all of it with encoding \"windows-1252\", or with \"utf-8\" to convert it.";
        let advice = "If the rest of the file reads right, it is Windows-1252: save it as that, or as UTF-8. Otherwise use only ASCII.";
        Err(Error::new(Code::Unencodable, message, hint).for_people(advice))
    }

    pub(super) fn as_text_file(&self) -> TextFile<'_> {
        TextFile { version: self.file.state.version, text: &self.text, encoding: self.encoding }
    }
}

/// The file as it was written. If another program has changed it already, the watcher has that recorded next.
fn as_written(lock: &WriteLock, path: &str, bytes: Vec<u8>, earlier: Option<&Snapshot>) -> Result<Snapshot> {
    let metadata = lock
        .root
        .symlink_metadata(path)
        .or_else(|error| earlier.map(|file| file.metadata.clone()).ok_or(error));
    Ok(Snapshot::of_written(bytes, metadata.about(path)?))
}

/// Undoes a write that could not be recorded, so that the error means that nothing changed, or else says so.
fn take_back(
    lock: &WriteLock,
    error: Error,
    path: &str,
    written: &Snapshot,
    earlier: Option<&Snapshot>,
) -> Error {
    let earlier = earlier.and_then(|file| file.bytes.as_deref());
    if matches!(lock.take_back(path, written, earlier), Ok(Placed::Written)) {
        return error;
    }
    error.prefaced(&format!("The new text of {path} is on disk all the same, and will be recorded later."))
}

fn encode(text: &str, encoding: Encoding, path: &Resolved, max_bytes: usize) -> Result<Vec<u8>> {
    let subject = format!("the new text of {}", path.shown);
    if text.contains('\0') {
        return Err(binary(&subject, NotText::Nul));
    }
    let bytes = encoding.encode(text).map_err(|why| {
        let hint = "Leave that character out, or convert the file by saving with encoding \"utf-8\".";
        Error::new(Code::Unencodable, format!("{} cannot be saved: {why}", path.shown), hint)
            .for_people("Leave that character out, or save the file as UTF-8.")
    })?;
    if bytes.len() > max_bytes { Err(too_large(&subject, max_bytes)) } else { Ok(bytes) }
}
