//! `canvas new`.

use std::path::Path;

use anyhow::{Result, ensure};
use include_dir::{Dir, include_dir};
use serde_json::json;
use sidebench_canvas::WORKSPACE_FOLDERS;
use sidebench_error::IoContext;
use sidebench_workspace::files::SaveRequest;

use crate::api::operations::editor;
use crate::cli::naming::Place;
use crate::cli::terminal::{DIM, Printer, neutral};
use crate::daemon::Home;

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../canvases/starter");
static BOARD: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../canvases/task-board");
const MAX_NAME_BYTES: usize = 60;

/// In a workspace the files are saved through the daemon, so that they are known to be the caller's.
#[expect(clippy::disallowed_methods, reason = "the home is in no workspace")]
pub(super) fn write(home: &Home, name: &str, board: bool, in_home: bool, printer: &Printer) -> Result<()> {
    let is_plain = name.starts_with(|it: char| it.is_ascii_alphanumeric())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    ensure!(
        is_plain && name.len() <= MAX_NAME_BYTES,
        "a name has up to {MAX_NAME_BYTES} letters, digits, dashes and underscores"
    );
    let place = (!in_home).then(|| Place::here(home)).transpose()?;
    let folder = match &place {
        Some(place) => Path::new(&place.root).join(WORKSPACE_FOLDERS[0]).join(name),
        None => home.prepare()?.path().join("extensions").join(name),
    };
    let shown = folder.to_string_lossy();
    ensure!(folder.symlink_metadata().is_err(), "{shown} exists already, and was left as it is");
    for file in if board { &BOARD } else { &STARTER }.files() {
        let path = folder.join(file.path());
        match &place {
            Some(place) => {
                let request = SaveRequest {
                    path: path.to_string_lossy().into_owned(),
                    content: file.contents_utf8().unwrap_or_default().into(),
                    ..SaveRequest::default()
                };
                place.call(editor::SAVE, &request)?;
            }
            None => std::fs::create_dir_all(&folder)
                .and_then(|()| std::fs::write(path, file.contents()))
                .about(&shown)?,
        }
    }
    Ok(printer.print(&json!({ "extension_id": name, "folder": shown }), |out| {
        writeln!(out, "Wrote {}.", neutral(&shown))?;
        writeln!(out, "{DIM}Try it with `sidebench canvas open {name}`. After a change, run `sidebench canvas reload {name}`.{DIM:#}")
    })?)
}
