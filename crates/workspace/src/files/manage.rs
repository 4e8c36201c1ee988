//! Creating and moving files and folders.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{Cause, KnownFile};
use sidebench_text::Encoding;

use super::Files;
use super::rewrite::Plan;
use crate::Writer;
use crate::disk::stat;
use crate::ignore_rules::IgnoreRules;
use crate::jail::{Follow, Resolved, join, split};
use crate::record::{Extent, Rows};
use crate::spelling::is_respelling;
use crate::tabs::Buffer;
use crate::views::ViewUpdate;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    #[default]
    File,
    Folder,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateRequest {
    /// Relative to the workspace's root, or absolute inside it. Missing folders are made.
    pub path: String,
    #[serde(default)]
    pub kind: EntryKind,
    /// The text of a new file. The default is none.
    pub content: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Created {
    pub path: String,
    pub kind: EntryKind,
    pub created: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MoveRequest {
    pub from: String,
    /// The new path itself, or with a slash at its end a folder to move into. Nothing is replaced. Missing folders are made.
    pub to: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Moved {
    pub from: String,
    pub to: String,
    /// How many tabs and expanded folders followed.
    pub remapped: usize,
    pub root: String,
    pub buffers: Vec<Buffer>,
}

impl Files {
    pub fn create(&self, writer: &Writer, request: &CreateRequest) -> Result<Created> {
        let path = self.resolve_entry(&request.path)?;
        let exists = || {
            let hint =
                "Choose another name. To change the file, read it and use editor::edit or editor::save.";
            Error::new(Code::AlreadyExists, format!("{} already exists", path.shown), hint)
                .for_people("Choose another name.")
        };
        if stat(&self.jail.dir()?, &path.entry).about(&path.shown)?.is_some() {
            return Err(exists());
        }
        match (request.kind, &request.content) {
            (EntryKind::Folder, Some(_)) => {
                return Err(Error::invalid(
                    "a folder cannot have content",
                    "Leave content out, or create a file.",
                )
                .only_for_programs());
            }
            (EntryKind::Folder, None) => {
                self.recorder.write_lock()?.disk().create_folder(&path.entry).about(&path.shown)?
            }
            (EntryKind::File, _) if request.path.ends_with('/') => {
                return Err(Error::invalid(
                    format!("{} ends with a slash", request.path),
                    "For a folder, set kind to \"folder\".",
                )
                .for_people("Leave the slash out, or create a folder."));
            }
            (EntryKind::File, content) => {
                self.rewrite(writer, &path, Cause::Create, |current| {
                    if current.is_some() {
                        return Err(exists());
                    }
                    let text = content.clone().unwrap_or_default();
                    let encoding = Encoding::Utf8;
                    let view =
                        writer.viewer.is_agent.then(|| ViewUpdate::of_text(&path.entry, &text, encoding));
                    Ok(Plan::Write { text, encoding, view: view.transpose()?, note: () })
                })?;
            }
        }
        Ok(Created { path: path.shown, kind: request.kind, created: true })
    }

    pub fn move_entry(&self, writer: &Writer, request: &MoveRequest) -> Result<Moved> {
        let from = self.resolve_entry(&request.from)?;
        let mut to = self.resolve_entry(&self.destination(&from, &request.to)?)?;
        // Where letter case does not count, the new spelling of a name leads to the file itself.
        if to.entry == from.entry {
            let respelled = |path: &str| join(split(path).0, split(request.to.trim_end_matches('/')).1);
            if is_respelling(&from.entry, &respelled(&from.entry)) {
                to = Resolved { shown: respelled(&to.shown), entry: respelled(&to.entry), ..to };
            }
        }
        self.recorder.catch_up(Extent::Reported);
        let _turn = self.recorder.turn.lock();
        let lock = self.recorder.write_lock()?;
        let source =
            stat(&lock.root, &from.entry).about(&from.shown)?.ok_or_else(|| self.not_found(&from.shown))?;
        if to.entry.starts_with(&format!("{}/", from.entry)) {
            let message = format!("{} cannot be moved into itself", from.shown);
            return Err(Error::invalid(message, "Choose a path outside it."));
        }
        if source.is_dir() {
            let files =
                self.recorder.files_to_read(&lock.root, &from.entry, &mut IgnoreRules::new(&self.jail))?;
            self.recorder.record(&files.into_iter().collect(), &self.recorder.pass())?;
        } else {
            lock.preserve_paths(&[&from.entry])?;
        }

        let mut rows = Rows::default();
        for (old, _) in self.store.read(|db| db.known_stamps(self.id, &from.entry))? {
            if let Some(known) = lock.known(&old)? {
                let new = format!("{}{}", to.entry, &old[from.entry.len()..]);
                rows.moved(
                    &old,
                    &new,
                    known.state,
                    KnownFile { stamp: None, ..known },
                    &writer.credit(Cause::Move),
                );
            }
        }
        lock.disk().rename(&from.entry, &to.entry).about(&to.shown)?;
        let recorded = lock.commit(&rows, |db| {
            let mut remapped = self.tabs.follow_move(db, &from.entry, &to.entry, Some(&writer.author))?;
            if from.shown != from.entry {
                remapped += self.tabs.follow_move(db, &from.shown, &to.shown, Some(&writer.author))?;
            }
            db.forget_views(self.id, &from.entry, &writer.viewer.name())?;
            Ok((remapped, self.tabs.buffers_in(db)?))
        });
        if recorded.is_err() {
            lock.disk().rename(&to.entry, &from.entry).about(&from.shown)?;
        }
        let (remapped, buffers) = recorded?;
        Ok(Moved { from: from.shown, to: to.shown, remapped, root: self.jail.root_name().into(), buffers })
    }

    /// As with `mv`, a folder whose new name ends in a slash is only renamed, unless that folder exists.
    fn destination(&self, from: &Resolved, to: &str) -> Result<String> {
        if !to.ends_with('/') {
            return Ok(to.into());
        }
        let root = self.jail.dir()?;
        let is_folder = stat(&root, &from.entry).about(&from.shown)?.is_some_and(|source| source.is_dir());
        let exists = stat(&root, &self.jail.resolve(to, Follow::Links)?.target).about(to)?.is_some();
        Ok(if is_folder && !exists { to.into() } else { format!("{to}{}", split(&from.shown).1) })
    }

    pub(super) fn resolve_entry(&self, path: &str) -> Result<Resolved> {
        let resolved = self.jail.resolve_for_writing(path, Follow::Folders)?;
        if self.jail.holds_home(&resolved.entry) {
            let message = format!("{path} holds Sidebench's own home");
            return Err(Error::new(Code::Forbidden, message, "Stop Sidebench and use another program."));
        }
        Ok(resolved)
    }
}
