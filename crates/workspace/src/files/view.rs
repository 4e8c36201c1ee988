//! The tabs and expanded folders that every surface shares.

use cap_std::fs::{Dir, MetadataExt};
use schemars::JsonSchema;
use serde::Serialize;
use sidebench_error::Result;
use sidebench_store::{Author, Db, Event, PathList, Version};

use super::PathRequest;
use super::language::language;
use crate::disk::{Snapshot, stamp, stat};
use crate::jail::Follow;
use crate::{Workspace, Writer};

/// A tab. It stays when another program deletes its file, which then has no `mtime` or `version`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Buffer {
    pub path: String,
    pub language: &'static str,
    /// Unix seconds.
    pub mtime: Option<i64>,
    pub version: Option<Version>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Buffers {
    pub root: String,
    /// In opening order.
    pub buffers: Vec<Buffer>,
}

#[derive(Debug, Serialize, JsonSchema)]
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

impl Workspace {
    pub fn view(&self) -> Result<View> {
        self.catch_up();
        self.store.read(|db| self.view_in(db))
    }

    pub fn close_tab(&self, writer: &Writer, request: &PathRequest) -> Result<BufferClosed> {
        let path = self.jail.resolve(&request.path, Follow::Folders)?;
        self.store.write(|db| {
            let closed = db.unlist(self.id, PathList::Tabs, &path.shown)?;
            if closed {
                self.announce_view(db, Some(&writer.author), None, None)?;
            }
            Ok(BufferClosed { closed, tabs: self.view_in(db)?.tabs })
        })
    }

    /// Takes tabs, expanded folders and what agents have seen along to a new path. Counts the first two.
    pub(crate) fn follow_move(&self, db: &Db, from: &str, to: &str, by: Option<&Author>) -> Result<usize> {
        db.carry_sightings(self.id, from, to)?;
        let remapped = db.relist(self.id, PathList::Tabs, from, to)?
            + db.relist(self.id, PathList::ExpandedFolders, from, to)?;
        if remapped > 0 {
            self.announce_view(db, by, None, Some(Move { from: from.into(), to: to.into() }))?;
        }
        Ok(remapped)
    }

    pub(crate) fn announce_view(
        &self,
        db: &Db,
        by: Option<&Author>,
        opened: Option<&str>,
        moved: Option<Move>,
    ) -> Result<()> {
        let event =
            ViewUpdated { view: self.view_in(db)?, by: by.cloned(), opened: opened.map(Into::into), moved };
        db.emit(Some(self.id), by.and_then(|author| author.run_id.as_deref()), &event)
    }

    fn view_in(&self, db: &Db) -> Result<View> {
        let tabs = Buffers { root: self.root.clone(), buffers: self.buffers_in(db)? };
        Ok(View { tabs, expanded: db.listed(self.id, PathList::ExpandedFolders, "")? })
    }

    pub(super) fn buffers_in(&self, db: &Db) -> Result<Vec<Buffer>> {
        let root = self.jail.dir()?;
        let buffer = |path: String| {
            let (mtime, version) = self.mtime_and_version(db, &root, &path).unzip();
            Buffer { language: language(&path), path, mtime, version }
        };
        Ok(db.listed(self.id, PathList::Tabs, "")?.into_iter().map(buffer).collect())
    }

    fn mtime_and_version(&self, db: &Db, root: &Dir, path: &str) -> Option<(i64, Version)> {
        let target = self.jail.resolve(path, Follow::Links).ok()?.target;
        let metadata = stat(root, &target).ok()??;
        let version = match db.known_file(self.id, &target).ok()? {
            Some(known) if known.stamp == Some(stamp(&metadata)) => known.state.version,
            _ => Snapshot::take(root, &target, self.settings().max_file_bytes).ok()??.state.version,
        };
        Some((metadata.mtime(), version))
    }
}
