//! Finds which of a file's recent changes an agent's edit tool made. The call can be reported before or after its write.

use std::cmp::Ordering;

use sidebench_text::dropped_lines;
use sidebench_types::Time;

use crate::{Author, Basis, Cause, Credit, Evidence};

/// What is known of a finished tool call that wrote a file.
pub struct EditCall<'a> {
    pub author: &'a Author,
    /// When the call was first heard of.
    pub reported_at: Time,
    /// The call was announced before its agent asked for permission, so it wrote near its end and not its start.
    pub may_have_waited: bool,
    /// Another run has an unfinished edit call on the same file.
    pub is_contested: bool,
    /// The run's processes are traced.
    pub is_traced: bool,
    /// The agent's editor saved the person's unsaved lines along with the call's.
    pub has_persons_lines: bool,
    /// Pieces of text that the call says it added.
    pub added: &'a [String],
    /// Pieces of text that the call says it removed.
    pub removed: &'a [String],
}

/// A change to the file that was recorded late enough to be the call's.
pub struct RecentChange<'a> {
    pub credit: &'a Credit,
    pub recorded_at: Time,
    /// `None` if the content is not text, or is not stored.
    pub texts: Option<Texts>,
}

pub struct Texts {
    pub before: String,
    pub after: String,
}

/// How well a change agrees with a call's description. The fields are compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    is_whole_file: bool,
    matching_pieces: usize,
    is_after_report: bool,
}

type Numbered<'a> = (usize, &'a RecentChange<'a>);

impl EditCall<'_> {
    /// Gives the index of the change that the call made, and the evidence for it. `recent` is newest first.
    pub fn find_change(&self, recent: &[RecentChange]) -> Option<(usize, Evidence)> {
        let candidates = self.candidates(recent);
        let (index, is_guess) = if self.can_compare_with(&candidates) {
            (self.best_described(&candidates)?, false)
        } else {
            let index = self.pick_by_order(&candidates)?;
            // A change from before the report may be anyone's, if the call wrote nothing.
            let is_early =
                recent[index].recorded_at < self.reported_at && !self.names_this_run(&recent[index]);
            (index, candidates.len() > 1 || self.is_contested || is_early)
        };
        let author = self.author.clone();
        if self.has_persons_lines && !is_guess {
            return Some((index, Evidence::SharedSave(author)));
        }
        Some((index, Evidence::ToolCall { author, is_guess }))
    }

    fn candidates<'c>(&self, recent: &'c [RecentChange]) -> Vec<Numbered<'c>> {
        // What came before the run's last save or edit is not this call's.
        let is_earlier_edit =
            |credit: &Credit| credit.author.is_same_as(self.author) && !credit.is_by_command();
        let mut candidates: Vec<Numbered> =
            recent.iter().take_while(|change| !is_earlier_edit(change.credit)).enumerate().collect();

        // If the tracer missed this write, accept the tool call only when its diff matches the change.
        let was_seen = candidates.iter().any(|(_, change)| self.names_this_run(change));
        let is_described = self.can_compare_with(&candidates);
        let may_take_others = !self.is_traced || !was_seen && is_described;
        candidates.retain(|(_, change)| {
            // A save hook also fires when an editor saves what the agent wrote, so a matching diff outranks it.
            let is_open =
                change.credit.is_uncertain() || is_described && change.credit.basis == Basis::Editor;
            let is_available = self.names_this_run(change) || may_take_others && is_open;
            is_available && change.credit.cause == Cause::Disk
        });
        candidates
    }

    fn names_this_run(&self, change: &RecentChange) -> bool {
        change.credit.author.may_be(self.author)
    }

    fn can_compare_with(&self, changes: &[Numbered]) -> bool {
        let is_described = !self.added.is_empty() || !self.removed.is_empty();
        is_described && changes.iter().all(|(_, change)| change.texts.is_some())
    }

    /// The change that did the most of what the call says it did. Of equals, the oldest.
    fn best_described(&self, candidates: &[Numbered]) -> Option<usize> {
        let mut best: Option<(Fit, usize)> = None;
        for (index, change) in candidates.iter().rev() {
            let Some(fit) = self.fit(change) else { continue };
            if best.is_none_or(|(most, _)| fit > most) {
                best = Some((fit, *index));
            }
        }
        best.map(|(_, index)| index)
    }

    fn fit(&self, change: &RecentChange) -> Option<Fit> {
        let texts = change.texts.as_ref().filter(|texts| texts.before != texts.after)?;
        // Only letters and digits are compared at first, since a formatter may have run on the file.
        let plain = Texts { before: letters(&texts.before), after: letters(&texts.after) };
        if !self.added.iter().all(|piece| plain.after.contains(&letters(piece))) {
            return None;
        }
        let trend = |piece: &String| plain.trend(&letters(piece)).then(texts.trend(piece.trim()));
        let added = self.added.iter().filter(|piece| trend(piece).is_gt()).count();
        let removed = self.removed.iter().filter(|piece| trend(piece).is_lt()).count();
        let fit = Fit {
            // A whole file can be the old one with its end cut off, and then no piece is new.
            is_whole_file: matches!(self.added, [only] if letters(only) == plain.after),
            matching_pieces: added + removed,
            is_after_report: change.recorded_at >= self.reported_at,
        };
        (fit.is_whole_file || fit.matching_pieces > 0).then_some(fit)
    }

    fn pick_by_order(&self, candidates: &[Numbered]) -> Option<usize> {
        // Two runs' calls never pick the same change.
        let mut free = candidates.to_vec();
        free.retain(|(_, change)| !change.credit.is_by_tool);
        let (timely, early) =
            free.split_at(free.partition_point(|(_, change)| change.recorded_at >= self.reported_at));

        // A write that overwrote the one before it unseen is more likely an agent's than a person's.
        if !self.is_contested {
            for [(index, later), (_, earlier)] in timely.array_windows() {
                if overwrites_unseen(later, earlier) {
                    return Some(*index);
                }
            }
        }
        let nearest = if self.may_have_waited { timely.first() } else { timely.last() };
        nearest.or(early.first()).map(|(index, _)| *index)
    }
}

impl Texts {
    /// Whether a piece occurs more or less often after the change.
    fn trend(&self, piece: &str) -> Ordering {
        self.after.matches(piece).count().cmp(&self.before.matches(piece).count())
    }
}

fn overwrites_unseen(later: &RecentChange, earlier: &RecentChange) -> bool {
    let (Some(later), Some(earlier)) = (&later.texts, &earlier.texts) else { return false };
    !dropped_lines(&earlier.before, &earlier.after, &later.after).is_empty()
}

fn letters(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).collect()
}
