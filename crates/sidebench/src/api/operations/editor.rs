//! `editor::…`: files, tabs, find and search.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_journal::Marks;
use sidebench_runs::UnsavedRequest;
use sidebench_search::{FindRequest, Found, SearchRequest, Searched};
use sidebench_store::Scope::{Edit, Read, Steer};
use sidebench_store::{Change, Token, TokenKind};
use sidebench_workspace::PathRequest;
use sidebench_workspace::files::{self, FileText, ReadRequest, SaveRequest, Saved, Tree, TreeRequest};

use super::Nothing;
use crate::api::Effect::{Adds, Destroys, Reads};
use crate::api::context::{Anywhere, InWorkspace};
use crate::api::{Endpoint, Operation};

pub(crate) const READ: Endpoint<ReadRequest, FileText> = Endpoint::new("editor::read");
pub(crate) const SAVE: Endpoint<SaveRequest, Saved> = Endpoint::new("editor::save");
pub(crate) const FIND: Endpoint<FindRequest, Found> = Endpoint::new("editor::find");
pub(crate) const SEARCH: Endpoint<SearchRequest, Searched> = Endpoint::new("editor::search");
pub(crate) const UNSAVED: Endpoint<UnsavedRequest, Nothing> = Endpoint::new("editor::unsaved");
pub(crate) const MARKS: Endpoint<PathRequest, Marks> = Endpoint::new("editor::marks");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new("editor::tree", Read, tree)
            .about("Lists a folder and those beneath it. To locate one file by name, find is quicker.")
            .tool(Reads),
        Operation::new(READ, Read, read)
            .about(
                "Reads a text file, or some of its lines, as it is on disk now. Read a file before saving it, \
                 so that others' changes can be merged with yours. If `next_line` is set, continue from there.",
            )
            .tool(Reads).listed(),
        Operation::new("editor::open", Edit, |at: InWorkspace, request| at.workspace.files().open_tab(&at.writer()?, &request))
            .about("Reads a text file and also opens it in the person's tabs. Use it for files that they should look at.")
            .tool(Adds),
        Operation::new("editor::edit", Edit, |at: InWorkspace, request| Ok(with_notice(&at, at.workspace.files().edit(&at.writer()?, &request)?)))
            .about(
                "Replaces exact pieces of text in a file, all or none. The best way to change part of a file: \
                 it works on the current text, so others' changes elsewhere in it are kept.",
            )
            .tool(Destroys).listed(),
        Operation::new(SAVE, Edit, |at: InWorkspace, request| Ok(with_notice(&at, at.workspace.files().save(&at.writer()?, &request)?)))
            .about(
                "Writes the whole text of a file, new or existing. An agent sends only `path` and `content`: \
                 what others changed since it read the file is merged in. If both changed the same line, nothing \
                 is written and `saved` is false, so always check it. Line ends and encoding are kept.",
            )
            .tool(Destroys).listed_without(&["expected_mtime", "merge", "only_if_missing", "line_ending"]),
        Operation::new("editor::create", Edit, |at: InWorkspace, request| at.workspace.files().create(&at.writer()?, &request))
            .about("Creates a file or a folder, with any missing parents. It never replaces anything.")
            .tool(Adds),
        Operation::new("editor::delete", Edit, |at: InWorkspace, request| at.workspace.files().delete(&at.writer()?, &request))
            .about("Deletes a file or a folder, and closes its tabs.")
            .tool(Destroys),
        Operation::new("editor::move", Edit, |at: InWorkspace, request| at.workspace.files().move_entry(&at.writer()?, &request))
            .about("Moves or renames a file or a folder. It never replaces anything, and tabs follow.")
            .tool(Destroys),
        Operation::new("editor::buffers::list", Read, |at: InWorkspace, _: Nothing| Ok(at.workspace.view()?.tabs))
            .about("Lists the files that are open in the person's tabs.")
            .tool(Reads),
        Operation::new("editor::buffers::close", Edit, |at: InWorkspace, request| at.workspace.tabs().close(&at.writer()?, &request))
            .about("Closes a tab. The file is not touched.")
            .tool(Adds),
        Operation::new(FIND, Read, |at: InWorkspace, request| sidebench_search::find(&at.workspace, &request))
            .about("Finds files by a fuzzy match on their paths, best first. To look inside files, use search.")
            .tool(Reads),
        Operation::new(SEARCH, Read, |at: InWorkspace, request| sidebench_search::search(&at.workspace, &at.call.daemon.indexes.of(&at.workspace), &request))
            .about("Finds the lines that match a regex, as ripgrep does, in every file that is not ignored or binary.")
            .tool(Reads),
        Operation::new("editor::changes", Read, |at: InWorkspace, ListChanges { limit }| Ok(Changes { changes: at.workspace.newest_changes(limit)? }))
            .about(
                "Shows who changed what lately: the newest change of each file, with its author and patch, \
                 newest first and at most 100. Use it to see what the person or other agents have done.",
            )
            .tool(Reads),
        Operation::new("editor::presence", Read, |at: InWorkspace, request| at.call.daemon.runs.presence(&at.workspace, at.call.token.run_id.as_ref(), &request))
            .about("Says who else is at work here now, and on which files.")
            .tool(Reads)
            .listed(),
        Operation::new(UNSAVED, Steer, unsaved)
            .also_for(Token::is_embedded_editor)
            .about("Says in which files an editor has unsaved text, in place of what it said before. It lapses after 90 s, so send it again every 30 s."),
        Operation::new(MARKS, Steer, |at: InWorkspace, request| sidebench_journal::marks(&at.workspace, &request))
            .about("Gives what an editor shows in a file: the runs' uncommitted lines and hunks with their prompts, and the attention items at their lines."),
        Operation::new("editor::diff", Read, |Anywhere(call), request| Ok(files::diff(&request, &call.daemon.store.settings())))
            .about("Compares two texts that you send, as a unified diff. It reads no file.")
            .tool(Reads),
        Operation::new("editor::merge", Read, |Anywhere(call), request| files::merge(&request, &call.daemon.store.settings()))
            .about("Merges three texts that you send, as a save would, and shows both sides of each conflict. It reads no file."),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListChanges {
    /// At most 100, which is the default.
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Changes {
    pub(crate) changes: Vec<Change>,
}

fn tree(at: InWorkspace, request: TreeRequest) -> Result<Tree> {
    if request.changes_view() {
        at.call.require(Edit, "expanding or collapsing a folder")?;
    }
    at.workspace.files().tree(&at.viewer(), &request)
}

fn read(at: InWorkspace, request: ReadRequest) -> Result<FileText> {
    let file = at.workspace.files().read(&at.viewer(), &request)?;
    Ok(FileText { notice: notice_about(&at, &file.path), ..file })
}

fn with_notice(at: &InWorkspace, saved: Saved) -> Saved {
    Saved { notice: notice_about(at, &saved.path), ..saved }
}

/// A failure here must not hide that the read or the write was done.
fn notice_about(at: &InWorkspace, path: &str) -> Option<String> {
    let token = Some(&at.call.token).filter(|token| token.kind == TokenKind::Agent)?;
    // A token that has only read so far has no run yet.
    let reader = at.own_run().ok()?.unwrap_or_else(|| token.id.as_str().into());
    let paths = [at.workspace.target_path(path).ok()?];
    at.call.daemon.runs.presence_notice(&at.workspace, &reader, Some(&paths)).ok()?
}

fn unsaved(InWorkspace { call, workspace }: InWorkspace, request: UnsavedRequest) -> Result<Nothing> {
    call.daemon.runs.unsaved.report(&workspace, request)?;
    call.daemon.unsaved_reported.notify_one();
    Ok(Nothing {})
}
