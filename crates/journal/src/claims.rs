//! Gives a run the changes that its tool calls account for. The evidence can come before or after the write.

use sidebench_error::Result;
use sidebench_store::{Author, Cause, Change, ChangeFilter, Credit, Db, Time};
use sidebench_text::dropped_lines;
use sidebench_workspace::Workspace;

use crate::correct::announce;
use crate::history::stored_text;
use crate::stale::Overwrite;

/// How many of a file's newest changes one tool call is compared with.
const CANDIDATES: u32 = 16;

/// What is known of a finished tool call that wrote a file.
pub struct Edit<'a> {
    pub author: &'a Author,
    /// No change up to this id is the call's.
    pub after: i64,
    /// When it was first heard of. It may have written a little earlier.
    pub reported_at: Time,
    /// It was announced before its agent asked for permission, so it wrote at the end of its time and not the start.
    pub may_have_waited: bool,
    /// Another run's tool has the file in hand too.
    pub is_contested: bool,
    pub is_traced: bool,
    /// Pieces of text that it says it added and removed.
    pub added: &'a [String],
    pub removed: &'a [String],
}

/// Credits the change to `path` that the call made, and gives it. The caller has caught up.
pub fn claim(workspace: &Workspace, path: &str, edit: &Edit) -> Result<Option<Change>> {
    let store = workspace.store();
    let Some(mut change) = store.read(|db| made_by(db, workspace, path, edit))? else { return Ok(None) };
    store.write(|db| {
        db.assign_change(&change, edit.author)?;
        db.drop_loss(change.id)?;
        announce(db, workspace, std::slice::from_ref(&change), edit.author)
    })?;
    change.credit = Credit::exact(edit.author.clone(), change.credit.cause);
    Ok(Some(change))
}

fn made_by(db: &Db, workspace: &Workspace, path: &str, edit: &Edit) -> Result<Option<Change>> {
    let mut recent = db.changes_at(workspace.id(), path, edit.after + 1..i64::MAX, CANDIDATES)?;
    let is_own = |change: &Change| {
        !change.credit.is_by_a_command() && change.credit.author.run_id == edit.author.run_id
    };
    let is_described = !edit.added.is_empty() || !edit.removed.is_empty();
    // What came before the run's last known write is not this call's.
    recent.truncate(recent.iter().position(is_own).unwrap_or(recent.len()));
    let had_a_part = |Change { credit, .. }: &Change| {
        credit.author.run_id == edit.author.run_id
            || credit.author.candidates.iter().any(|it| it.run_id == edit.author.run_id)
    };
    // Past what was seen of a traced run, only its own account of the text counts. Some writes escape any tracer.
    let is_seen = edit.is_traced && recent.iter().any(had_a_part);
    let can_be_checked = is_described && recent.iter().all(|change| change.summary.omitted.is_none());
    recent.retain(|change| match had_a_part(change) {
        _ if change.credit.cause != Cause::Disk => false,
        true => true,
        false => change.credit.is_open_to_claim() && (!edit.is_traced || !is_seen && can_be_checked),
    });
    let (timely, late) = recent.split_at(recent.partition_point(|change| change.at >= edit.reported_at));

    if is_described && recent.iter().all(|change| change.summary.omitted.is_none()) {
        return as_described(db, &recent, edit).map(Option::<&Change>::cloned);
    }
    // With nothing else to go by, a write that overwrote the one before it unseen is more likely an agent's.
    for pair in timely.windows(2).filter(|_| !edit.is_contested) {
        if let (Some(earlier), Some(written)) =
            (Overwrite::of(db, &pair[1])?, stored_text(db, pair[0].after)?)
            && !dropped_lines(&earlier.current, &earlier.written, &written).is_empty()
        {
            return Ok(Some(pair[0].clone()));
        }
    }
    Ok(if edit.may_have_waited { timely.first() } else { timely.last() }.or(late.first()).cloned())
}

/// The change that brought about what the call says it did. Of several, the one that did the most of it.
fn as_described<'a>(db: &Db, recent: &'a [Change], edit: &Edit) -> Result<Option<&'a Change>> {
    // A formatter may have run on the file since.
    let letters = |text: &str| text.chars().filter(|it| it.is_alphanumeric()).collect::<String>();
    let mut best = None;
    for change in recent.iter().rev() {
        let Some(Overwrite { current, written, .. }) = Overwrite::of(db, change)? else { continue };
        let plain = [&current, &written].map(|text| letters(text));
        let gain = |piece: &String| {
            let [before, after] = plain.each_ref().map(|text| text.matches(&letters(piece)).count());
            let [was_there, is_there] = [&current, &written].map(|text| text.matches(piece.trim()).count());
            (after.cmp(&before).then(is_there.cmp(&was_there)), after > 0)
        };
        let (added, removed): (Vec<_>, Vec<_>) =
            (edit.added.iter().map(gain).collect(), edit.removed.iter().map(gain).collect());
        let score = added.iter().filter(|(gain, _)| gain.is_gt()).count()
            + removed.iter().filter(|(gain, _)| gain.is_lt()).count();
        // A whole file can be the old one with its end cut off.
        let is_the_whole = matches!(edit.added, [only] if letters(only) == plain[1]);
        let fit = (is_the_whole, score, change.at >= edit.reported_at);
        let fits = added.iter().all(|(_, is_there)| *is_there) && (is_the_whole || score > 0);
        if fits && best.is_none_or(|(most, _)| fit > most) {
            best = Some((fit, change));
        }
    }
    Ok(best.map(|(_, change)| change))
}

/// Infers that the writes after the change `after` which nobody announced are from a shell command of `author`.
/// That `is_git` if it has git rewrite files. `may_be_its_own` sees them newest first. Gives those that are now credited to it. The caller has caught up.
pub fn infer(
    workspace: &Workspace,
    author: &Author,
    after: i64,
    is_git: bool,
    may_be_its_own: impl FnMut(&Change) -> bool,
) -> Result<Vec<Change>> {
    let store = workspace.store();
    let filter = ChangeFilter { after: Some(after), ..ChangeFilter::default() };
    let mut changes = store.read(|db| db.changes(workspace.id(), &filter, u32::MAX))?;
    changes.retain(may_be_its_own);
    changes.retain(|Change { credit, .. }| {
        matches!(credit.cause, Cause::Disk | Cause::Offline) && credit.is_open_to_claim()
    });
    let mut corrected = Vec::new();
    for change in changes.iter_mut().rev() {
        let mut credit = change.credit.clone().or_else(author.clone());
        if is_git && credit.author == *author {
            credit.cause = Cause::Git;
        }
        if std::mem::replace(&mut change.credit, credit) != change.credit {
            corrected.push(change.clone());
        }
    }
    if !corrected.is_empty() {
        store.write(|db| {
            for change in &corrected {
                db.recredit(change.id, &change.credit)?;
                db.reopen_judgement(change.id)?;
            }
            announce(db, workspace, &corrected, author)
        })?;
    }
    changes.retain(|change| change.credit.author.run_id == author.run_id);
    Ok(changes)
}
