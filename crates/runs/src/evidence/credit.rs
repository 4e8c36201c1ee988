//! What a finished edit or shell command means for the journal.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::Duration;

use sidebench_error::Result;
use sidebench_journal::{self as journal, Edit};
use sidebench_store::{Attribution, Change, ChangeFilter, MessageBody, ToolKind};

use super::witness::{Call, LATENESS};
use super::{Witness, texts_in};

/// How late the report of a command may be for a file that it does not name. Codex reports a quick command only
/// when it is over.
const UNNAMED_LATENESS: Duration = Duration::from_millis(250);
/// A command that names a file and has none of these may only have read it.
const SIGNS_OF_WRITING: &[&str] = &[
    "-i",
    "-pi",
    "-w",
    "--write",
    "--fix",
    "--in-place",
    "tee",
    "cp",
    "mv",
    "rm",
    "patch",
    "checkout",
    "restore",
];

/// The commands with which git takes uncommitted work out of files.
const GIT_REWRITES: [&str; 6] = ["checkout", "clean", "reset", "restore", "stash", "switch"];

impl Witness {
    fn is_traced(&self) -> Result<bool> {
        let id = self.worker().author.run_id.as_deref().unwrap_or_default();
        Ok(self.workspace.store().read(|db| db.stored_run(id))?.attribution == Attribution::Traced)
    }

    pub(super) fn credit_edit(&self, call: &Call, path: &str) -> Result<Vec<MessageBody>> {
        let (workspace, report) = (&*self.workspace, &call.report);
        workspace.catch_up_fully();
        let mut paths = BTreeSet::from([path.to_owned()]);
        // A folder that is deleted or moved stands for the files in it.
        if report.kind() != ToolKind::Edit {
            let filter = ChangeFilter { beneath: path, after: Some(call.after), ..ChangeFilter::default() };
            let changes = workspace.store().read(|db| db.changes(workspace.id(), &filter, u32::MAX))?;
            paths.extend(changes.into_iter().map(|change| change.path));
        }
        let (worker, inputs) = (self.worker(), report.input.as_ref().map(texts_in).unwrap_or_default());
        let (mut repairs, is_traced) = (Vec::new(), self.is_traced()?);
        for path in paths {
            let [removed, added] = report.pieces(&path);
            let edit = Edit {
                author: worker.author,
                after: call.after,
                reported_at: call.reported_at,
                may_have_waited: call.may_have_waited,
                is_contested: workspace.is_edited_by_another(&path, worker.author),
                is_traced,
                added: &added,
                removed: &removed,
            };
            if let Some(change) = journal::claim(workspace, &path, &edit)? {
                repairs.extend(worker.judge(workspace, &change, &inputs)?);
            }
        }
        Ok(repairs)
    }

    pub(super) fn credit_command(&mut self, call: &Call) -> Result<()> {
        self.workspace.catch_up_fully();
        if self.is_traced()? {
            return journal::sweep(&self.workspace);
        }
        let command = call.report.command();
        let words: Vec<&str> = command
            .iter()
            .flat_map(|it| it.split(|it: char| it.is_whitespace() || "'\";&|<>()=".contains(it)))
            .collect();
        let root = Path::new(self.workspace.root());
        let names = |change: &Change| {
            let file = root.join(&change.path);
            command.as_ref().map(|_| {
                words.iter().any(|word| !word.is_empty() && file.ends_with(word.trim_start_matches("./")))
            })
        };
        // Newest first. Of what precedes the report, only the last write to each file can be the command's.
        let mut written = HashSet::new();
        let may_be_its_own = |change: &Change| {
            let lateness = names(change).map(|is_named| if is_named { LATENESS } else { UNNAMED_LATENESS });
            let is_last = written.insert(change.path.clone());
            change.at > call.reported_at
                || is_last && lateness.is_some_and(|it| change.at.plus(it) > call.reported_at)
        };
        let is_git = words.contains(&"git") && words.iter().any(|word| GIT_REWRITES.contains(word));
        let changes =
            journal::infer(&self.workspace, self.worker().author, call.after, is_git, may_be_its_own)?;
        let redirects = command.as_ref().is_some_and(|command| {
            command.replace(">&", "").replace("> /dev/", "").replace(">/dev/", "").contains('>')
        });
        let writes = redirects || words.iter().any(|word| SIGNS_OF_WRITING.contains(word));
        self.verdicts.extend(changes.iter().filter_map(|change| Some((change.id, names(change)? && writes))));
        // Before the agent reads again, which would change the view that they are judged by.
        journal::sweep(&self.workspace)
    }
}
