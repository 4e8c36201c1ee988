//! Takes an operation's JSON straight to the function that serves it.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sidebench_error::{Error, Result};
use sidebench_journal as journal;
use sidebench_search::Indexes;
use sidebench_store::Author;
use sidebench_workspace::git::{HunksRequest, ShowRequest};
use sidebench_workspace::{Workspace, Writer, files};

use crate::Calls;

/// The person, or an agent's run.
#[derive(Clone)]
pub struct Caller {
    /// The id of its run, or `owner`.
    pub id: String,
    pub workspace: Arc<Workspace>,
    pub(crate) indexes: Arc<Indexes>,
    pub(crate) writer: Writer,
}

impl Calls for Caller {
    fn try_call(&self, operation: &str, request: &Value) -> Result<Value, (String, Value)> {
        self.workspace.store().reload_settings();
        let answer = match operation.split_once("::").unwrap() {
            ("journal", name) => self.call_journal(name, request),
            ("editor", name) => self.call_editor(name, request),
            _ => panic!("{operation} needs a daemon"),
        };
        answer.map_err(|error| (json!(error.code).as_str().unwrap().into(), json!({ "error": error })))
    }
}

impl Caller {
    pub fn author(&self) -> Author {
        self.writer.author.clone()
    }

    fn call_editor(&self, name: &str, json: &Value) -> Result<Value> {
        let Self { workspace, writer, .. } = self;
        let files = workspace.files();
        let git = workspace.git();
        let mut json = json.clone();
        let cwd = json.as_object_mut().unwrap().remove("cwd");
        let cwd = cwd.as_ref().and_then(Value::as_str);
        let json = &json;
        match name {
            "marks" => serve(json, |request| journal::marks(workspace, request)),
            "tree" => serve(json, |request| files.tree(&writer.viewer, request)),
            "read" => serve(json, |request| files.read(&writer.viewer, request)),
            "open" => serve(json, |request| files.open_tab(writer, request)),
            "edit" => serve(json, |request| files.edit(writer, request)),
            "save" => serve(json, |request| files.save(writer, request)),
            "create" => serve(json, |request| files.create(writer, request)),
            "delete" => serve(json, |request| files.delete(writer, request)),
            "move" => serve(json, |request| files.move_entry(writer, request)),
            "diff" => serve(json, |request| Ok(files::diff(request, &workspace.settings()))),
            "merge" => serve(json, |request| files::merge(request, &workspace.settings())),
            "changes" => Ok(json!({ "changes": workspace.newest_changes(None)? })),
            "workspace::get" => Ok(json!(workspace.view()?)),
            "buffers::list" => Ok(json!(workspace.view()?.tabs)),
            "buffers::close" => serve(json, |request| workspace.tabs().close(writer, request)),
            "find" => serve(json, |request| sidebench_search::find(workspace, request)),
            "search" => serve(json, |request| {
                sidebench_search::search(workspace, &self.indexes.of(workspace), request)
            }),
            "git::status" => Ok(json!(git.status(cwd)?)),
            "git::hunks" => {
                serve(json, |request: &HunksRequest| git.repository_of(&request.path, cwd)?.hunks(request))
            }
            "git::show" => {
                serve(json, |request: &ShowRequest| git.repository_of(&request.path, cwd)?.show(request))
            }
            "git::commit" => serve(json, |request| {
                journal::commit(workspace, &git.repository(cwd)?.running_filters(), &writer.author, request)
            }),
            "git::uncommitted" => {
                serve(json, |request| journal::uncommitted(workspace, git.repository(cwd)?, request))
            }
            "git::notes" => {
                serve(json, |request| journal::write_notes(workspace, &git.repository(cwd)?, request))
            }
            "git::stage" => serve(json, |request| git.repository(cwd)?.stage(request)),
            "git::unstage" => serve(json, |request| git.repository(cwd)?.unstage(request)),
            _ => panic!("editor::{name} needs a daemon"),
        }
    }

    fn call_journal(&self, name: &str, json: &Value) -> Result<Value> {
        let workspace = &self.workspace;
        match name {
            "log" => serve(json, |request| journal::log(workspace, request)),
            "timeline" => serve(json, |request| journal::timeline(workspace, request)),
            "blame" => serve(json, |request| journal::blame(workspace, request)),
            "why" => serve(json, |request| journal::why(workspace, request, |_| true)),
            "diff" => serve(json, |request| journal::diff(workspace, request)),
            "show" => serve(json, |request| journal::show(workspace, request)),
            "undo" => serve(json, |request| journal::undo(workspace, None, request)),
            "restore" => serve(json, |request| journal::restore(workspace, request)),
            "rewind" => serve(json, |request| journal::rewind(workspace, request)),
            "read_at" => serve(json, |request| journal::read_at(workspace, request)),
            "forget" => serve(json, |request| journal::forget(workspace, request)),
            "saved" => serve(json, |request| journal::saved(workspace, &self.writer.author.name, request)),
            "assign" => serve(json, |request| journal::assign(workspace, &self.writer.author.name, request)),
            _ => panic!("journal::{name} needs a daemon"),
        }
    }
}

fn serve<Request: DeserializeOwned, Response: Serialize>(
    json: &Value,
    handler: impl FnOnce(&Request) -> Result<Response>,
) -> Result<Value> {
    let request =
        Request::deserialize(json).map_err(|error| Error::invalid(error.to_string(), "Mend the test."))?;
    Ok(json!(handler(&request)?))
}
