//! What others have changed in a file since an agent saw it, so that the agent can be told.

use std::collections::BTreeSet;

use sidebench_error::Result;
use sidebench_store::{Author, AuthorKind, ChangeId, Version};
use sidebench_text::{Labels, in_style_of, unified_diff};
use sidebench_workspace::Workspace;
use sidebench_workspace::views::{Agent, View, ViewUpdate};

const MAX_QUOTE_BYTES: usize = 8 << 10;

pub struct News {
    pub path: String,
    /// Who made the changes, in words for the agent.
    pub by: String,
    /// The diff from the view to the file as it is, unless that is too long or the file is gone.
    pub patch: Option<String>,
    now: Option<Version>,
}

impl News {
    /// How a file differs from the agent's view of it, if it does.
    pub fn of(workspace: &Workspace, agent: Agent, path: &str) -> Result<Option<Self>> {
        let file = workspace.recorder().current_text(path)?;
        let is_gone = workspace.store().read(|db| db.known_file(workspace.id(), path))?.is_none();
        if file.is_none() && !is_gone {
            return Ok(None);
        }
        let current = file.as_ref().map_or("", |(_, text)| text);
        let view = workspace.store().read(|db| agent.view(db, path, ChangeId::MAX, current))?;
        let Some(view) = view.filter(|view| view.text != current) else { return Ok(None) };
        let patch = unified_diff(&in_style_of(&view.text, current), current, Labels::same(path), 1).text;
        Ok(Some(Self {
            path: path.into(),
            by: names_of_others(agent, &view),
            patch: (!is_gone && patch.len() <= MAX_QUOTE_BYTES).then_some(patch),
            now: file.as_ref().map(|(version, _)| *version),
        }))
    }

    pub fn is_gone(&self) -> bool {
        self.now.is_none()
    }

    /// Changes that were quoted to the agent in full join its view.
    pub fn mark_as_told(&self, workspace: &Workspace, agent: Agent) -> Result<()> {
        workspace.store().write(|db| match (self.now, &self.patch) {
            (Some(now), Some(_)) => agent.save_view(db, &self.path, &ViewUpdate::of_version(now)),
            (Some(_), None) => Ok(()),
            (None, _) => agent.forget_views(db, &self.path),
        })
    }
}

fn names_of_others(agent: Agent, view: &View) -> String {
    let mut names = BTreeSet::new();
    for change in &view.since {
        if change.repairs.is_none() && !agent.is_author(&change.credit.author) {
            names.insert(name_for_an_agent(&change.credit.author));
        }
    }
    if names.is_empty() { "someone else".into() } else { Vec::from_iter(names).join(" and ") }
}

pub fn name_for_an_agent(author: &Author) -> String {
    match author.kind {
        AuthorKind::Person => "the person".into(),
        AuthorKind::Run => format!("another agent ({})", author.name),
        AuthorKind::Sidebench => "an undo".into(),
        AuthorKind::Outside | AuthorKind::Ambiguous => "the person or another program".into(),
    }
}
