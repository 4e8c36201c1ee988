//! Gives a far side that has no files the worktree as it is.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use sidebench_error::{IoContext, Result};
use sidebench_store::Moment;
use sidebench_workspace::git::worktree::clone_commit;

use super::link::Link;
use crate::pipe::duplex::Duplex;
use crate::pipe::wire::Request;
use crate::worktree::named_files;

impl Link {
    /// With a commit, it gets a repository that has that commit and no other.
    pub(super) fn fill(&self, has_commit: bool) -> Result<()> {
        let (worktree, store) = (&self.worktree, self.worktree.store());
        let (root, id) = (Path::new(worktree.root()), worktree.id());
        // Before they are sent, so that no crash can leave a far side with files and no record of what it got.
        let known = store.write(|db| {
            let known = db.known_states(id)?;
            db.clear_bases(id, Moment::Mirrored)?;
            known.iter().try_for_each(|(path, state)| {
                db.set_base(id, Moment::Mirrored, path, Some(state.portable()))
            })?;
            Ok(known)
        })?;
        let mut paths = named_files(root, &self.pipe.transport.settings.copy)?;
        // A far side may have made a link on the way to one, which must not get it a file of this machine.
        paths.retain(|path| {
            root.join(path).parent().is_some_and(|it| it.canonicalize().is_ok_and(|real| real == it))
        });
        paths.extend(known.into_keys().chain(worktree.git().paths_on_disk()?).map(PathBuf::from));

        let scratch = tempfile::tempdir().about("a temporary folder")?;
        let repository = scratch.path().join("clone");
        if has_commit {
            clone_commit(root, &repository, store.settings().slow_git_timeout())?;
        }
        let stream = self.pipe.send(&Request::Fill { inherited_rules: worktree.git().inherited_rules()? })?;
        let packed = pack(&stream, root, &paths, has_commit.then(|| repository.join(".git")));
        stream.end_output();
        match packed {
            // The far side has stopped reading, and says why.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).about("a file of the worktree"),
            _ => self.pipe.answer(&stream),
        }
    }
}

fn pack(to: impl Write, root: &Path, paths: &BTreeSet<PathBuf>, git_dir: Option<PathBuf>) -> io::Result<()> {
    let mut archive = tar::Builder::new(zstd::Encoder::new(to, 1)?);
    archive.follow_symlinks(false);
    git_dir.into_iter().try_for_each(|folder| archive.append_dir_all(".git", folder))?;
    paths.iter().try_for_each(|path| archive.append_path_with_name(root.join(path), path))?;
    archive.into_inner()?.finish().map(drop)
}
