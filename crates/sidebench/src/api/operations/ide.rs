//! `ide::…`

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_executors::ide::{EditorList, FilePosition, Opened, Subject};
use sidebench_store::RunId;
use sidebench_store::Scope::{Launch, Read};

use crate::api::context::{Across, Anywhere};
use crate::api::{Call, Endpoint, Operation};

pub(crate) const LIST: Endpoint<OfRun, EditorList> = Endpoint::new("ide::list");
pub(crate) const SET_DEFAULT: Endpoint<ChooseEditor, ChosenEditor> = Endpoint::new("ide::set-default");
pub(crate) const OPEN: Endpoint<OpenEditor, OpenedEditor> = Endpoint::new("ide::open");
pub(crate) const STOP: Endpoint<OfRun, StoppedEditor> = Endpoint::new("ide::stop");

pub(super) fn all() -> Vec<Operation> {
    vec![
        Operation::new(LIST, Read, list).about("Lists the editors, and says which of them can open a run or the workspace."),
        Operation::new(SET_DEFAULT, Launch, set_default)
            .about("Saves the choice of editor. A run that cannot use it gets another, and the choice stays."),
        Operation::new(OPEN, Launch, open)
            .about("Opens a run's files, or the workspace's, in an editor. The embedded one is started where the run executes."),
        Operation::new(STOP, Launch, stop).about("Stops the embedded editor, with its terminals. A local run shares the workspace's."),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OfRun {
    /// Without it, the workspace on this machine is meant.
    pub(crate) run_id: Option<RunId>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ChooseEditor {
    pub(crate) editor_id: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct ChosenEditor {
    pub(crate) preferred: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenEditor {
    /// Without it, the workspace on this machine is meant.
    pub(crate) run_id: Option<RunId>,
    /// The default is that of `ide::list`.
    pub(crate) editor_id: Option<String>,
    /// A file to show.
    pub(crate) path: Option<String>,
    /// A line of it, from 1.
    pub(crate) line: Option<NonZeroU32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct OpenedEditor {
    pub(crate) editor_id: String,
    /// For the caller to open. The embedded editor's lets one browser in, within ten minutes.
    pub(crate) url: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct StoppedEditor {
    /// False if it was not running.
    pub(crate) stopped: bool,
}

/// A discarded run's files are those of the workspace.
fn subject(Across { call, only }: &Across, run_id: Option<&RunId>) -> Result<Subject> {
    let run = run_id.map(|id| call.daemon.runs.find(&call.token, id)).transpose()?;
    let workspace = match &run {
        Some(run) if run.is_discarded() => call.workspace(Some(&run.root))?,
        Some(run) => call.daemon.executors.work_of(run)?,
        None => only.clone().map_or_else(|| call.workspace(None), Ok)?,
    };
    let owner = workspace
        .origin()
        .filter(|_| run.is_none())
        .map(|origin| call.daemon.runs.find(&call.token, &origin.run_id));
    Ok(Subject { run: run.or(owner.transpose()?), workspace })
}

fn list(at: Across, OfRun { run_id }: OfRun) -> Result<EditorList> {
    at.call.daemon.executors.list_editors(&subject(&at, run_id.as_ref())?)
}

fn set_default(Anywhere(call): Anywhere, ChooseEditor { editor_id }: ChooseEditor) -> Result<ChosenEditor> {
    Ok(ChosenEditor { preferred: call.daemon.executors.set_default_editor(&editor_id)? })
}

fn open(at: Across, OpenEditor { run_id, editor_id, path, line }: OpenEditor) -> Result<OpenedEditor> {
    let subject = subject(&at, run_id.as_ref())?;
    let Call { daemon, .. } = &at.call;
    if line.is_some() && path.is_none() {
        return Err(Error::invalid("line is set without path", "Name the file too."));
    }
    let path = path
        .map(|path| subject.workspace.entry_path(&super::journal::from_main(&subject.workspace, path)))
        .transpose()?;
    let position =
        FilePosition { path: path.filter(|path| !path.is_empty()), line: line.map(NonZeroU32::get) };
    let extension = || crate::assets::vsix().map(Into::into);
    let (editor_id, opened) =
        daemon.executors.open_editor(&subject, editor_id.as_deref(), &position, extension)?;
    let url = match opened {
        Opened::Started => None,
        Opened::Link(url) => Some(url),
        Opened::Embedded(editor) => Some(daemon.gates.link_to(&editor, position)?),
    };
    Ok(OpenedEditor { editor_id, url })
}

fn stop(at: Across, OfRun { run_id }: OfRun) -> Result<StoppedEditor> {
    let Subject { workspace, run } = subject(&at, run_id.as_ref())?;
    // The editor of a discarded run has gone with it.
    Ok(StoppedEditor {
        stopped: !run.is_some_and(|run| run.is_discarded())
            && at.call.daemon.executors.stop_editor(workspace.id()),
    })
}
