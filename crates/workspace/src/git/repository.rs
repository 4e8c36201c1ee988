//! Which repository an operation is about, and the part of it that lies in the workspace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sidebench_error::{Code, Error, Result};
use sidebench_store::Settings;

use super::Git;
use super::command::{GitCommand, top_level};
use crate::jail::{Follow, join};

const MAX_REVISION_BYTES: usize = 1024;

/// The root may be a subfolder of the repository, or the repository a subfolder of the root.
pub struct Repository<'a> {
    pub(crate) git: &'a Git,
    /// The deeper of the root and the repository's top. Git runs here, and the pathspec `.` is all that it may see.
    pub(crate) folder: PathBuf,
    /// `folder`, from the top of the repository.
    pub(crate) from_top: String,
    /// `folder`, from the root of the workspace.
    pub(crate) from_root: String,
    pub(crate) settings: Arc<Settings>,
    /// The caller may have the repository's own programs run.
    pub(crate) may_run_filters: bool,
    /// For commands that change something, in place of the daemon's.
    pub(crate) environment: Option<&'a BTreeMap<String, String>>,
}

impl<'a> Repository<'a> {
    /// For a caller that may commit, or a workspace that is trusted.
    pub fn running_filters(self) -> Self {
        Self { may_run_filters: true, ..self }
    }

    pub fn in_environment(self, environment: Option<&'a BTreeMap<String, String>>) -> Self {
        Self { environment, ..self }
    }

    pub(super) fn change(&self, args: &[&str]) -> GitCommand {
        let git = GitCommand::changing(&self.folder, args, self.settings.slow_git_timeout());
        match self.environment {
            Some(environment) => git.in_environment(environment),
            None => git,
        }
    }
}

impl Git {
    /// The repository around `cwd`, a folder of the workspace. The default is the root.
    pub fn repository(&self, cwd: Option<&str>) -> Result<Repository<'_>> {
        let cwd = self.jail.resolve(cwd.unwrap_or(""), Follow::Links)?;
        let folder = self.jail.root().join(&cwd.target);
        match folder.metadata() {
            Ok(metadata) if metadata.is_dir() => self.repository_around(&folder),
            Ok(_) => Err(Error::invalid(format!("cwd {} is not a folder", cwd.shown), "Name a folder.")),
            Err(error) => Err(Error::io(&folder.to_string_lossy(), &error)),
        }
    }

    /// As [`Self::repository`], but the default is the innermost repository around `path`.
    pub fn repository_of(&self, path: &str, cwd: Option<&str>) -> Result<Repository<'_>> {
        if cwd.is_some() {
            return self.repository(cwd);
        }
        let root = self.jail.root();
        let file = root.join(self.jail.resolve(path, Follow::Folders)?.entry);
        let nearest = file.ancestors().skip(1).find(|folder| folder.starts_with(root) && folder.is_dir());
        self.repository_around(nearest.unwrap_or(root))
    }

    fn repository_around(&self, folder: &Path) -> Result<Repository<'_>> {
        let root = self.jail.root();
        let settings = self.settings();
        let top = top_level(folder, settings.git_timeout())?.ok_or_else(|| {
            let message = format!("{} is not in a git repository", folder.display());
            Error::new(
                Code::NotARepository,
                message,
                "Run git init there, or set cwd to a repository's folder.",
            )
            .for_people("Run `git init` there.")
        })?;
        let folder = if top.starts_with(root) { top.clone() } else { root.to_owned() };
        let from = |base: &Path| folder.strip_prefix(base).map(|rest| rest.to_string_lossy().into_owned());
        let from_top = from(&top).unwrap_or_default();
        let from_root = from(root).unwrap_or_default();
        Ok(Repository {
            git: self,
            folder,
            from_top,
            from_root,
            settings,
            may_run_filters: false,
            environment: None,
        })
    }
}

impl Repository<'_> {
    pub(crate) fn read(&self, args: &[&str]) -> GitCommand {
        GitCommand::reading(&self.folder, args, self.settings.git_timeout())
    }

    pub(crate) fn read_files(&self, args: &[&str]) -> Result<GitCommand> {
        GitCommand::reading_files(&self.folder, args, self.settings.git_timeout())
    }

    /// The id of a commit, if `revision` names one.
    pub(crate) fn commit_id(&self, revision: &str) -> Result<Option<String>> {
        if revision.contains('\0') || revision.len() > MAX_REVISION_BYTES {
            return Ok(None);
        }
        let revision = format!("{revision}^{{commit}}");
        let id = self.read(&["rev-parse", "--quiet", "--verify", "--end-of-options", &revision]).answer()?;
        Ok(id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())))
    }

    /// HEAD, or the empty tree before the first commit.
    pub(crate) fn head_or_empty(&self) -> Result<String> {
        self.commit_id("HEAD")?
            .map_or_else(|| self.read(&["hash-object", "-t", "tree", "--stdin"]).text(), Ok)
    }

    /// A caller's path as it is shown, and as it is from `folder`.
    pub(crate) fn locate(&self, path: &str) -> Result<(String, String)> {
        let resolved = self.git.jail.resolve(path, Follow::Folders)?;
        let inside = Path::new(&resolved.entry).strip_prefix(&self.from_root).map_err(|_| {
            let message = format!("{path} is not in the repository at {}", self.from_root);
            Error::invalid(message, "Paths are relative to the workspace's root, whatever cwd is.")
        })?;
        Ok((resolved.shown, inside.to_string_lossy().into_owned()))
    }

    /// A path that git gives from the top of the repository, from the root; `None` if it is outside.
    pub(crate) fn in_workspace(&self, from_top: &str) -> Option<String> {
        let inside = Path::new(from_top).strip_prefix(&self.from_top).ok()?;
        Some(join(&self.from_root, inside.to_str()?))
    }
}
