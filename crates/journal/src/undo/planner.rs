//! Plans the undo of some changes for one file.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use sidebench_error::Result;
use sidebench_store::{AuthorKind, Certainty, Change, ChangeKind, FileState, Omitted, Version, Woven};
use sidebench_text::{HunkState, NetHunk, decode};
use sidebench_workspace::{Workspace, is_secret};

use super::elsewhere::{place_of_hunk, place_parked_by};
use super::request::UndoRequest;
use crate::earlier::Earlier;
use crate::effect::{Content, Effect, hunk_id};
use crate::history::{parks, version_of};
use crate::plan::{FilePlan, KeptReason};
use crate::selection::Touched;

pub(super) struct Planner<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) request: &'a UndoRequest,
    pub(super) file: &'a Touched,
    pub(super) woven: Option<&'a mut Woven>,
    pub(super) plan: &'a mut FilePlan,
    /// The hunks that were asked for and have not been met yet.
    pub(super) unmet: &'a mut HashSet<String>,
}

impl Planner<'_> {
    pub(super) fn plan(&mut self) -> Result<()> {
        let own = &self.file.own;
        // An ambiguous change is selected only when it was named by its id.
        let is_doubtful = |change: &Change| {
            change.credit.certainty == Certainty::Inferred
                && change.credit.author.kind != AuthorKind::Ambiguous
        };
        let everything = Effect::of(own, self.woven.as_deref(), self.plan.now);
        if self.request.include_inferred || !own.iter().any(is_doubtful) {
            return self.take_back(&everything);
        }
        // Work that is elsewhere needs no confirmation, since undoing it only reports where it is.
        let is_away = |hunk: &NetHunk| hunk.state == HunkState::Elsewhere;
        if !everything.hunks().is_empty() && everything.hunks().iter().all(is_away) {
            return self.lines(&everything, false);
        }
        if !everything.is_nothing() && self.meets(&everything) {
            self.plan.hold_back(KeptReason::Inferred);
        }
        let certain: Vec<Change> = own.iter().filter(|change| !is_doubtful(change)).cloned().collect();
        self.take_back(&Effect::of(&certain, self.woven.as_deref(), self.plan.now))
    }

    /// Whether any hunk of the effect is asked for. Those hunks are taken off `unmet`.
    fn meets(&mut self, effect: &Effect) -> bool {
        let mut any = self.is_asked(&effect.file_hunk_id);
        for hunk in effect.hunks() {
            any |= self.is_asked(&hunk_id(hunk));
        }
        any
    }

    fn is_asked(&mut self, id: &String) -> bool {
        self.unmet.remove(id);
        self.request.hunk_ids.as_ref().is_none_or(|ids| ids.contains(id))
    }

    fn last_change(&self, passes: impl Fn(&Change) -> bool) -> Result<Option<Change>> {
        self.workspace.store().read(|db| db.last_change_under(self.workspace.id(), &self.file.names, passes))
    }

    fn stored(&self, state: Option<FileState>) -> Result<Option<Vec<u8>>> {
        state.map_or(Ok(None), |state| self.workspace.store().read(|db| db.blob(state.version)))
    }

    fn take_back(&mut self, effect: &Effect) -> Result<()> {
        if effect.is_nothing() || !self.meets(effect) {
            return Ok(());
        }
        if self.plan.is_blocked {
            self.plan.hold_back(KeptReason::PathTaken);
            return Ok(());
        }
        if effect.existence_was_contested() && !self.request.force {
            self.plan.hold_back(KeptReason::ChangedSince);
        }
        let whole_file = self.is_asked(&effect.file_hunk_id);
        // Lines cannot be put back into a file that someone else deleted, or made anew.
        let exists_otherwise = effect.deleted() == self.plan.now.is_some();
        let is_explained = |hunk: &NetHunk| matches!(hunk.state, HunkState::Undone | HunkState::Elsewhere);
        match &effect.content {
            Content::Lines(hunks) if !exists_otherwise || hunks.iter().any(is_explained) => {
                self.lines(effect, whole_file)?;
            }
            Content::Lines(_) => self.whole(effect)?,
            Content::Whole if whole_file => self.whole(effect)?,
            Content::Whole | Content::Untouched => {}
        }
        if whole_file && self.plan.elsewhere.is_none() {
            if !self.plan.is_unwatched {
                self.mode(effect);
            }
            self.path(effect)?;
        }
        Ok(())
    }

    fn lines(&mut self, effect: &Effect, whole_file: bool) -> Result<()> {
        let hunks = effect.hunks();
        let mut reverts = Vec::new();
        let mut places = HashMap::new();
        for hunk in hunks {
            if !self.is_asked(&hunk_id(hunk)) {
                continue;
            }
            // Finding a stash asks git, so it is done once for all the hunks in it.
            let place = match places.entry((hunk.overruled_by, hunk.state == HunkState::Elsewhere)) {
                _ if !matches!(hunk.state, HunkState::Elsewhere | HunkState::Changed) => None,
                Entry::Occupied(known) => Option::clone(known.get()),
                Entry::Vacant(new) => new.insert(place_of_hunk(self.workspace, hunk)?).clone(),
            };
            match (hunk.state, place) {
                (_, Some(place)) => self.plan.leave_elsewhere(place),
                (HunkState::Undone, _) => self.plan.any_taken = true,
                (HunkState::Applied, _) => reverts.push(hunk.atoms.clone()),
                (HunkState::Changed, _) if self.request.force => reverts.push(hunk.atoms.clone()),
                _ => self.plan.hold_back(KeptReason::ChangedSince),
            }
        }
        let is_gone = self.plan.now.is_none() && !effect.deleted();
        if reverts.is_empty() && !(hunks.is_empty() && whole_file) || is_gone && self.plan.elsewhere.is_some()
        {
            return Ok(());
        }
        let all_go = reverts.len() == hunks.iter().filter(|hunk| hunk.state != HunkState::Undone).count();
        let Some(woven) = &mut self.woven else { return Ok(()) };
        let text = woven.weave.text_without(&reverts);
        // With no new text there would be no change to record, and so these hunks would stay in the journal.
        if !self.request.force && self.plan.now.is_some() && !hunks.is_empty() && text == woven.weave.text() {
            self.plan.hold_back(KeptReason::ChangedSince);
            return Ok(());
        }
        self.plan.any_taken = true;
        self.plan.reverts = reverts;
        // A file goes with its last line, if its creator's own lines have gone before.
        if text.is_empty() && (effect.created() || !effect.deleted() && self.was_born_with_lines(effect)?) {
            self.plan.remove();
            return Ok(());
        }
        // No later undo would remove this file, so it goes now.
        if effect.created() && (hunks.is_empty() || !self.was_born_with_lines(effect)?) {
            self.plan.hold_back(KeptReason::ChangedSince);
        }
        self.write(effect, &text, all_go)
    }

    /// Whether the file was made with lines in it, and has never been empty by anyone's own doing.
    fn was_born_with_lines(&self, effect: &Effect) -> Result<bool> {
        let fills = |change: &Change| {
            change.changes_content()
                && change.undo_id.is_none()
                && version_of(change.before).is_none_or(|it| it == Version::of(b""))
        };
        let is_birth = |change: Change| change.kind == ChangeKind::Created && change.summary.added > 0;
        Ok(effect.edits.iter().all(|change| change.undo_id.is_none())
            && self.last_change(fills)?.is_some_and(is_birth))
    }

    fn write(&mut self, effect: &Effect, text: &str, all_go: bool) -> Result<()> {
        let encoding_of = |bytes: Option<&[u8]>| Some(decode(bytes?).ok()?.1);
        let mut encoding = encoding_of(self.plan.bytes.as_deref());
        // The earlier encoding comes back too, if these changes converted the file and nobody has written since.
        if encoding.is_none() || all_go && version_of(self.plan.now) == version_of(effect.state_after()) {
            encoding = encoding_of(self.stored(effect.state_before())?.as_deref()).or(encoding);
        }
        let mode =
            self.plan.now.or(effect.edits.iter().find_map(|change| change.before)).map(|state| state.mode);
        match (encoding.unwrap_or_default().encode(text), mode) {
            (Ok(bytes), Some(mode)) => self.plan.write(bytes, mode),
            _ => self.plan.give_up(KeptReason::NotWritable),
        }
        Ok(())
    }

    fn whole(&mut self, effect: &Effect) -> Result<()> {
        let force = self.request.force;
        let edits = if force { &effect.edits } else { effect.unbroken() };
        let Some(first) = edits.first() else { return Ok(()) };
        let now = version_of(self.plan.now);
        let is_now = |state: Option<FileState>| version_of(state) == now;
        let was_there = first.kind != ChangeKind::Created;
        // If someone else wrote the same bytes, the file's content is now their change.
        let is_an_edit = |change: &Change| change.changes_content() && !change.credit.is_from_commit();
        if effect.hunks().is_empty()
            && is_now(effect.state_before())
            && (effect.created() || effect.state_before().is_some())
            && self.last_change(is_an_edit)?.is_some_and(|change| change.undo_id.is_some())
        {
            self.plan.any_taken = true;
            return Ok(());
        }
        if !is_now(effect.state_after()) {
            let left_it = |change: &Change| {
                change.changes_content() && version_of(change.before) == version_of(effect.state_after())
            };
            if let Some(change) = self.last_change(left_it)?.filter(parks) {
                self.plan.leave_elsewhere(place_parked_by(self.workspace, &change));
                return Ok(());
            }
        }
        if self.plan.is_unwatched && self.plan.now.is_some_and(FileState::is_folder) {
            self.folder_that_is_there(effect);
            return Ok(());
        }
        let is_forgotten = edits.iter().any(|change| change.summary.omitted == Some(Omitted::Forgotten));
        let earlier = Earlier::of(self.workspace, first)?;
        self.plan.kept.clone_from(&first.kept);
        if is_forgotten || was_there && earlier.is_none() {
            self.plan.hold_back(KeptReason::NotStored);
            return Ok(());
        }
        // What is there now has to be kept too, unless it is just what these changes put in the place of something else.
        if !(was_there && is_now(effect.state_after()))
            && let Some(why) = self.plan.obstacle_to_keeping(self.workspace)
        {
            self.plan.kept = Some(why);
            self.plan.hold_back(KeptReason::NotStored);
            return Ok(());
        }
        let is_unseen = edits
            .last()
            .is_some_and(|last| self.workspace.files().may_differ_unseen(&self.plan.path, last.at));
        if !force && (!is_now(effect.state_after()) || is_unseen) {
            self.plan.hold_back(KeptReason::ChangedSince);
            return Ok(());
        }
        if edits.len() < effect.edits.len() && !self.was_undone_before(first)? {
            self.plan.hold_back(KeptReason::ChangedSince);
        }
        self.plan.any_taken = true;
        self.plan.reverts = effect.hunks().iter().map(|hunk| hunk.atoms.clone()).collect();
        match first.before.zip(earlier) {
            Some((before, earlier)) => {
                // A change of mode is taken back by itself, where that is recorded.
                let has_own_mode =
                    |now: &FileState| now.is_symlink() == before.is_symlink() && !first.is_unwatched;
                let mode = self.plan.now.filter(has_own_mode).unwrap_or(before).mode;
                self.plan.holds_a_secret = is_secret(first.from.as_ref().unwrap_or(&first.path));
                self.plan.bring_back(earlier, FileState { mode, ..before });
            }
            None => self.plan.remove(),
        }
        Ok(())
    }

    /// A folder that was removed needs nothing more. A repository is neither removed nor replaced.
    fn folder_that_is_there(&mut self, effect: &Effect) {
        match (self.plan.is_repository(), effect.created()) {
            (true, true) => return,
            (true, false) => return self.plan.hold_back(KeptReason::PathTaken),
            (false, true) => self.plan.remove(),
            (false, false) => {}
        }
        self.plan.any_taken = true;
    }

    /// Whether this change is a second attempt: the one before it is an undo.
    fn was_undone_before(&self, attempt: &Change) -> Result<bool> {
        let previous = self.last_change(|change| change.id < attempt.id && change.changes_content())?;
        Ok(previous.is_some_and(|change| change.undo_id.is_some()))
    }

    fn mode(&mut self, effect: &Effect) {
        let (Some((old, new)), Some(target)) = (effect.mode, &mut self.plan.target) else { return };
        if !target.is_symlink() && (self.request.force || [old, new].contains(&target.mode)) {
            target.mode = old;
            self.plan.any_taken = true;
        } else {
            self.plan.hold_back(KeptReason::ChangedSince);
        }
    }

    fn path(&mut self, effect: &Effect) -> Result<()> {
        let Some((from, to)) = effect.moved else { return Ok(()) };
        let is_removed = self.plan.target.is_none() && (self.plan.now.is_some() || effect.created());
        let is_away = self.plan.path != to || self.plan.target.is_none() && !is_removed;
        let leaves = |change: &Change| change.from.is_some() || change.after.is_none();
        if is_away && let Some(change) = self.last_change(leaves)?.filter(parks) {
            self.plan.leave_elsewhere(place_parked_by(self.workspace, &change));
        } else if is_removed || self.plan.path == from {
            self.plan.any_taken = true;
        } else if self.plan.target.is_some() && (self.plan.path == to || self.request.force) {
            self.plan.destination = Some(from.into());
        } else {
            self.plan.hold_back(KeptReason::ChangedSince);
        }
        Ok(())
    }
}
