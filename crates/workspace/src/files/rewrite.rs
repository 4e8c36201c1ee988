//! The one way in which a file's text is written: look, plan, write and record, as one step.

use std::borrow::Cow;
use std::panic::resume_unwind;
use std::thread;

use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{Cause, Db, FileState, PendingWrite, Sighting, Summary, Version};
use sidebench_text::{Encoding, NotText, decode};

use super::{binary, too_large};
use crate::disk::{Placed, Snapshot, is_read_only};
use crate::jail::Resolved;
use crate::record::{Digest, Entries, Ledger, Side};
use crate::{Workspace, Writer};

/// How often to start again when another program writes between the check and the replacement.
const ATTEMPTS: usize = 20;

/// A file as it is on disk, under the ledger.
pub(super) struct Current<'a> {
    pub(super) file: &'a Snapshot,
    pub(super) text: Cow<'a, str>,
    pub(super) encoding: Encoding,
}

pub(super) enum Plan<T> {
    Write { text: String, encoding: Encoding, seen: Option<Sighting>, note: T },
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
    seen: Option<Sighting>,
    entries: Entries,
}

impl Workspace {
    /// Shows `plan` the file and carries out what it decides. It may add content to store to the entries.
    pub(super) fn rewrite<T>(
        &self,
        writer: &Writer,
        path: &Resolved,
        cause: Cause,
        plan: impl Fn(&Ledger, Option<&Current>, &mut Entries) -> Result<Plan<T>>,
    ) -> Result<Rewritten<T>> {
        self.catch_up_but_for(&path.target);
        let ledger = self.ledger()?;
        for _ in 0..ATTEMPTS {
            let looked = [(path.target.as_str(), ledger.regular_file(path)?)];
            let current = looked[0].1.as_ref().map(|file| Current::new(&ledger, path, file)).transpose()?;
            ledger.secure_all(&looked)?;
            let mut entries = Entries::default();
            let planned = plan(&ledger, current.as_ref(), &mut entries)?;
            let [(_, file)] = looked;
            let done = match planned {
                Plan::Keep(note) => {
                    return Ok(Rewritten { note, file, created: false, added: 0, removed: 0 });
                }
                Plan::Write { text, encoding, seen, note } => {
                    let bytes = encode(&text, encoding, path, ledger.settings.max_file_bytes)?;
                    ledger.carry_out(Write { writer, cause, path, bytes, seen, entries }, file, note)?
                }
            };
            if let Some(done) = done {
                done.file.iter().for_each(|file| self.told_times.note(&writer.viewer, &path.target, file));
                return Ok(done);
            }
        }
        Err(Error::new(
            Code::Unavailable,
            format!("another program keeps writing {}", path.shown),
            "Wait for it to finish, then try again.",
        ))
    }

    /// Completes the overwrites in place that a crash cut off.
    pub(crate) fn finish_interrupted_writes(&self) -> Result<()> {
        for PendingWrite { path, before, after } in self.store.read(|db| db.pending_writes(self.id))? {
            let ledger = self.ledger()?;
            let stored = self.store.read(|db| Ok(db.blob(before)?.zip(db.blob(after)?)))?;
            if let Some((old, new)) = stored
                && let Some(file) = ledger.snapshot(&path)?
                && file.bytes.as_ref().is_some_and(|bytes| is_mix(bytes, &old, &new))
            {
                ledger.disk().overwrite(&path, &file, &new).about(&path)?;
            }
            self.store.write(|db| db.end_write(self.id, &path))?;
        }
        Ok(())
    }
}

impl<'a> Current<'a> {
    fn new(ledger: &Ledger, path: &Resolved, file: &'a Snapshot) -> Result<Self> {
        let bytes =
            file.bytes.as_ref().ok_or_else(|| too_large(&path.shown, ledger.settings.max_file_bytes))?;
        let (text, encoding) = decode(bytes).map_err(|why| binary(&path.shown, why))?;
        if is_read_only(&ledger.root, &path.target, &file.metadata) {
            let message = format!("{} is read-only", path.shown);
            return Err(Error::new(
                Code::ReadOnly,
                message,
                "Make it writable first, for example with chmod u+w.",
            ));
        }
        Ok(Self { file, text, encoding })
    }
}

impl Ledger<'_> {
    /// Writes and records. `None` if another program got there first.
    fn carry_out<T>(&self, write: Write, before: Option<Snapshot>, note: T) -> Result<Option<Rewritten<T>>> {
        let Write { writer, cause, path, bytes, seen, mut entries } = write;
        let (id, target) = (self.workspace.id, path.target.as_str());
        let finish = |db: &Db| {
            db.end_write(id, target)?;
            seen.map_or(Ok(()), |seen| db.set_sighting(id, target, &writer.viewer.id, &seen))
        };
        if before.as_ref().is_some_and(|file| file.bytes.as_ref() == Some(&bytes)) {
            self.commit(&entries, finish)?;
            return Ok(Some(Rewritten { note, file: before, created: false, added: 0, removed: 0 }));
        }
        let before = before.as_ref();
        // The digest is made while the disk is busy. It needs no mode.
        let (old, settings) = (Side::from(before), &*self.settings);
        let digest = || {
            let new = Side::Present(FileState { version: Version::of(&bytes), mode: 0 }, Ok(&bytes));
            Digest::new(target, old, new, settings)
        };
        let (digest, placed) = thread::scope(|scope| {
            let (digesting, placed) = (scope.spawn(digest), self.place(path, before, &bytes));
            (digesting.join().unwrap_or_else(|panic| resume_unwind(panic)), placed)
        });
        if let Placed::Raced(displaced) = placed? {
            self.record_displaced(target, before, displaced)?;
            return Ok(None);
        }
        let after = self.written(target, bytes, before)?;
        let &Summary { added, removed, .. } =
            entries.add_change(target, old, Some(&after), &writer.credit(cause), digest?);
        self.commit(&entries, finish).map_err(|error| self.take_back(error, target, &after, before))?;
        Ok(Some(Rewritten { note, file: Some(after), created: before.is_none(), added, removed }))
    }

    pub(super) fn record_displaced(
        &self,
        path: &str,
        before: Option<&Snapshot>,
        displaced: Option<Box<Snapshot>>,
    ) -> Result<()> {
        let Some(displaced) = displaced else { return Ok(()) };
        let mut entries = Entries::default();
        entries.change(
            path,
            before.into(),
            Some(&displaced),
            &self.workspace.pass().credit,
            &self.settings,
        )?;
        self.commit(&entries, |_| Ok(()))
    }

    /// A program that has the file open would go on writing to the old one, were it replaced.
    fn must_write_in_place(&self, path: &str, file: &Snapshot) -> bool {
        self.disk().must_write_in_place(path, &file.metadata) || self.workspace.watcher.is_being_written(path)
    }

    pub(super) fn place(&self, path: &Resolved, before: Option<&Snapshot>, bytes: &[u8]) -> Result<Placed> {
        let (disk, target, id) = (self.disk(), path.target.as_str(), self.workspace.id);
        match before {
            None => disk.create(target, bytes, None).about(&path.shown),
            Some(before) if self.must_write_in_place(target, before) => {
                let mut entries = Entries::default();
                entries.keep(target, bytes)?;
                let write = PendingWrite {
                    path: target.into(),
                    before: before.state.version,
                    after: Version::of(bytes),
                };
                self.commit(&entries, |db| db.begin_write(id, &write))?;
                let placed = self
                    .workspace
                    .watcher
                    .overlooking_own_close(target, || disk.overwrite(target, before, bytes))
                    .about(&path.shown);
                if !matches!(placed, Ok(Placed::Written)) {
                    self.workspace.store.write(|db| db.end_write(id, target))?;
                }
                placed
            }
            Some(before) => disk.replace(target, before, bytes).about(&path.shown),
        }
    }

    /// Says that an overwrite in place, if there was one, needs no finishing.
    pub(super) fn end_write(&self, path: &str) -> Result<()> {
        let (store, id) = (&self.workspace.store, self.workspace.id);
        match store.read(|db| db.pending_writes(id))?.is_empty() {
            true => Ok(()),
            false => store.write(|db| db.end_write(id, path)),
        }
    }

    /// The file as it was written. If another program has changed it already, the watcher records that next.
    fn written(&self, path: &str, bytes: Vec<u8>, earlier: Option<&Snapshot>) -> Result<Snapshot> {
        let metadata = self
            .root
            .symlink_metadata(path)
            .or_else(|error| earlier.map(|it| it.metadata.clone()).ok_or(error));
        Ok(Snapshot::of_written(bytes, metadata.about(path)?))
    }

    /// Undoes a write that could not be recorded, so that the error means that nothing changed, or else says so.
    fn take_back(&self, error: Error, target: &str, written: &Snapshot, earlier: Option<&Snapshot>) -> Error {
        let disk = self.disk();
        let undone = match earlier.and_then(|file| file.bytes.as_ref()) {
            None => disk.remove(target, false),
            Some(bytes) if self.must_write_in_place(target, written) => {
                disk.overwrite(target, written, bytes).map(drop)
            }
            Some(bytes) => disk.replace(target, written, bytes).map(drop),
        };
        match undone {
            Ok(()) => error,
            Err(_) => Error {
                hint: format!(
                    "The new text of {target} is on disk all the same, and will be recorded later. {}",
                    error.hint
                ),
                ..error
            },
        }
    }
}

fn encode(text: &str, encoding: Encoding, path: &Resolved, max_bytes: usize) -> Result<Vec<u8>> {
    let subject = format!("the new text of {}", path.shown);
    if text.contains('\0') {
        return Err(binary(&subject, NotText::Nul));
    }
    let bytes = encoding.encode(text).map_err(|why| {
        let hint = "Leave that character out, or convert the file by saving with encoding \"utf-8\".";
        Error::new(Code::Unencodable, format!("{} cannot be saved: {why}", path.shown), hint)
    })?;
    if bytes.len() > max_bytes { Err(too_large(&subject, max_bytes)) } else { Ok(bytes) }
}

/// Whether `bytes` is an overwrite of `old` by `new` that stopped part way, and not someone's later edit.
fn is_mix(bytes: &[u8], old: &[u8], new: &[u8]) -> bool {
    // A crash can leave zeros where the file grew.
    let fits = |(at, byte)| old.get(at).unwrap_or(&0) == byte || new.get(at) == Some(byte);
    bytes != old
        && bytes != new
        && (old.len().min(new.len())..=old.len().max(new.len())).contains(&bytes.len())
        && bytes.iter().enumerate().all(fits)
}
