//! How a read, a write or a deletion changes a view.

use std::ops::Range;

use sidebench_error::Result;
use sidebench_shell::Part;
use sidebench_store::{Blob, ChangeId, Db, StoredView, Version};
use sidebench_text::{Encoding, Lines, lines_in_output, reconcile, split_lines, with_shown_edits};

use super::partial::without;
use super::{Agent, View};
use crate::secrets::is_secret;

/// One version of a text file.
#[derive(Clone, Copy)]
pub(crate) struct TextFile<'a> {
    pub(crate) version: Version,
    pub(crate) text: &'a str,
    pub(crate) encoding: Encoding,
}

/// A finished read by an agent's own tool. A line was shown only if all that is known of the read says so.
pub struct OwnRead<'a> {
    /// What was on disk when it began.
    pub version: Option<Version>,
    /// What it asked for.
    pub part: Part,
    /// What it says it returned.
    pub output: Option<&'a str>,
}

/// A view that is ready to be stored, along with a change or by itself.
pub struct ViewUpdate {
    view: StoredView,
    /// The view's text, unless the store has it or must not have it.
    blob: Option<Blob>,
}

impl ViewUpdate {
    /// The agent has seen all of a version that is stored.
    pub fn of_version(version: Version) -> Self {
        StoredView::whole(version).into()
    }

    /// The agent takes the file to hold `text`. That need not be any version that the file has had.
    pub fn of_text(path: &str, text: &str, encoding: Encoding) -> Result<Self> {
        let bytes = encoding.encode(text).unwrap_or_else(|_| text.into());
        let blob = if is_secret(path) { None } else { Some(Blob::new(&bytes)?) };
        Ok(Self { view: StoredView::whole(Version::of(&bytes)), blob })
    }

    /// The agent has changed `base` into `written`. Only that difference joins its view.
    pub fn of_write(path: &str, view: &View, base: &str, written: &str, encoding: Encoding) -> Result<Self> {
        Self::of_text(path, &reconcile(base, written, &view.text).text, encoding)
    }

    /// Notes the version that the agent's write left on disk, and whether it was given that text.
    pub(crate) fn with_result(mut self, result: Version, is_shown: bool) -> Self {
        self.view.result = (result != self.view.version).then_some(result);
        self.view.result_shown = is_shown;
        self
    }
}

impl OwnRead<'_> {
    fn shown_among(&self, lines: &Lines) -> Vec<bool> {
        let asked = self.part.within(lines.len());
        let mut shown = vec![false; lines.len()];
        match (asked, self.output) {
            (asked, Some(output)) => {
                let asked = asked.unwrap_or(0..lines.len());
                shown[asked.clone()].copy_from_slice(&lines_in_output(&lines[asked], output));
            }
            (Some(asked), None) => shown[asked].fill(true),
            (None, None) => {}
        }
        shown
    }
}

impl From<StoredView> for ViewUpdate {
    fn from(view: StoredView) -> Self {
        Self { view, blob: None }
    }
}

impl Agent<'_> {
    pub fn save_view(&self, db: &Db, path: &str, update: &ViewUpdate) -> Result<()> {
        if let Some(blob) = &update.blob {
            db.put_blob(blob)?;
        }
        db.set_view(self.workspace, path, &self.viewer(), &update.view)
    }

    /// The agent knows that the files at or beneath `path` are gone.
    pub fn forget_views(&self, db: &Db, path: &str) -> Result<()> {
        db.forget_views(self.workspace, path, &self.viewer())
    }

    pub fn note_own_read(&self, db: &Db, path: &str, read: &OwnRead) -> Result<()> {
        db.note_read(self.workspace, self.id, path)?;
        let Some(version) = read.version else { return Ok(()) };
        let Some(text) = db.text(version)? else { return Ok(()) };
        let Some(view) = self.view(db, path, ChangeId::MAX, &text)? else {
            return self.save_view(db, path, &ViewUpdate::of_version(version));
        };
        let lines = split_lines(&text);
        let believed = with_shown_edits(view.sure_text(), &lines, &read.shown_among(&lines));
        if believed == text {
            self.save_view(db, path, &ViewUpdate::of_version(version))
        } else if believed != view.sure_text() || self.stored_view(db, path)?.is_none() {
            self.save_view(db, path, &ViewUpdate::of_text(path, &believed, Encoding::default())?)
        } else {
            Ok(())
        }
    }

    /// The view after a read of the `shown` lines of `file`, whose content is stored. `None` if that does not change it.
    pub(crate) fn after_read(
        &self,
        db: &Db,
        path: &str,
        file: TextFile,
        shown: &Range<usize>,
    ) -> Result<Option<ViewUpdate>> {
        let lines = split_lines(file.text);
        let earlier = self.stored_view(db, path)?;
        let unread = match &earlier {
            Some(earlier) if earlier.version == file.version => without(&earlier.unread, shown),
            _ => without(std::slice::from_ref(&(0..lines.len())), shown),
        };
        // An agent that knew all of an earlier version now also knows the edits that lie in the lines it was shown.
        if !unread.is_empty()
            && earlier.as_ref().is_some_and(|earlier| earlier.unread.is_empty())
            && let Some(view) = self.view(db, path, ChangeId::MAX, file.text)?
        {
            let shown = Vec::from_iter((0..lines.len()).map(|line| shown.contains(&line)));
            let text = with_shown_edits(view.sure_text(), &lines, &shown);
            return Ok(Some(
                ViewUpdate::of_text(path, &text, file.encoding)?.with_result(file.version, false),
            ));
        }
        let view = StoredView { unread, ..StoredView::whole(file.version) };
        Ok((earlier.as_ref() != Some(&view)).then(|| view.into()))
    }

    /// The view after the agent's exact replacements turned `before` into `after`. `None` if it has not read the file.
    pub(crate) fn after_edit(
        &self,
        db: &Db,
        path: &str,
        before: TextFile,
        after: &str,
    ) -> Result<Option<ViewUpdate>> {
        let Some(stored) = self.stored_view(db, path)? else { return Ok(None) };
        let edited = ViewUpdate::of_text(path, after, before.encoding)?;
        let result = edited.view.version;
        // This also holds for a secret file, whose text is not stored.
        if stored == StoredView::whole(before.version) {
            return Ok(Some(edited));
        }
        let update = match self.view(db, path, ChangeId::MAX, before.text)? {
            Some(view) if stored.unread.is_empty() => {
                let view = View { text: view.sure_text().into(), ..view };
                ViewUpdate::of_write(path, &view, before.text, after, before.encoding)?
            }
            _ => stored.into(),
        };
        Ok(Some(update.with_result(result, false)))
    }
}
