//! Listing folders, and remembering which are expanded.

use std::collections::{HashSet, VecDeque};

use cap_std::fs::{Dir, MetadataExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, IoContext, Result};
use sidebench_store::PathList;

use super::{Files, not_found};
use crate::Viewer;
use crate::disk::{list, stat};
use crate::ignore_rules::IgnoreRules;
use crate::jail::{Follow, Jail, join, or_dot, split};

const MAX_NODES: usize = 20_000;
const MAX_CHILDREN: usize = 5_000;
/// JSON parsers refuse nesting much deeper than twice this.
const MAX_DEPTH: usize = 48;
/// About the size of a node in JSON.
const NODE_BYTES: usize = 140;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TreeRequest {
    /// The folder to list. The default is the root.
    pub path: Option<String>,
    /// How many levels to list.
    #[serde(default = "default_depth")]
    pub max_depth: usize,
    /// Folders to mark as expanded in the person's tree. Needs the `edit` scope.
    #[serde(default)]
    pub expand: Vec<String>,
    /// Folders to mark as collapsed, with those beneath them. Needs the `edit` scope.
    #[serde(default)]
    pub collapse: Vec<String>,
    /// List expanded folders below `max_depth` as well.
    #[serde(default)]
    pub follow_expanded: bool,
}

fn default_depth() -> usize {
    4
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Tree {
    pub root: String,
    /// The absolute path of the folder that was listed.
    pub path: String,
    pub tree: TreeNode,
    pub expanded: Vec<String>,
    /// Some folder's listing was cut. Its node says so too.
    pub truncated: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TreeNode {
    pub name: String,
    pub kind: NodeKind,
    /// In bytes; 0 for a folder.
    pub size: u64,
    /// Unix seconds.
    pub mtime: i64,
    /// Folders first. Null for a file, and for a folder that was not listed.
    pub children: Option<Vec<TreeNode>>,
    /// Git ignores it. Such a folder is listed only as `path`, or when it is expanded.
    pub ignored: bool,
    pub symlink: bool,
    /// It has more children than were listed.
    pub truncated: bool,
}

/// A symlink has the kind of its target, or `other` if that is missing or outside the workspace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    Folder,
    File,
    Other,
}

struct Lister<'a> {
    jail: &'a Jail,
    root: Dir,
    rules: IgnoreRules<'a>,
}

impl TreeRequest {
    pub fn changes_view(&self) -> bool {
        !self.expand.is_empty() || !self.collapse.is_empty()
    }
}

impl Files {
    pub fn tree(&self, viewer: &Viewer, request: &TreeRequest) -> Result<Tree> {
        let top = self.jail.resolve(request.path.as_deref().unwrap_or(""), Follow::Links)?.shown;
        let mut lister =
            Lister { jail: &self.jail, root: self.jail.dir()?, rules: IgnoreRules::new(&self.jail) };
        let mut tree = lister.node(&top).ok_or_else(|| self.not_found(&top))?;
        if top.is_empty() {
            tree.name = split(self.jail.root_name()).1.into();
        }
        if request.changes_view() {
            self.expand_and_collapse(&mut lister, request)?;
        }
        let expanded = self.store.read(|db| db.listed(self.id, PathList::ExpandedFolders, ""))?;
        let is_expanded: HashSet<&str> = expanded.iter().map(String::as_str).collect();

        // Breadth first, so that a cut takes the deepest levels and not the last folders.
        let mut room = viewer.max_bytes.map_or(MAX_NODES, |bytes| bytes / NODE_BYTES);
        let mut truncated = false;
        let mut queue = VecDeque::from([(&mut tree, top.clone(), 0)]);
        while let Some((node, path, depth)) = queue.pop_front() {
            let asked = depth == 0 || is_expanded.contains(path.as_str());
            let deep_enough = depth >= request.max_depth && !(request.follow_expanded && asked);
            if node.kind != NodeKind::Folder || deep_enough || (node.ignored || node.symlink) && !asked {
                continue;
            }
            let most = if depth < MAX_DEPTH { room.min(MAX_CHILDREN) } else { 0 };
            let (children, cut) = match lister.children(&path, most) {
                Err(error) if depth == 0 => return Err(error),
                Err(_) => continue,
                Ok(listed) => listed,
            };
            room -= children.len();
            node.truncated = cut;
            truncated |= cut;
            for child in node.children.insert(children) {
                let child_path = join(&path, &child.name);
                queue.push_back((child, child_path, depth + 1));
            }
        }
        let path =
            if top.is_empty() { self.jail.root_name().into() } else { join(self.jail.root_name(), &top) };
        Ok(Tree { root: self.jail.root_name().into(), path, tree, expanded, truncated })
    }

    fn expand_and_collapse(&self, lister: &mut Lister, request: &TreeRequest) -> Result<()> {
        let resolve = |paths: &[String], follow| -> Result<Vec<String>> {
            paths.iter().map(|path| Ok(self.jail.resolve(path, follow)?.shown)).collect()
        };
        let expand = resolve(&request.expand, Follow::Links)?;
        let collapse = resolve(&request.collapse, Follow::Folders)?;
        for path in &expand {
            if lister.node(path).ok_or_else(|| not_found(path))?.kind != NodeKind::Folder {
                return Err(Error::invalid(
                    format!("{path} is not a folder"),
                    "Only folders can be expanded.",
                ));
            }
        }
        self.store.write(|db| {
            let mut changed = false;
            for path in &collapse {
                changed |= !db.unlist_beneath(self.id, PathList::ExpandedFolders, path)?.is_empty();
            }
            for path in expand.iter().filter(|path| !path.is_empty()) {
                changed |= db.list(self.id, PathList::ExpandedFolders, path)?;
            }
            if changed { self.tabs.announce(db, None, None, None) } else { Ok(()) }
        })
    }
}

impl Lister<'_> {
    /// At most `most` children of a folder, and whether there are more.
    fn children(&mut self, path: &str, most: usize) -> Result<(Vec<TreeNode>, bool)> {
        let real = self.jail.resolve(path, Follow::Links)?.target;
        let listed = list(&self.root, &real).about(or_dot(path))?;
        let mut names: Vec<(bool, String)> =
            listed.into_iter().map(|it| (!it.kind.is_dir(), it.name)).collect();
        names.retain(|(_, name)| !self.rules.hides(&join(&real, name)));
        names.sort_by_cached_key(|(is_file, name)| (*is_file, name.to_lowercase(), name.clone()));
        let mut nodes: Vec<_> =
            names.iter().take(most).filter_map(|(_, name)| self.node(&join(&real, name))).collect();
        nodes.sort_by_key(|node| node.kind != NodeKind::Folder);
        Ok((nodes, names.len() > most))
    }

    fn node(&mut self, path: &str) -> Option<TreeNode> {
        let real = || stat(&self.root, &self.jail.resolve(path, Follow::Links).ok()?.target).ok()?;
        let own = stat(&self.root, path).ok().flatten().or_else(real)?;
        let symlink = own.is_symlink();
        let metadata = symlink.then(real).flatten().unwrap_or(own);
        let kind = match metadata.file_type() {
            kind if kind.is_dir() => NodeKind::Folder,
            kind if kind.is_file() => NodeKind::File,
            _ => NodeKind::Other,
        };
        Some(TreeNode {
            name: split(path).1.into(),
            kind,
            size: if kind == NodeKind::File { metadata.len() } else { 0 },
            mtime: metadata.mtime(),
            children: None,
            ignored: self.rules.git_ignores(path, kind == NodeKind::Folder && !symlink),
            symlink,
            truncated: false,
        })
    }
}
