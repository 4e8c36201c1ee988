//! One file in git: its hunks, and its content at a revision.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_text::{Hunk, Patch, decode};

use super::Repository;
use super::command::literal;
use crate::files::{binary, not_found, too_large};

/// What to compare: `worktree` is the disk with the index, `index` the index with HEAD, `head` the disk
/// with HEAD, and `upstream` the disk with the tracking branch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Against {
    #[default]
    Worktree,
    Index,
    Head,
    Upstream,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HunksRequest {
    /// A file, relative to the workspace's root.
    pub path: String,
    #[serde(default)]
    pub against: Against,
    /// Unchanged lines around each change.
    #[serde(default)]
    pub context_lines: u32,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Hunks {
    pub path: String,
    pub against: Against,
    pub hunks: Vec<Hunk>,
    pub added: usize,
    pub removed: usize,
    /// Git does not know the file, so it has no hunks.
    pub untracked: bool,
    pub patch: String,
    /// A side is over `max_diff_bytes`, so there is no patch.
    pub truncated: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowRequest {
    /// A file, relative to the workspace's root.
    pub path: String,
    /// A commit, such as `HEAD~1`, a branch or a hash.
    #[serde(default = "head")]
    pub rev: String,
}

fn head() -> String {
    "HEAD".into()
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Shown {
    pub path: String,
    pub rev: String,
    pub content: String,
    /// Tells a file that is absent at that revision from one that is empty.
    pub exists: bool,
}

/// What a tree or the index holds at a path.
struct Object {
    name: String,
    size: usize,
}

impl Repository<'_> {
    pub fn hunks(&self, request: &HunksRequest) -> Result<Hunks> {
        let (path, inside) = self.locate(&request.path)?;
        let against = request.against;
        let on_disk = self.folder.join(&inside).symlink_metadata().ok();
        if on_disk.as_ref().is_some_and(|metadata| metadata.is_dir()) {
            return Err(is_folder(&path));
        }
        let tree = match against {
            Against::Worktree | Against::Index | Against::Head => self.head_or_empty()?,
            Against::Upstream => self.commit_id("@{upstream}")?.ok_or_else(|| {
                let hint = "Push the branch first, or compare against head.";
                Error::new(Code::NoUpstream, "the branch has no tracking branch", hint)
            })?,
        };
        let in_index = !self.read(&["ls-files", "-z", "--", &literal(&inside)]).fields()?.is_empty();
        let in_tree = self.object(&tree, &inside, &path)?;
        if !in_index && in_tree.is_none() && on_disk.is_none() {
            return Err(not_found(&path));
        }
        let untracked = !in_index && on_disk.is_some() && !(against == Against::Index && in_tree.is_some());

        let disk_size = on_disk.map(|metadata| metadata.len() as usize);
        let tree_size = in_tree.map(|object| object.size);
        let index_size = || Ok(self.object(":0", &inside, &path)?.map(|object| object.size));
        let (sizes, mut args) = match against {
            // `-2` shows a file with conflicts against our side, and not as a combined diff.
            Against::Worktree => ([disk_size, index_size()?], vec!["diff-files", "-2"]),
            Against::Index => ([index_size()?, tree_size], vec!["diff-index", "--cached", &tree]),
            Against::Head | Against::Upstream => ([disk_size, tree_size], vec!["diff-index", &tree]),
        };
        let truncated = !untracked && sizes.iter().flatten().any(|size| *size > self.settings.max_diff_bytes);

        let mut patch = Patch::default();
        if !untracked && !truncated {
            let folder =
                if self.from_root.is_empty() { String::new() } else { format!("{}/", self.from_root) };
            let options = [
                format!("--unified={}", request.context_lines.min(i32::MAX as u32 / 4)),
                format!("--src-prefix=a/{folder}"),
                format!("--dst-prefix=b/{folder}"),
            ];
            let mut pathspecs = vec![literal(&inside)];
            // Git pairs a renamed file with its old name only if it is given both.
            if tree_size.is_none() && against != Against::Worktree {
                let entry = self.status()?.entries.into_iter().find(|entry| entry.path == path);
                if let Some(from) = entry.and_then(|entry| entry.renamed_from) {
                    pathspecs.push(literal(&self.locate(&from)?.1));
                    args.push("--find-renames=1%");
                }
            }
            args.extend(options.iter().map(String::as_str));
            args.extend(["--patch", "--relative", "--no-ext-diff", "--no-textconv", "--no-color", "--"]);
            args.extend(pathspecs.iter().map(String::as_str));
            let bytes = self.read_files(&args)?.bytes()?;
            patch = Patch::parse(decode(&bytes).map_err(|why| binary(&path, why))?.0.into_owned());
        }
        let added = patch.added();
        let removed = patch.removed();
        Ok(Hunks {
            path,
            against,
            hunks: patch.hunks,
            added,
            removed,
            untracked,
            patch: patch.text,
            truncated,
        })
    }

    pub fn show(&self, request: &ShowRequest) -> Result<Shown> {
        let (path, inside) = self.locate(&request.path)?;
        let rev = request.rev.clone();
        let tree = match rev.as_str() {
            "HEAD" => self.head_or_empty()?,
            _ => self.commit_id(&rev)?.ok_or_else(|| {
                Error::invalid(
                    format!("rev {rev:?} is not a commit"),
                    "Use a branch, a tag, a hash or a form like HEAD~1.",
                )
            })?,
        };
        let Some(object) = self.object(&tree, &inside, &path)? else {
            return Ok(Shown { path, rev, content: String::new(), exists: false });
        };
        let subject = format!("{path} at {rev}");
        if object.size > self.settings.max_file_bytes {
            return Err(too_large(&subject, self.settings.max_file_bytes));
        }
        let bytes = self.read(&["cat-file", "blob", &object.name]).bytes()?;
        let content = decode(&bytes).map_err(|why| binary(&subject, why))?.0.into_owned();
        Ok(Shown { path, rev, content, exists: true })
    }

    /// The file at a path in `tree`, which is an id or `:0` for the index.
    fn object(&self, tree: &str, inside: &str, shown: &str) -> Result<Option<Object>> {
        let name = format!("{tree}:./{inside}");
        match self.read(&["cat-file", "-t", &name]).answer()?.as_deref() {
            None => Ok(None),
            Some("blob") => {
                let size = self.read(&["cat-file", "-s", &name]).text()?.parse().map_err(Error::internal)?;
                Ok(Some(Object { name, size }))
            }
            Some(_) => Err(is_folder(shown)),
        }
    }
}

fn is_folder(path: &str) -> Error {
    Error::io(crate::jail::or_dot(path), &std::io::ErrorKind::IsADirectory.into())
}
