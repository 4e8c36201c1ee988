//! Finds the text that a write started from. If that is not the text that it replaced, the write is stale.

use sidebench_error::Result;
use sidebench_store::{Change, ChangeKind, Db, HeadMark};
use sidebench_text::{Encoding, base_in_view, line_distance, reconcile};
use sidebench_workspace::views::{VERSIONS_TRIED, View};

use crate::history::version_of;

/// The texts on both sides of a change.
pub(crate) struct Overwrite {
    pub(crate) current: String,
    pub(crate) written: String,
    /// The encodings of `current` and `written`.
    pub(crate) encodings: [Encoding; 2],
}

impl Overwrite {
    pub(crate) fn of(db: &Db, change: &Change) -> Result<Option<Self>> {
        if change.summary.omitted.is_some() || !change.changes_content() {
            return Ok(None);
        }
        let sides = db.decoded_in_state(change.before)?.zip(db.decoded_in_state(change.after)?);
        Ok(sides.map(|((current, before), (written, after))| Self {
            current,
            written,
            encodings: [before, after],
        }))
    }

    /// Takes `current` as it would have been, had the stale writes just before this one been repaired in time.
    /// Otherwise what they dropped by accident would pass for an edit.
    pub(crate) fn after_repairs(mut self, db: &Db, change: &Change, earlier: &[Change]) -> Result<Self> {
        for stale in earlier {
            if let Some((meant, _)) = stale.meant.filter(|(_, through)| change.id <= *through)
                && let Some((written, meant)) = db.text_in_state(stale.after)?.zip(db.text(meant)?)
            {
                self.current = reconcile(&written, &self.current, &meant).text;
            }
        }
        Ok(self)
    }

    /// The base of a writer that has a view: that, or a later version.
    pub(crate) fn base_in(&self, db: &Db, view: &View) -> Result<String> {
        if view.text == self.current {
            return Ok(view.text.clone());
        }
        let mut versions = Vec::new();
        for change in &view.since {
            versions.extend(db.text_in_state(change.before)?.filter(|text| *text != view.text));
        }
        let versions: Vec<&str> = versions.iter().chain([&self.current]).map(String::as_str).collect();
        Ok(base_in_view(&view.text, &versions, &self.written).map_or(&*view.text, |at| versions[at]).into())
    }

    /// The base of a writer without a view: the closest version from before someone else's change, if one is
    /// closer than `current`. `earlier` is newest first.
    pub(crate) fn closest_base(
        &self,
        db: &Db,
        change: &Change,
        earlier: &[Change],
        is_own: impl Fn(&Change) -> bool,
        wins_a_tie: bool,
    ) -> Result<Option<String>> {
        let mut closest = None;
        let mut least = line_distance(&self.current, &self.written) + usize::from(wins_a_tie);
        let mut earlier = earlier.iter().filter(|other| other.changes_content()).peekable();
        // A writer may also go back to before its own last changes, as the pop of a stash does.
        while let Some(own) = earlier.next_if(|other| is_own(other)) {
            if version_of(own.before) == version_of(change.after) {
                return Ok(None);
            }
        }
        for other in earlier.take(VERSIONS_TRIED as usize) {
            let was_seen = other.before.is_some() || other.kind == ChangeKind::Created;
            let Some(text) = db.text_in_state(other.before)?.filter(|_| was_seen) else { break };
            let distance = line_distance(&text, &self.written);
            if distance < least {
                (closest, least) = (Some(text), distance);
            }
        }
        Ok(closest)
    }
}

/// The view as of the last move of git's HEAD that concerned the file, if one that `counts` came after it.
pub(crate) fn cut_at_head(db: &Db, view: &View, counts: impl Fn(HeadMark) -> bool) -> Result<Option<View>> {
    let Some(last) = view.since.iter().rposition(|change| change.head_mark.is_some_and(&counts)) else {
        return Ok(None);
    };
    let text = db.text_in_state(view.since[last].after)?;
    Ok(text.map(|text| View { text, wary_text: None, since: view.since[last + 1..].to_vec() }))
}

/// Leaves out the changes that led back to where they began, such as a stash and its pop. They come oldest first.
pub(crate) fn without_detours(changes: impl IntoIterator<Item = Change>) -> Vec<Change> {
    let mut lasting: Vec<Change> = Vec::new();
    for change in changes.into_iter().filter(Change::changes_content) {
        match lasting.iter().position(|first| version_of(first.before) == version_of(change.after)) {
            Some(start) => lasting.truncate(start),
            None => lasting.push(change),
        }
    }
    lasting
}
