//! How a read, a write or a deletion changes a view.

use std::ops::Range;

use sidebench_error::Result;
use sidebench_store::{Blob, ChangeId, Db, StoredView, Version};
use sidebench_text::{Encoding, reconcile, shows_news, split_lines};

use super::partial::{with_shown_edits, without};
use super::{Agent, View};
use crate::secrets::is_secret;

/// One version of a text file.
#[derive(Clone, Copy)]
pub(crate) struct TextFile<'a> {
    pub(crate) version: Version,
    pub(crate) text: &'a str,
    pub(crate) encoding: Encoding,
}

/// How much of a file a read showed to the agent.
pub(crate) enum Shown<'a> {
    All,
    /// These lines, counted from 0.
    Lines(Range<usize>),
    /// Whatever is in this output of the agent's own tool.
    Output(&'a str),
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
        db.set_view(self.workspace, path, self.id, &update.view)
    }

    /// The agent knows that the files at or beneath `path` are gone.
    pub fn forget_views(&self, db: &Db, path: &str) -> Result<()> {
        db.forget_views(self.workspace, path, self.id)
    }

    /// Notes a finished read by the agent's own tool. `version` was on disk when it began, and `output` is what it says it
    /// returned.
    pub fn note_own_read(
        &self,
        db: &Db,
        path: &str,
        version: Option<Version>,
        output: Option<&str>,
    ) -> Result<()> {
        db.note_read(self.workspace, self.id, path)?;
        let Some(version) = version else { return Ok(()) };
        let Some(text) = db.text(version)? else { return Ok(()) };
        let file = TextFile { version, text: &text, encoding: Encoding::default() };
        match self.after_read(db, path, file, output.map_or(Shown::All, Shown::Output))? {
            Some(update) => self.save_view(db, path, &update),
            None => Ok(()),
        }
    }

    /// The view after a read of `file`, whose content is stored. `None` if the read does not change it.
    pub(crate) fn after_read(
        &self,
        db: &Db,
        path: &str,
        file: TextFile,
        shown: Shown,
    ) -> Result<Option<ViewUpdate>> {
        let shows_all = match shown {
            Shown::All => true,
            Shown::Lines(lines) => return self.after_reading_lines(db, path, file, &lines),
            Shown::Output(output) => {
                let view = self.view(db, path, ChangeId::MAX, file.text)?;
                view.is_none_or(|view| shows_news(&view.text, file.text, output))
            }
        };
        Ok(shows_all.then(|| ViewUpdate::of_version(file.version)))
    }

    fn after_reading_lines(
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
            let text = with_shown_edits(view.sure_text(), &lines, shown);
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
