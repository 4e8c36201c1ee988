//! Brings a file's weave up to date with its changes.
//!
//! Who made a change is often known only after it is recorded. A correction rolls the weave back to that change, so a
//! weave depends on the journal alone, and not on when it was asked for.

use std::collections::BTreeSet;

use sidebench_error::Result;
use sidebench_store::{
    AuthorKind, Cause, Change, ChangeId, Credit, FileName, FileState, HeadAction, LineAuthor, Omitted, Piece,
    RunId, Store, Version, WorkspaceId, Woven,
};
use sidebench_text::{Syntax, VersionKey, Weave, Write, Writer};

use crate::history::{Part, parts, version_of};

/// A weave is stored once it is this many changes ahead, so no reader has more than these to weave in.
pub(crate) const CHANGES_BETWEEN_SAVES: usize = 16;
/// The version of a file that is not text, or whose text is not stored. In the weave it has no lines.
const OPAQUE: VersionKey = 0;

/// One file of a workspace, under all its names.
#[derive(Clone, Copy)]
pub(crate) struct FileJournal<'a> {
    pub(crate) store: &'a Store,
    pub(crate) workspace: WorkspaceId,
    pub(crate) names: &'a [FileName],
}

pub(crate) fn key_of(state: Option<FileState>) -> VersionKey {
    version_of(state).unwrap_or(Version::of(b"")).key()
}

impl FileJournal<'_> {
    /// Lends the weave to `work`, which must leave it as it was. It is `None` if the file has no history.
    pub(crate) fn with_weave<T>(self, work: impl FnOnce(Option<&mut Woven>) -> Result<T>) -> Result<T> {
        let mut woven = self.take()?;
        let result = work(woven.as_mut());
        if let Some(mut woven) = woven {
            // A failure to store the weave stops no reader, since it can be woven again.
            if woven.unsaved >= CHANGES_BETWEEN_SAVES
                && let Err(error) = self.store.save_weave(self.workspace, self.names, &mut woven)
            {
                tracing::warn!("the weave of {} could not be stored: {error}", self.names[0].path);
            }
            self.store.keep_weave(self.workspace, &self.names[0].path, woven)?;
        }
        result
    }

    /// As [`Self::with_weave`], but a repair that is among the `selected` without its stale write is a change of its own.
    pub(crate) fn with_weave_for<T>(
        self,
        selected: &[Change],
        work: impl FnOnce(Option<&mut Woven>) -> Result<T>,
    ) -> Result<T> {
        let ids: BTreeSet<ChangeId> = selected.iter().map(|change| change.id).collect();
        let apart: BTreeSet<ChangeId> = selected
            .iter()
            .filter_map(|change| change.repairs)
            .filter(|stale| !ids.contains(stale))
            .collect();
        self.with_weave(|woven| match (woven, apart.first()) {
            (Some(woven), Some(first)) if *first >= woven.first => {
                let mut copy = woven.clone();
                roll_back(&mut copy, *first);
                work(self.catch_up(Some(copy), &apart)?.as_mut())
            }
            (woven, _) => work(woven),
        })
    }

    pub(crate) fn take(self) -> Result<Option<Woven>> {
        self.catch_up(self.store.take_weave(self.workspace, self.names)?, &BTreeSet::new())
    }

    /// A stale write and the repair right after it become one change, unless it is to stay `apart`.
    fn catch_up(self, mut woven: Option<Woven>, apart: &BTreeSet<ChangeId>) -> Result<Option<Woven>> {
        let (revision, ids) = self.store.read(|db| {
            if let Some(woven) = &mut woven
                && let Some(revised) =
                    db.first_revised(self.workspace, self.names, woven.first, woven.revision)?
            {
                roll_back(woven, revised);
            }
            let through = woven.as_ref().map_or(ChangeId::ZERO, |woven| woven.through);
            Ok((db.revision(self.workspace)?, db.change_ids_under(self.workspace, self.names, through)?))
        })?;
        let mut changes =
            ids.iter().filter_map(|id| self.store.read(|db| db.change(*id)).transpose()).peekable();
        while let Some(mut change) = changes.next().transpose()? {
            let mut last = change.id;
            // A repair that has been taken back stays a change of its own, because that undo names its lines.
            if let Some(Ok(repair)) = changes.peek()
                && repair.repairs == Some(change.id)
                && !apart.contains(&change.id)
                && !self.store.read(|db| db.is_reverted(repair.id))?
            {
                (change.after, last) = (repair.after, repair.id);
                changes.next();
            }
            let woven = match &mut woven {
                Some(woven) => woven,
                None => woven.insert(self.start_before(&change)?),
            };
            self.weave_in(woven, &change)?;
            woven.through = last;
            woven.unsaved += 1;
        }
        Ok(woven.map(|woven| Woven { revision, ..woven }))
    }

    fn start_before(self, first: &Change) -> Result<Woven> {
        let syntax = Syntax::of(&first.path);
        let weave = match self.text(first, first.before)? {
            Some(text) => Weave::new(&text, key_of(first.before), syntax),
            None => Weave::new("", OPAQUE, syntax),
        };
        Ok(Woven {
            weave,
            authors: Default::default(),
            first: ChangeId::ZERO,
            through: ChangeId::ZERO,
            revision: 0,
            unsaved: 0,
        })
    }

    fn weave_in(self, woven: &mut Woven, change: &Change) -> Result<()> {
        // The last piece of a write stands for all of it, so the lines that the write kept keep their authors.
        let is_last_piece = change.piece == Some(Piece::Last);
        let changes_no_line = !change.changes_content() && change.git_steps.is_empty() && !is_last_piece;
        if changes_no_line || change.piece == Some(Piece::Early) {
            // A stale write that its repair took back wholly still counts as a change of lines.
            woven.authors.insert(change.id, line_author(change));
            return Ok(());
        }
        // The file has changed unseen, or its earlier changes are gone.
        let is_before_known = is_last_piece
            || woven.weave.version() == key_of(change.before)
            || self.step(woven, change, Writer::Nobody, change.before)?
            || change.summary.omitted == Some(Omitted::Binary);
        let mut is_woven = is_before_known;
        for (index, part) in parts(change).into_iter().enumerate() {
            let (writer, after) = match part {
                Part::Git(step) if step.action == HeadAction::Reset => (Writer::Reset, step.after),
                Part::Git(step) if step.action.leaves_work_behind() => (Writer::Checkout, step.after),
                Part::Git(step) => (Writer::Nobody, step.after),
                Part::Own { after, .. } if !is_before_known => (Writer::Nobody, after),
                Part::Own { after, .. } if index == 0 && change.stash.is_some() => (Writer::Stash, after),
                Part::Own { after, .. } => (writer_of(change), after),
            };
            is_woven &= self.step(woven, change, writer, after)?;
        }
        if is_woven {
            woven.authors.insert(change.id, line_author(change));
        }
        for id in change.imports.iter().filter_map(|import| import.author.map(ChangeId)) {
            woven
                .authors
                .extend(self.store.read(|db| db.change(id))?.map(|source| (id, line_author(&source))));
        }
        Ok(())
    }

    /// Weaves in one state of the file, and says whether that state is text.
    fn step(
        self,
        woven: &mut Woven,
        change: &Change,
        writer: Writer,
        state: Option<FileState>,
    ) -> Result<bool> {
        let Some(text) = self.text(change, state)? else {
            woven.weave.write(&Write {
                change: change.id.0,
                writer: Writer::Nobody,
                version: OPAQUE,
                text: "",
                imports: &[],
            });
            return Ok(false);
        };
        let imports = if state == change.after { &change.imports[..] } else { &[] };
        let write = Write { change: change.id.0, writer, version: key_of(state), text: &text, imports };
        match writer {
            Writer::Sidebench if !change.reverts.is_empty() => {
                woven.weave.write_undo(&write, &change.reverts)
            }
            _ => woven.weave.write(&write),
        }
        Ok(true)
    }

    fn text(self, change: &Change, state: Option<FileState>) -> Result<Option<String>> {
        match change.summary.omitted {
            None | Some(Omitted::Binary) => self.store.read(|db| db.text_in_state(state)),
            Some(_) => Ok(None),
        }
    }
}

fn roll_back(woven: &mut Woven, from: ChangeId) {
    if from <= woven.through {
        woven.weave.roll_back(from.0);
        woven.authors.split_off(&from);
        woven.through = from.minus(1);
    }
}

fn line_author(change: &Change) -> LineAuthor {
    let Credit { author, certainty, basis, .. } = change.credit.clone();
    LineAuthor { author, at: change.at, certainty, basis }
}

fn writer_of(Change { credit, .. }: &Change) -> Writer {
    let number = Version::of(credit.author.run_id.as_ref().map_or("", RunId::as_str).as_bytes()).key() as u64;
    match credit.author.kind {
        AuthorKind::Sidebench => Writer::Sidebench,
        AuthorKind::Outside | AuthorKind::Ambiguous => Writer::Command(None),
        _ if credit.cause == Cause::Git => Writer::Command(None),
        _ if credit.is_by_command() => Writer::Command(Some(number)),
        _ => Writer::Typing(number),
    }
}
