//! A run's view of a file: the text that it last read, plus its own changes since.
//!
//! It is stored as the run's sighting, so reading through Sidebench's tools and through the agent's own add up.

use std::collections::{BTreeMap, BTreeSet};

use sidebench_error::Result;
use sidebench_store::{Author, AuthorKind, Blob, Change, Db, RunKind, Sighting, Time, Version, WorkspaceId};
use sidebench_text::{Labels, decode, in_style_of, line_distance, reconcile, shows_news, unified_diff};
use sidebench_workspace::Workspace;

use crate::history::{changes_content, stored_text};

/// How many earlier versions of a file are tried as the one that a write started from.
pub(crate) const VERSIONS_TRIED: u32 = 50;
const MAX_QUOTE_BYTES: usize = 8 << 10;

/// A run at work.
pub struct Worker<'a> {
    pub author: &'a Author,
    /// For the changes that timing gave to its commands: whether the command plainly writes that file. Those
    /// that it does not may be the person's, so they stay out of the view unless they only reformat.
    pub verdicts: &'a BTreeMap<i64, bool>,
}

pub(crate) struct View {
    pub(crate) text: String,
    /// Without the changes of commands whose text is not known, if there are any.
    pub(crate) wary_text: Option<String>,
    /// The newest changes to the file since the view was taken, oldest first.
    pub(crate) since: Vec<Change>,
}

/// What others changed in a file, for an agent to read.
pub struct News {
    pub path: String,
    /// Who they are.
    pub by: String,
    /// From the view to the file as it is, unless that is too long or the file is gone.
    pub patch: Option<String>,
    now: Option<Version>,
}

impl News {
    pub fn is_gone(&self) -> bool {
        self.now.is_none()
    }
}

impl Worker<'_> {
    fn run_id(&self) -> &str {
        self.author.run_id.as_deref().unwrap_or_default()
    }

    /// The view just before the change with the id `before`. `current` is the file's text at that moment.
    pub(crate) fn view(
        &self,
        db: &Db,
        workspace: WorkspaceId,
        path: &str,
        before: i64,
        current: &str,
    ) -> Result<Option<View>> {
        let mut recent = db.changes_at(workspace, path, 0..i64::MAX, VERSIONS_TRIED)?;
        recent.reverse();
        let later = recent.split_off(recent.partition_point(|change| change.id < before));
        let seen = db.sighting(workspace, path, self.run_id())?.zip(db.sighted_at(
            workspace,
            path,
            self.run_id(),
        )?);
        let (text, taken_at) = match seen {
            // The report of a read was handled only after the run had written again.
            Some((seen, at))
                if later.iter().any(|change| change.at <= at && change.version == Some(seen.version)) =>
            {
                return Ok(Some(View { text: current.into(), wary_text: None, since: vec![] }));
            }
            Some((seen, at)) => (text_of(db, seen.version)?, at),
            None => {
                let Some(began) = self.began(db)? else { return Ok(None) };
                let first = db.first_change_since(workspace, path, began)?.filter(|first| first.id < before);
                (first.map_or(Ok(Some(current.into())), |first| stored_text(db, first.before))?, began)
            }
        };
        let Some(mut text) = text else { return Ok(None) };
        recent.retain(|change| change.at >= taken_at && changes_content(change));
        // The changes of its edit tools are in the stored view already.
        let ran =
            |change: &&Change| change.credit.is_by_a_command() && change.credit.author.is_surely(self.author);
        let mut wary_text = text.clone();
        for own in recent.iter().filter(ran) {
            let Some((before, after)) = stored_text(db, own.before)?.zip(stored_text(db, own.after)?) else {
                continue;
            };
            let verdict =
                self.verdicts.get(&own.id).map(|writes| *writes || line_distance(&before, &after) == 0);
            let verdict = if own.credit.is_traced { Some(true) } else { verdict };
            for (text, joins) in
                [(&mut text, verdict != Some(false)), (&mut wary_text, verdict == Some(true))]
            {
                if joins {
                    *text = reconcile(&before, &after, text).text;
                }
            }
        }
        Ok(Some(View { wary_text: Some(wary_text).filter(|wary| *wary != text), text, since: recent }))
    }

    /// Only an agent that reports its reads can be taken not to have read a file.
    fn began(&self, db: &Db) -> Result<Option<Time>> {
        let reports = db
            .run(self.run_id())?
            .is_some_and(|run| matches!(run.kind, RunKind::Launched | RunKind::Connected));
        self.author
            .invocation_id
            .as_deref()
            .filter(|_| reports)
            .map_or(Ok(None), |id| db.invocation_start(id))
    }

    pub(crate) fn believe(&self, db: &Db, workspace: WorkspaceId, path: &str, bytes: &[u8]) -> Result<()> {
        let blob = Blob::new(bytes)?;
        db.put_blob(&blob)?;
        db.set_sighting(workspace, path, self.run_id(), &Sighting::whole(blob.version))
    }

    /// Notes a finished read of the version that was on disk when it began. `output` is what it says it returned.
    pub fn has_read(
        &self,
        workspace: &Workspace,
        path: &str,
        version: Option<Version>,
        output: Option<&str>,
    ) -> Result<()> {
        workspace.store().write(|db| {
            db.note_read(workspace.id(), self.run_id(), path)?;
            let text = version.map(|version| text_of(db, version)).transpose()?.flatten();
            let Some((version, text)) = version.zip(text) else { return Ok(()) };
            let view = self.view(db, workspace.id(), path, i64::MAX, &text)?;
            match view.zip(output).is_none_or(|(view, output)| shows_news(&view.text, &text, output)) {
                true => db.set_sighting(workspace.id(), path, self.run_id(), &Sighting::whole(version)),
                false => Ok(()),
            }
        })
    }

    /// How a file differs from the run's view of it, if it does.
    pub fn news(&self, workspace: &Workspace, path: &str) -> Result<Option<News>> {
        let file = workspace.stored_now(path)?;
        workspace.store().read(|db| {
            let current = file.as_ref().map_or("", |(_, text)| text);
            let is_gone = db.known_file(workspace.id(), path)?.is_none();
            let view = self.view(db, workspace.id(), path, i64::MAX, current)?;
            let Some(view) = view.filter(|view| (file.is_some() || is_gone) && view.text != current) else {
                return Ok(None);
            };
            let others = view
                .since
                .iter()
                .filter(|change| change.repairs.is_none() && !change.credit.author.is_surely(self.author));
            let names: BTreeSet<String> =
                others.map(|change| name_for_an_agent(&change.credit.author)).collect();
            let patch = unified_diff(&in_style_of(&view.text, current), current, Labels::same(path), 1).text;
            Ok(Some(News {
                path: path.into(),
                by: if names.is_empty() {
                    "someone else".into()
                } else {
                    Vec::from_iter(names).join(" and ")
                },
                patch: Some(patch).filter(|patch| !is_gone && patch.len() <= MAX_QUOTE_BYTES),
                now: file.as_ref().map(|(version, _)| *version),
            }))
        })
    }

    /// Changes that were quoted to the agent in full join its view.
    pub fn was_told(&self, workspace: &Workspace, news: &News) -> Result<()> {
        workspace.store().write(|db| match (news.now, &news.patch) {
            (Some(now), Some(_)) => {
                db.set_sighting(workspace.id(), &news.path, self.run_id(), &Sighting::whole(now))
            }
            (Some(_), None) => Ok(()),
            (None, _) => db.forget_sightings(workspace.id(), &news.path, self.run_id()),
        })
    }
}

pub(crate) fn text_of(db: &Db, version: Version) -> Result<Option<String>> {
    Ok(db.blob(version)?.and_then(|bytes| Some(decode(&bytes).ok()?.0.into_owned())))
}

fn name_for_an_agent(author: &Author) -> String {
    match author.kind {
        AuthorKind::Person => "the person".into(),
        AuthorKind::Run => format!("another agent ({})", author.name),
        AuthorKind::Sidebench => "an undo".into(),
        AuthorKind::Outside | AuthorKind::Ambiguous => "the person or another program".into(),
    }
}
