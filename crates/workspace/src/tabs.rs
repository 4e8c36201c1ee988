//! The tabs and expanded folders that every surface shares.

use std::sync::Arc;

use cap_std::fs::{Dir, MetadataExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::{Author, ChangeId, Db, Event, PathList, Store, Version, WorkspaceId};

use crate::disk::{Snapshot, stamp, stat};
use crate::jail::{Follow, Jail};
use crate::language::language;
use crate::{PathRequest, Writer};

/// A tab. It stays when another program deletes its file, which then has no `mtime` or `version`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Buffer {
    pub path: String,
    pub language: String,
    /// Unix seconds.
    pub mtime: Option<i64>,
    pub version: Option<Version>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Buffers {
    pub root: String,
    /// In opening order.
    pub buffers: Vec<Buffer>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct View {
    #[serde(flatten)]
    pub tabs: Buffers,
    /// The folders that are expanded in the tree.
    pub expanded: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BufferClosed {
    /// False if the file had no tab.
    pub closed: bool,
    #[serde(flatten)]
    pub tabs: Buffers,
}

/// The tabs or expanded folders changed, or the file of a tab did and is not recorded because it is ignored.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ViewUpdated {
    #[serde(flatten)]
    pub view: View,
    pub by: Option<Author>,
    /// The path of the tab that was added.
    pub opened: Option<String>,
    /// The move that tabs followed.
    pub moved: Option<Move>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Move {
    pub from: String,
    pub to: String,
}

impl Event for ViewUpdated {
    const TYPE: &str = "editor::view::updated";
}

/// The part of a workspace that keeps its tabs and expanded folders. Its state is in the store.
pub struct Tabs {
    id: WorkspaceId,
    store: Arc<Store>,
    jail: Arc<Jail>,
}

impl Tabs {
    pub(crate) fn new(id: WorkspaceId, store: Arc<Store>, jail: Arc<Jail>) -> Self {
        Self { id, store, jail }
    }

    pub(crate) fn view(&self) -> Result<View> {
        self.store.read(|db| self.view_in(db))
    }

    pub(crate) fn open(&self, by: &Author, path: &str) -> Result<()> {
        self.store.write(|db| {
            let is_new = db.list(self.id, PathList::Tabs, path)?;
            if is_new { self.announce(db, Some(by), Some(path), None) } else { Ok(()) }
        })
    }

    pub fn close(&self, writer: &Writer, request: &PathRequest) -> Result<BufferClosed> {
        let path = self.jail.resolve(&request.path, Follow::Folders)?;
        self.store.write(|db| {
            let closed = db.unlist(self.id, PathList::Tabs, &path.shown)?;
            if closed {
                self.announce(db, Some(&writer.author), None, None)?;
            }
            Ok(BufferClosed { closed, tabs: self.view_in(db)?.tabs })
        })
    }

    /// Takes tabs, expanded folders and what agents have seen along to a new path. Counts the first two.
    pub(crate) fn follow_move(&self, db: &Db, from: &str, to: &str, by: Option<&Author>) -> Result<usize> {
        db.copy_views(self.id, from, to)?;
        let remapped = db.relist(self.id, PathList::Tabs, from, to)?
            + db.relist(self.id, PathList::ExpandedFolders, from, to)?;
        if remapped > 0 {
            self.announce(db, by, None, Some(Move { from: from.into(), to: to.into() }))?;
        }
        Ok(remapped)
    }

    /// A program that moves a file to a longer name, such as `f.orig`, and then makes it anew has edited it. Its tab
    /// followed it to the backup, and now goes back.
    pub(crate) fn return_from_backups(&self, db: &Db, created: &[&str]) -> Result<()> {
        if created.is_empty() {
            return Ok(());
        }
        for tab in db.listed(self.id, PathList::Tabs, "")? {
            let Some(last) = db.changes_at(self.id, &tab, ChangeId::ZERO..ChangeId::MAX, 1)?.pop() else {
                continue;
            };
            let is_original = |from: &String| tab.starts_with(from) && created.contains(&from.as_str());
            if let Some(original) = last.from.filter(|from| last.credit.cause.is_found() && is_original(from))
            {
                db.relist(self.id, PathList::Tabs, &tab, &original)?;
                self.announce(db, None, None, Some(Move { from: tab, to: original }))?;
            }
        }
        Ok(())
    }

    pub(crate) fn announce(
        &self,
        db: &Db,
        by: Option<&Author>,
        opened: Option<&str>,
        moved: Option<Move>,
    ) -> Result<()> {
        let event =
            ViewUpdated { view: self.view_in(db)?, by: by.cloned(), opened: opened.map(Into::into), moved };
        db.emit(Some(self.id), by.and_then(|author| author.run_id.as_ref()), &event)
    }

    fn view_in(&self, db: &Db) -> Result<View> {
        let tabs = Buffers { root: self.jail.root_name().into(), buffers: self.buffers_in(db)? };
        Ok(View { tabs, expanded: db.listed(self.id, PathList::ExpandedFolders, "")? })
    }

    pub(crate) fn buffers_in(&self, db: &Db) -> Result<Vec<Buffer>> {
        let root = self.jail.dir()?;
        let buffer = |path: String| {
            let (mtime, version) = self.mtime_and_version(db, &root, &path).unzip();
            Buffer { language: language(&path).into(), path, mtime, version }
        };
        Ok(db.listed(self.id, PathList::Tabs, "")?.into_iter().map(buffer).collect())
    }

    fn mtime_and_version(&self, db: &Db, root: &Dir, path: &str) -> Option<(i64, Version)> {
        let target = self.jail.resolve(path, Follow::Links).ok()?.target;
        let metadata = stat(root, &target).ok()??;
        let version = match db.known_file(self.id, &target).ok()? {
            Some(known) if known.stamp == Some(stamp(&metadata)) => known.state.version,
            _ => Snapshot::take(root, &target, self.store.settings().max_file_bytes).ok()??.state.version,
        };
        Some((metadata.mtime(), version))
    }
}
