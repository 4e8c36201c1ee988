//! Gives a far side that has no files the worktree as it is.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use sidebench_error::{IoContext, Result};
use sidebench_store::Moment;
use sidebench_workspace::git::worktree::clone_commit;

use super::link::Link;
use crate::ignored_files::IgnoredFiles;
use crate::pipe::duplex::Duplex;
use crate::pipe::wire::Request;
use crate::worktree::named_files;

impl Link {
    /// With a `start_commit`, the far side gets a repository that has that and the run's own commits.
    pub(super) fn fill(&self) -> Result<()> {
        let worktree = &self.worktree;
        let store = self.worktree.store();
        let root = Path::new(worktree.root());
        let id = worktree.id();
        // The states are stored before the files are sent, so that no crash can leave a far side with files and no
        // record of them.
        let known = store.write(|db| {
            let known = db.known_states(id)?;
            db.clear_bases(id, Moment::Mirrored)?;
            for (path, state) in &known {
                db.set_base(id, Moment::Mirrored, path, Some(state.portable()))?;
            }
            Ok(known)
        })?;
        let mut paths = named_files(root, &self.pipe.transport.settings.copy)?;
        let followed = worktree.git().paths_on_disk()?;
        paths.extend(IgnoredFiles::find(worktree, &followed, &[])?.included);
        // The far side may have made a symlink on the way to a path, which must not get it a file of this machine.
        paths.retain(|path| {
            root.join(path).parent().is_some_and(|it| it.canonicalize().is_ok_and(|real| real == it))
        });
        paths.extend(known.into_keys().chain(followed).map(PathBuf::from));

        let scratch = tempfile::tempdir().about("a temporary folder")?;
        let repository = scratch.path().join("clone");
        if let Some(start) = &self.start_commit {
            clone_commit(root, &repository, start, store.settings().slow_git_timeout())?;
        }
        let stream = self.pipe.send(&Request::Fill { inherited_rules: worktree.git().inherited_rules()? })?;
        let packed = pack(&stream, root, &paths, self.start_commit.as_ref().map(|_| repository));
        stream.end_output();
        match packed {
            // The far side has stopped reading, and says why.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).about("a file of the worktree"),
            _ => self.pipe.answer(&stream),
        }
    }
}

fn pack(
    to: impl Write,
    root: &Path,
    paths: &BTreeSet<PathBuf>,
    repository: Option<PathBuf>,
) -> io::Result<()> {
    let mut archive = tar::Builder::new(zstd::Encoder::new(to, 1)?);
    archive.follow_symlinks(false);
    // The clone has only git's folders, and those of submodules.
    for entry in repository.map(std::fs::read_dir).transpose()?.into_iter().flatten() {
        let entry = entry?;
        archive.append_dir_all(entry.file_name(), entry.path())?;
    }
    for path in paths {
        archive.append_path_with_name(root.join(path), path)?;
    }
    archive.into_inner()?.finish().map(drop)
}
