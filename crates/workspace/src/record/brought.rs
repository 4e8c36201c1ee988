//! Lines up what git did to one file with the changes that were recorded of it. One change can hold several moves
//! and edits between them, and one move can have been recorded as several changes.

use sidebench_error::Result;
use sidebench_store::{Blob, Change, ChangeId, ChangeKind, FileState, GitStep, HeadAction, Store, Version};
use sidebench_text::{LineEndings, decode, line_distance, merge_joining};

use crate::git::{Blobs, Chains, Link, TreeContent, with_crlf};

const REGULAR_FILE: u32 = 0o100_644;

pub(super) struct FileMoves<'a> {
    pub(super) store: &'a Store,
    pub(super) blobs: &'a Blobs,
    /// Oldest first.
    pub(super) links: &'a [Link],
    pub(super) chains: &'a Chains,
    /// The last change that gave the file another name, or 0. It is not among the changes under this name.
    pub(super) left_at: ChangeId,
}

/// A change of which git brought a part, or all.
pub(super) struct Brought {
    pub(super) change: Change,
    pub(super) steps: Vec<GitStep>,
    /// The last of the moves that brought it.
    pub(super) by: usize,
    /// The content between the steps, which no change has.
    pub(super) blobs: Vec<Blob>,
}

impl FileMoves<'_> {
    /// The last change that a closing commit took in. The next git command may have written the file already.
    pub(super) fn committed<'a>(&self, changes: &'a [Change]) -> Option<&'a Change> {
        let commit = self.links.last().filter(|last| last.by.is_none())?;
        let is_committed = |state| self.blobs.is_checked_out_as(&commit.to, state);
        for (at, change) in changes.iter().enumerate() {
            if is_committed(change.after) {
                return Some(change);
            } else if is_committed(change.before) {
                return changes.get(at + 1);
            } else if change.head_mark.is_some() {
                break;
            }
        }
        changes.first()
    }

    /// For a file whose bytes cannot be compared with git's: takes its newest change for git's, if git surely wrote the
    /// file.
    pub(super) fn whole(&self, newest: &Change) -> Vec<Brought> {
        let last = self.links.last().and_then(|link| link.by);
        let Some(by) = last.filter(|by| self.chains.moves[*by].action != HeadAction::Reset) else {
            return vec![];
        };
        let is_all_gits = self.links.iter().all(|link| link.by.is_some())
            && self.links[0].from != self.links[self.links.len() - 1].to;
        if !is_all_gits
            || self.left_at > newest.id && newest.after.is_some()
            || !newest.credit.cause.is_found()
            || newest.head_mark.is_some()
        {
            return vec![];
        }
        let step =
            GitStep { before: newest.before, after: newest.after, action: self.chains.moves[by].action };
        vec![Brought { change: newest.clone(), steps: vec![step], by, blobs: vec![] }]
    }

    /// Finds the parts of `changes`, given newest first, that git brought. The result is oldest first.
    pub(super) fn split(&self, changes: &[Change]) -> Result<Vec<Brought>> {
        // An operation catches up before it writes, and what is older than a marked change has been accounted for.
        let found = changes.iter().take_while(|change| change.credit.cause.is_found()).count();
        let marked = changes.iter().position(|change| change.head_mark.is_some());
        let changes = &changes[..marked.map_or(found, |at| found.min(at + 1))];

        // A change that ends where a link does holds the links since the previous such change.
        let mut ends: Vec<(usize, usize)> = Vec::new();
        let mut remaining = self.links.len();
        for (at, change) in changes.iter().enumerate() {
            // The file came back after this deletion and was then renamed, and the rename is what git did.
            if change.after.is_none() && at > 0 && changes[at - 1].id < self.left_at {
                continue;
            }
            let reaches = |link: &Link| self.blobs.is_checked_out_as(&link.to, change.after);
            if let Some(link) = self.links[..remaining].iter().rposition(reaches) {
                ends.push((at, link + 1));
                remaining = link;
            }
        }
        ends.reverse();
        // The rest is in the newest change, along with an edit that followed.
        let done = ends.last().map_or(0, |(_, end)| *end);
        if let Some(newest) = changes.first()
            && done < self.links.len()
            && self.left_at < newest.id
            && self.was_written(newest, &self.links[done..])?
        {
            ends.push((0, self.links.len()));
        }

        let mut all = Vec::new();
        let mut start = 0;
        for (at, end) in ends {
            let mut links = self.links[start..end].to_vec();
            start = end;
            // Git unlinks a file and then creates it, and the recorder can come in between.
            let deletion =
                changes.get(at + 1).filter(|it| it.kind == ChangeKind::Deleted && it.head_mark.is_none());
            let last_move = links.iter().rposition(|link| link.by.is_some());
            if let Some((deletion, last)) = deletion.zip(last_move)
                && links[last].from != TreeContent::Blob(None)
                && all.last().is_none_or(|earlier: &Brought| earlier.change.id != deletion.id)
            {
                let mut earlier: Vec<Link> = links.drain(..last).collect();
                earlier.push(Link { to: TreeContent::Blob(None), ..links[0].clone() });
                links[0].from = TreeContent::Blob(None);
                all.extend(self.brought(deletion, &earlier)?);
            }
            all.extend(self.brought(&changes[at], &links)?);
        }
        Ok(all)
    }

    /// Whether the file shows that these links were applied to it. A reset may have left the files alone.
    fn was_written(&self, change: &Change, links: &[Link]) -> Result<bool> {
        let mut moves = links.iter().filter(|link| link.by.is_some());
        let Some(first) = moves.next() else { return Ok(false) };
        let last = moves.next_back().unwrap_or(first);
        if self.blobs.is_checked_out_as(&first.from, change.after) {
            return Ok(false);
        }
        if links.iter().filter_map(|link| link.by).any(|by| self.chains.moves[by].action != HeadAction::Reset)
        {
            return Ok(true);
        }
        let [from, to] = [&first.from, &last.to].map(|content| text_of(self.blobs.bytes(content)));
        let before = self.text(change.before)?;
        let after = self.text(change.after)?;
        let (Some(from), Some(to), Some(before), Some(after)) = (from, to, before, after) else {
            return Ok(false);
        };
        Ok(line_distance(&after, &to) < line_distance(&after, &from)
            && line_distance(&before, &from) < line_distance(&before, &to))
    }

    fn brought(&self, change: &Change, links: &[Link]) -> Result<Option<Brought>> {
        let Some(by) = links.iter().rev().find_map(|link| link.by) else { return Ok(None) };
        let mut brought =
            Brought { change: change.clone(), steps: change.git_steps.clone(), by, blobs: vec![] };
        for moves in links.split(|link| link.by.is_none()).filter(|moves| !moves.is_empty()) {
            let first = &moves[0];
            let last = &moves[moves.len() - 1];
            let is_renamed_here = change.from.is_some() && first.from == TreeContent::Blob(None);
            // Uncommitted work goes along with a rename, and is no part of what git brought.
            let old_name = change.from.as_ref().filter(|_| is_renamed_here && change.before.is_some());
            let before = match old_name.and_then(|name| self.chains.links.get(name)?.first()) {
                Some(link) if link.by.is_some() => {
                    self.state_of(&link.from, &mut brought)?.or(Some(change.before))
                }
                _ if is_renamed_here => Some(change.before),
                _ => self.state_of(&first.from, &mut brought)?,
            };
            let Some((mut before, after)) = before.zip(self.state_of(&last.to, &mut brought)?) else {
                continue;
            };
            // A change that an earlier move has met can go on from there, but was not made by this one.
            if change.head_mark.is_some() && before == change.before {
                continue;
            }
            if let Some(earlier) = brought.steps.pop_if(|earlier| earlier.after == before) {
                before = earlier.before;
            }
            let mut actions = moves.iter().filter_map(|link| link.by).map(|by| self.chains.moves[by].action);
            let action = actions.clone().find(|action| action.leaves_work_behind()).or(actions.next_back());
            brought.steps.extend(
                action.filter(|_| before != after || is_renamed_here).map(|action| GitStep {
                    before,
                    after,
                    action,
                }),
            );
        }
        if let [only] = &brought.steps[..]
            && self.carries_work_over(&brought, only)?
        {
            brought.steps = vec![GitStep { before: change.before, after: change.after, action: only.action }];
        }
        Ok((brought.steps != change.git_steps).then_some(brought))
    }

    /// Whether the change is this step alone, made to a file with uncommitted work that it kept.
    fn carries_work_over(&self, brought: &Brought, step: &GitStep) -> Result<bool> {
        let change = &brought.change;
        if step.before == change.before || step.after == change.after {
            return Ok(false);
        }
        let texts = (
            self.text_with(brought, step.before)?,
            self.text_with(brought, change.before)?,
            self.text_with(brought, step.after)?,
            self.text_with(brought, change.after)?,
        );
        let (Some(base), Some(mine), Some(theirs), Some(result)) = texts else { return Ok(false) };
        Ok(merge_joining(&base, &mine, &theirs).into_text() == Some(result))
    }

    /// As [`Self::text`], for a state whose content may be only in `brought`.
    fn text_with(&self, brought: &Brought, state: Option<FileState>) -> Result<Option<String>> {
        match brought.blobs.iter().find(|blob| Some(blob.version) == state.map(|state| state.version)) {
            Some(blob) => Ok(text_of(Some(blob.bytes()))),
            None => self.text(state),
        }
    }

    /// The state that the file had or would have had with this content. `None` if that cannot be known.
    fn state_of(&self, content: &TreeContent, brought: &mut Brought) -> Result<Option<Option<FileState>>> {
        let Change { before, after, .. } = brought.change;
        if let Some(side) =
            [before, after].into_iter().find(|side| self.blobs.is_checked_out_as(content, *side))
        {
            return Ok(Some(side));
        }
        let Some(mut bytes) = self.blobs.bytes(content) else { return Ok(None) };
        if self.text(after.or(before))?.is_some_and(|text| LineEndings::of(&text) == LineEndings::Crlf) {
            bytes = bytes.map(|bytes| with_crlf(&bytes).unwrap_or(bytes));
        }
        let Some(bytes) = bytes else { return Ok(Some(None)) };
        brought.blobs.push(Blob::new(&bytes)?);
        let mode = after.or(before).map_or(REGULAR_FILE, |state| state.mode);
        Ok(Some(Some(FileState { version: Version::of(&bytes), mode })))
    }

    fn text(&self, state: Option<FileState>) -> Result<Option<String>> {
        let Some(state) = state else { return Ok(Some(String::new())) };
        Ok(text_of(self.store.read(|db| db.blob(state.version))?.map(Some)))
    }
}

/// A file that does not exist is empty.
fn text_of(bytes: Option<Option<Vec<u8>>>) -> Option<String> {
    Some(decode(&bytes?.unwrap_or_default()).ok()?.0.into_owned())
}
