//! Finds the text that a write started from. If that is not the text that it replaced, the write is stale.

use sidebench_error::Result;
use sidebench_store::{AuthorKind, Change, ChangeKind, Db, WorkspaceId};
use sidebench_text::{Encoding, base_in_view, line_distance};

use crate::history::{changes_content, stored_file, stored_text};
use crate::views::{VERSIONS_TRIED, View};

/// The texts on both sides of a change.
pub(crate) struct Overwrite {
    pub(crate) current: String,
    pub(crate) written: String,
    /// Of those two.
    pub(crate) encodings: [Encoding; 2],
}

impl Overwrite {
    pub(crate) fn of(db: &Db, change: &Change) -> Result<Option<Self>> {
        if change.summary.omitted.is_some() || !changes_content(change) {
            return Ok(None);
        }
        let sides = stored_file(db, change.before)?.zip(stored_file(db, change.after)?);
        Ok(sides.map(|((current, before), (written, after))| Self {
            current,
            written,
            encodings: [before, after],
        }))
    }

    /// The base of a writer that has a view: that, or a later version.
    pub(crate) fn base_in(&self, db: &Db, view: &View) -> Result<String> {
        if view.text == self.current {
            return Ok(view.text.clone());
        }
        let mut versions = Vec::new();
        for change in &view.since {
            versions.extend(stored_text(db, change.before)?.filter(|text| *text != view.text));
        }
        let versions: Vec<&str> = versions.iter().chain([&self.current]).map(String::as_str).collect();
        Ok(base_in_view(&view.text, &versions, &self.written).map_or(&*view.text, |at| versions[at]).into())
    }

    /// The base of a writer without a view: the closest version from before someone else's change, if one is
    /// closer than `current`. `earlier` is newest first.
    pub(crate) fn closest_base(
        &self,
        db: &Db,
        earlier: &[Change],
        is_own: impl Fn(&Change) -> bool,
        wins_a_tie: bool,
    ) -> Result<Option<String>> {
        let (mut closest, mut least) =
            (None, line_distance(&self.current, &self.written) + usize::from(wins_a_tie));
        let earlier = earlier.iter().filter(|other| changes_content(other)).skip_while(|other| is_own(other));
        for other in earlier.take(VERSIONS_TRIED as usize) {
            let was_seen = other.before.is_some() || other.kind == ChangeKind::Created;
            let Some(text) = stored_text(db, other.before)?.filter(|_| was_seen) else { break };
            let distance = line_distance(&text, &self.written);
            if distance < least {
                (closest, least) = (Some(text), distance);
            }
        }
        Ok(closest)
    }
}

impl View {
    /// The view to judge by, if the file changed between this one and the last move of git's HEAD.
    pub(crate) fn cut_at_head(&self, db: &Db, workspace: WorkspaceId) -> Result<Option<Self>> {
        let moved_at = db.head_moved_at(workspace)?;
        let (across, since) = self.since.split_at(self.since.partition_point(|change| change.id <= moved_at));
        let text = across.last().map(|last| stored_text(db, last.after)).transpose()?.flatten();
        Ok(text.map(|text| Self { text, since: since.to_vec() }))
    }

    /// Whether all that changed since has a known author, which a checkout does not.
    pub(crate) fn is_behind_known_authors(&self) -> bool {
        let is_known = |change: &Change| {
            matches!(change.credit.author.kind, AuthorKind::Person | AuthorKind::Run)
                && !change.credit.is_open_to_claim()
        };
        self.since.iter().all(is_known)
    }
}
