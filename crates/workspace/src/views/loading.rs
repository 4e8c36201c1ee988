//! Works out a view from what is stored of it, and from the agent's shell commands since.

use std::collections::BTreeMap;

use sidebench_attribution::{Author, Basis};
use sidebench_error::Result;
use sidebench_store::{Change, ChangeId, Db, RunId, RunKind, StoredView, Time, WorkspaceId, viewer_of};
use sidebench_text::{line_distance, reconcile};

/// How many earlier versions of a file are tried as the one that a write started from.
pub const VERSIONS_TRIED: u32 = 50;
static NO_COMMAND_WRITES: BTreeMap<ChangeId, CommandWrite> = BTreeMap::new();

/// Whose views are meant.
#[derive(Clone, Copy)]
pub struct Agent<'a> {
    pub workspace: WorkspaceId,
    /// The id of its run or, if it has none, of its token.
    pub id: &'a str,
    /// A subagent has views of its own. So has any other conversation that shares the run.
    pub subagent: Option<&'a str>,
    /// What is known of the changes that the run's reported commands made.
    pub command_writes: &'a BTreeMap<ChangeId, CommandWrite>,
}

/// A change that was made while an agent's command ran.
pub struct CommandWrite {
    /// Whose command it was.
    pub subagent: Option<String>,
    /// It is traced, or the command plainly writes the file. Any other may be the person's, and so stays out of the
    /// view unless it only reformats.
    pub is_sure: bool,
}

pub struct View {
    pub text: String,
    /// The text without the changes that may not be the agent's, if there are any such.
    pub wary_text: Option<String>,
    /// The newest changes to the file since the view was stored, oldest first.
    pub since: Vec<Change>,
}

impl<'a> Agent<'a> {
    pub fn new(workspace: WorkspaceId, id: &'a str) -> Self {
        Self { workspace, id, subagent: None, command_writes: &NO_COMMAND_WRITES }
    }

    /// The name under which its views are stored.
    pub fn viewer(&self) -> String {
        viewer_of(self.id, self.subagent)
    }

    pub(crate) fn stored_view(&self, db: &Db, path: &str) -> Result<Option<StoredView>> {
        Ok(db.view(self.workspace, path, &self.viewer())?.map(|(view, _)| view))
    }

    /// The view just before the change `before`. `current` is the file's text at that moment.
    pub fn view(&self, db: &Db, path: &str, before: ChangeId, current: &str) -> Result<Option<View>> {
        let mut recent = db.changes_at(self.workspace, path, ChangeId::ALL, VERSIONS_TRIED)?;
        recent.reverse();
        let later = recent.split_off(recent.partition_point(|change| change.id < before));
        let (text, taken_at) = match db.view(self.workspace, path, &self.viewer())? {
            // The report of a read was handled only after the run had written again.
            Some((stored, at))
                if later.iter().any(|change| change.at <= at && change.version == Some(stored.version)) =>
            {
                return Ok(Some(View { text: current.into(), wary_text: None, since: vec![] }));
            }
            Some((stored, at)) => (db.text(stored.version)?, at),
            None => {
                let Some(began) = self.reporting_since(db)? else { return Ok(None) };
                match db.first_change_since(self.workspace, path, began)?.filter(|first| first.id < before) {
                    Some(first) => (db.text_in_state(first.before)?, began),
                    None => (Some(current.into()), began),
                }
            }
        };
        let Some(text) = text else { return Ok(None) };
        recent.retain(|change| change.at >= taken_at && change.changes_content());
        self.with_own_commands(db, text, recent).map(Some)
    }

    /// When the invocation began, for an agent that reports its reads. It cannot know of changes since then unread.
    fn reporting_since(&self, db: &Db) -> Result<Option<Time>> {
        match db.run(&RunId::from(self.id))? {
            Some(run) if matches!(run.kind, RunKind::Launched | RunKind::Connected | RunKind::Proxied) => {
                db.invocation_start(&run.invocation_id)
            }
            _ => Ok(None),
        }
    }

    /// The changes by the agent's saves and edit tools are in the stored text already.
    fn with_own_commands(&self, db: &Db, mut text: String, since: Vec<Change>) -> Result<View> {
        let mut wary_text = text.clone();
        for change in since
            .iter()
            .filter(|change| change.credit.is_by_command() && self.is_author(&change.credit.author))
        {
            let Some(before) = db.text_in_state(change.before)? else { continue };
            let Some(after) = db.text_in_state(change.after)? else { continue };
            let is_own = match self.command_writes.get(&change.id) {
                Some(write) if write.subagent.as_deref() != self.subagent => Some(false),
                Some(write) => Some(write.is_sure || line_distance(&before, &after) == 0),
                None if self.subagent.is_some() => Some(false),
                None => (change.credit.basis == Basis::Traced).then_some(true),
            };
            if is_own != Some(false) {
                text = reconcile(&before, &after, &text).text;
            }
            if is_own == Some(true) {
                wary_text = reconcile(&before, &after, &wary_text).text;
            }
        }
        let wary_text = (wary_text != text).then_some(wary_text);
        Ok(View { text, wary_text, since })
    }

    pub fn is_author(&self, author: &Author) -> bool {
        author.run_id.as_ref().is_some_and(|id| id.as_str() == self.id)
    }
}

impl View {
    /// The text with only the changes that are surely the agent's.
    pub fn sure_text(&self) -> &str {
        self.wary_text.as_ref().unwrap_or(&self.text)
    }
}
