//! Commits given contents on top of HEAD, whatever the index and the files hold. It is done in an index of its own, so
//! the user's hooks see just this commit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use sidebench_error::{Code, Error, IoContext, Result};

use super::Repository;
use super::against_head::{GitEntry, SYMLINK_MODE};
use super::command::{GitCommand, failed, words};
use super::staged::Draft;

/// Git runs its editor after the `pre-commit` hook, and gives up if that fails. So this is the last moment at which a
/// commit can be stopped that no longer is what was planned.
const GUARD: &str = r#"test "$(git write-tree)" = "$SIDEBENCH_TREE" && test "$(git rev-parse -q --verify HEAD)" = "$SIDEBENCH_HEAD" && :"#;
/// What git leaves in its folder while each of these is under way.
const UNFINISHED: [(&str, &str); 5] = [
    ("MERGE_HEAD", "merge"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];
/// An editor's `git status` takes the index's lock for a moment.
const LOCK_TRIES: u32 = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(100);

pub enum NewContent {
    Removed,
    /// As they would be on disk, before git's filters.
    Bytes {
        bytes: Vec<u8>,
        mode: u32,
    },
    /// What HEAD has of the file, under a new name or with a new mode.
    Entry(GitEntry),
    /// A large file or a submodule, as git finds it.
    OnDisk,
}

/// Paths are from the workspace's root.
pub struct NewFile {
    pub path: String,
    /// Where it is on disk, which differs if its move is not in this commit.
    pub now_at: String,
    /// Where HEAD has the file, and as what.
    pub old: Option<(String, GitEntry)>,
    pub content: NewContent,
}

pub struct PartialCommit<'a> {
    /// The commit that the files were worked out from.
    pub head: Option<&'a str>,
    pub files: &'a [NewFile],
    pub message: &'a str,
    /// Whether a file has uncommitted work that is not to be in this commit.
    pub has_others_work: &'a dyn Fn(&str) -> bool,
    /// Whether what is staged of a file is an earlier draft of this very work, which may then give way to it.
    pub is_own_draft: &'a dyn Fn(&str, Draft) -> bool,
}

pub struct MadeCommit {
    pub sha: String,
    /// What git said.
    pub summary: String,
}

/// By path from [`Repository::folder`]. `None` removes the path.
pub(super) type Entries = BTreeMap<String, Option<GitEntry>>;

enum Attempt {
    /// With what git said.
    Made(String),
    /// A hook has staged more, which makes this tree.
    Restaged(String),
}

/// An index that is thrown away afterwards.
struct Scratch<'a> {
    repository: &'a Repository<'a>,
    index: PathBuf,
}

impl Repository<'_> {
    /// Refuses while a commit would not be an ordinary one on top of HEAD.
    pub fn require_no_operation(&self) -> Result<()> {
        let git_dir = self.git_dir()?;
        if let Some((_, what)) = UNFINISHED.iter().find(|(name, _)| git_dir.join(name).exists()) {
            let message = format!("a {what} is under way, so one author's lines cannot be committed apart");
            return Err(Error::new(
                Code::UnmergedPaths,
                message,
                format!("Finish or abort the {what} first."),
            ));
        }
        if !self.read(&["ls-files", "--unmerged", "-z"]).fields()?.is_empty() {
            return Err(Error::new(
                Code::UnmergedPaths,
                "some files still have conflicts",
                "Resolve and stage them first.",
            ));
        }
        Ok(())
    }

    fn git_dir(&self) -> Result<PathBuf> {
        Ok(self.read(&["rev-parse", "--absolute-git-dir"]).text()?.into())
    }

    /// `None` if HEAD has these contents already. On an error, HEAD and the index are as they were.
    #[expect(clippy::disallowed_methods, reason = "the copy of the index is no file of the workspace")]
    pub fn commit_contents(&self, commit: &PartialCommit) -> Result<Option<MadeCommit>> {
        let _lock = self.git.command_lock.lock();
        let git_dir = self.git_dir()?;
        if !(0..LOCK_TRIES).any(|_| !git_dir.join("index.lock").exists() || pause()) {
            let message = format!("git's index is locked by {}", git_dir.join("index.lock").display());
            return Err(Error::new(
                Code::GitFailed,
                message,
                "Wait for the other git command. If there is none, delete that file.",
            ));
        }
        let folder = tempfile::tempdir().about("a temporary folder")?;
        let scratch = Scratch { repository: self, index: folder.path().join("index") };
        // A copy knows which files are unchanged, so git reads none of those again.
        if git_dir.join("index").exists() {
            std::fs::copy(git_dir.join("index"), &scratch.index).about("git's index")?;
        }
        let before = scratch.start_from(commit.head)?;
        let mut tree = scratch.add(commit.files)?;
        if tree == before {
            return Ok(None);
        }
        // A hook may stage files, such as those that it has formatted, unless that brings others' work.
        for _ in 0..2 {
            let ahead = self.stage_ahead(commit, &before, &tree)?;
            match scratch.commit(commit, &tree) {
                Ok(Attempt::Made(summary)) => {
                    let sha = self.commit_id("HEAD")?.unwrap_or_default();
                    // A hook has amended the commit.
                    if !self.tree_changes(&tree, &sha)?.is_empty() {
                        self.unstage_ahead(ahead)?;
                        self.stage_ahead(commit, &before, &sha).or_else(|error| {
                            let back = commit.head.map_or(vec!["update-ref", "-d", "HEAD", &sha], |head| {
                                vec!["update-ref", "HEAD", head, &sha]
                            });
                            self.change(&back).bytes().and(Err(error))
                        })?;
                    }
                    return Ok(Some(MadeCommit { sha, summary }));
                }
                Ok(Attempt::Restaged(by_hook)) => tree = by_hook,
                Err(error) => return self.unstage_ahead(ahead).and(Err(error)),
            }
            self.unstage_ahead(ahead)?;
        }
        let message = "a git hook stages something new each time that it runs, so nothing was committed";
        Err(Error::new(Code::GitFailed, message, "Commit with git itself."))
    }

    pub(super) fn within(&self, path: &str) -> String {
        Path::new(path)
            .strip_prefix(&self.from_root)
            .map_or(path.into(), |rest| rest.to_string_lossy().into_owned())
    }

    /// Each path that differs between two trees, with its entry in both.
    pub(super) fn tree_changes(
        &self,
        old: &str,
        new: &str,
    ) -> Result<BTreeMap<String, [Option<GitEntry>; 2]>> {
        let mut changes = BTreeMap::new();
        for [facts, path] in self
            .read(&["diff-tree", "-r", "-z", "--no-renames", "--relative", old, new])
            .fields()?
            .as_chunks()
            .0
        {
            if let [old_mode, new_mode, old, new, ..] =
                Vec::from_iter(facts.trim_start_matches(':').split(' '))[..]
            {
                changes
                    .insert(path.clone(), [GitEntry::parse(old_mode, old), GitEntry::parse(new_mode, new)]);
            }
        }
        Ok(changes)
    }

    /// Sets entries of the real index.
    pub(super) fn set_in_index(&self, entries: &Entries) -> Result<()> {
        let update = || self.set_entries(self.change(&["update-index", "-z", "--index-info"]), entries);
        if !(1..LOCK_TRIES).any(|_| update().is_ok() || pause()) {
            update()?;
        }
        Ok(())
    }

    /// `update_index` reads them from its input.
    fn set_entries(&self, update_index: GitCommand, entries: &Entries) -> Result<()> {
        let nothing = self.head_or_empty()?.replace(|_| true, "0");
        let mut input = String::new();
        // A file may take the place of a folder, so what goes comes first.
        for (path, entry) in
            entries.iter().filter(|it| it.1.is_none()).chain(entries.iter().filter(|it| it.1.is_some()))
        {
            let (mode, blob) = entry.as_ref().map_or((0, &nothing), |entry| (entry.mode, &entry.blob));
            input += &format!("{mode:o} {blob}\t{}\0", crate::jail::join(&self.from_top, path));
        }
        update_index.input(input).bytes().map(drop)
    }
}

/// Gives false, for a loop that is to try again.
fn pause() -> bool {
    thread::sleep(LOCK_PAUSE);
    false
}

impl Scratch<'_> {
    fn git(&self, args: &[&str]) -> GitCommand {
        self.repository.change(args).env("GIT_INDEX_FILE", &self.index)
    }

    fn tree(&self) -> Result<String> {
        self.git(&["write-tree"]).text()
    }

    /// Gives the tree.
    fn start_from(&self, head: Option<&str>) -> Result<String> {
        self.git(&head.map_or(vec!["read-tree", "--empty"], |head| vec!["read-tree", "--reset", "-i", head]))
            .bytes()?;
        self.tree()
    }

    /// Gives the tree.
    fn add(&self, files: &[NewFile]) -> Result<String> {
        let repository = self.repository;
        let mut entries: Entries =
            files.iter().filter_map(|file| Some((repository.within(&file.old.as_ref()?.0), None))).collect();
        let mut on_disk = String::new();
        let mut blobs = self.store_bytes(files)?;
        for file in files {
            let path = repository.within(&file.path);
            let entry = match &file.content {
                NewContent::Removed => None,
                NewContent::Entry(entry) => Some(entry.clone()),
                NewContent::Bytes { mode, .. } => {
                    blobs.remove(file.path.as_str()).map(|blob| GitEntry { mode: *mode, blob })
                }
                NewContent::OnDisk => {
                    on_disk.extend([&path, "\0"]);
                    None
                }
            };
            entries.insert(path, entry);
        }
        repository.set_entries(self.git(&["update-index", "-z", "--index-info"]), &entries)?;
        self.git(&["update-index", "--add", "--replace", "-z", "--stdin"]).input(on_disk).bytes()?;
        self.tree()
    }

    /// Gives each file's blob. Those that git does not convert are stored by one process.
    #[expect(clippy::disallowed_methods, reason = "these copies are no files of the workspace")]
    fn store_bytes<'f>(&self, files: &'f [NewFile]) -> Result<BTreeMap<&'f str, String>> {
        let filtered = self.repository.filtered(&Vec::from_iter(files.iter().map(|file| file.path.as_str())));
        let mut blobs = BTreeMap::new();
        let mut plain = Vec::new();
        let mut copies = String::new();
        for NewFile { path, content, .. } in files {
            let NewContent::Bytes { bytes, mode } = content else { continue };
            if *mode != SYMLINK_MODE && (filtered.contains(path) || bytes.contains(&b'\r')) {
                let at = format!("--path={}", self.repository.within(path));
                blobs.insert(
                    path.as_str(),
                    self.git(&["hash-object", "-w", "--stdin", &at]).input(&bytes[..]).text()?,
                );
            } else {
                let copy = self.index.with_extension(plain.len().to_string());
                std::fs::write(&copy, bytes).about("a temporary file")?;
                copies.extend([&copy.to_string_lossy(), "\n"]);
                plain.push(path.as_str());
            }
        }
        let ids = self.git(&["hash-object", "-w", "--no-filters", "--stdin-paths"]).input(copies).text()?;
        blobs.extend(plain.into_iter().zip(ids.lines().map(str::to_owned)));
        Ok(blobs)
    }

    fn commit(&self, commit: &PartialCommit, tree: &str) -> Result<Attempt> {
        let repository = self.repository;
        let git = self
            .git(&["commit", "--file=-", "--edit", "--no-status", "--cleanup=whitespace"])
            .env("GIT_EDITOR", GUARD);
        let git = git.env("SIDEBENCH_TREE", tree).env("SIDEBENCH_HEAD", commit.head.unwrap_or_default());
        let output = git.input(commit.message).output()?;
        if output.status.success() {
            return Ok(Attempt::Made(words(&output)));
        }
        if repository.head()?.as_deref() != commit.head {
            return Err(Error::new(Code::HeadMoved, "someone else committed meanwhile", "Try again."));
        }
        let staged_by_hook = self.tree()?;
        if staged_by_hook == tree {
            return Err(failed("commit", &output));
        }
        for path in repository.tree_changes(tree, &staged_by_hook)?.keys() {
            let path = crate::jail::join(&repository.from_root, path);
            if (commit.has_others_work)(&path) {
                let message = format!(
                    "a git hook staged all of {path}, which has others' uncommitted work too, so nothing was committed"
                );
                let hint = "Leave that file out, or commit all of it with git.";
                return Err(Error::new(Code::DependsOnOthers, message, hint));
            }
        }
        Ok(Attempt::Restaged(staged_by_hook))
    }
}
