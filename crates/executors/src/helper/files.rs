//! The run's copy on the far side. It is a workspace with a journal of its own, so it is watched, guarded and
//! recorded just as one on the daemon's machine is.
#![expect(clippy::disallowed_methods, reason = "the copy is no workspace until it is complete")]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use sidebench_error::{Code, Error, IoContext, Result};
use sidebench_store::{AuthorKind, ChangeId, Clock, FileState, Store};
use sidebench_workspace::git::travelling_commits::{self, NewCommits};
use sidebench_workspace::{Backend, CloseWatch, Extent, INHERITED_RULES, OpenWorkspaces, Workspace};

use crate::leftovers::leftovers;
use crate::pipe::wire::{Manifest, Seen};
use crate::run_folder::{self, RunFolder};

const JOURNAL: &str = "journal";

pub(super) struct Files {
    pub(super) run_folder: RunFolder,
    pub(super) tree: PathBuf,
    pub(super) obstacle: super::traced::Obstacle,
    /// What the tracers have to say in the transcript, until the daemon takes it.
    pub(super) warnings: Arc<Mutex<Vec<String>>>,
    max_file_bytes: usize,
    open: Mutex<Option<(OpenWorkspaces, Arc<Workspace>, CloseWatch)>>,
    /// The copy's folder as it was first opened, which tells it from another of its name.
    folder: OnceLock<fs::File>,
    listener: Arc<Mutex<Option<UnixStream>>>,
}

impl Files {
    pub(super) fn new(run_folder: RunFolder, tree_name: &str, max_file_bytes: usize) -> Self {
        Self {
            tree: run_folder.0.join(tree_name),
            run_folder,
            max_file_bytes,
            obstacle: Arc::default(),
            warnings: Arc::default(),
            open: Mutex::default(),
            folder: OnceLock::new(),
            listener: Arc::default(),
        }
    }

    /// Unpacks the run's copy. It appears whole or not at all.
    pub(super) fn fill(&self, inherited_rules: &str, archive: impl Read) -> Result<()> {
        self.unpack(inherited_rules, archive).about(&self.tree.to_string_lossy())
    }

    fn unpack(&self, inherited_rules: &str, archive: impl Read) -> io::Result<()> {
        if self.is_filled() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let incoming = self.run_folder.note("incoming");
        for stale in [&incoming, &self.run_folder.note(JOURNAL)] {
            run_folder::remove(stale)?;
        }
        fs::create_dir(&incoming)?;
        let mut archive = tar::Archive::new(zstd::Decoder::new(archive)?.single_frame());
        archive.set_preserve_permissions(true);
        archive.unpack(&incoming)?;
        // An archive that is cut between two files looks complete, but its compression does not.
        io::copy(&mut archive.into_inner(), &mut io::sink())?;
        fs::create_dir(self.run_folder.note(JOURNAL))?;
        fs::write(self.run_folder.note(JOURNAL).join(INHERITED_RULES), inherited_rules)?;
        // What was written after an earlier copy had been removed is set aside.
        if self.tree.exists() {
            let remains = self.run_folder.note("remains");
            run_folder::remove(&remains).and_then(|()| fs::rename(&self.tree, remains))?;
        }
        self.run_folder.mark_copied()?;
        fs::rename(&incoming, &self.tree)
    }

    pub(super) fn workspace(&self) -> Result<Arc<Workspace>> {
        let mut open = self.open.lock();
        if let Some((_, workspace, _)) = &*open {
            return Ok(workspace.clone());
        }
        let _ = self.folder.set(fs::File::open(&self.tree).about("the run's copy")?);
        let home = self.run_folder.note(JOURNAL);
        // A large file's version depends on this limit, and both sides have to give it the same.
        let settings = format!("max_file_bytes = {}\n", self.max_file_bytes);
        fs::create_dir_all(&home)
            .and_then(|()| fs::write(home.join("config.toml"), settings))
            .about("the run's folder")?;
        let store = Arc::new(Store::open(&home, Clock::system())?);
        store.apply_retention(&|_| Ok(()))?;
        let listener = self.listener.clone();
        // A full stream will wake the daemon anyway.
        store.on_commit(move || {
            for stream in listener.lock().iter_mut() {
                let _ = stream.write(&[0]);
            }
        });
        let workspaces = OpenWorkspaces::resume(store, Backend::NATIVE)?;
        let workspace = workspaces.open(&self.tree.to_string_lossy())?;
        workspace.recorder().await_baseline();
        *open = Some((workspaces, workspace.clone(), workspace.recorder().activity().start_close_watch()));
        Ok(workspace)
    }

    /// Whether the run's copy is there. One that has been removed is not taken for back when its folder is made again.
    pub(super) fn is_filled(&self) -> bool {
        let identity = |found: io::Result<fs::Metadata>| found.ok().map(|it| (it.dev(), it.ino()));
        if self
            .folder
            .get()
            .is_some_and(|folder| identity(folder.metadata()) != identity(fs::metadata(&self.tree)))
        {
            let _ = self.run_folder.unmark_copied();
            return false;
        }
        self.tree.is_dir() && self.run_folder.is_copied()
    }

    pub(super) fn conflicts(&self) -> Result<BTreeSet<String>> {
        self.workspace()?.git().conflicts()
    }

    pub(super) fn tell_changes_to(&self, stream: UnixStream) -> io::Result<()> {
        stream.set_nonblocking(true).map(|()| *self.listener.lock() = Some(stream))
    }

    pub(super) fn manifest(&self) -> Result<Manifest> {
        self.workspace()?.recorder().catch_up(Extent::EveryFile);
        let workspace = self.caught_up()?;
        workspace.store().read(|db| {
            Ok(Manifest { newest_change: db.newest_change_id()?, files: db.known_states(workspace.id())? })
        })
    }

    pub(super) fn look(
        &self,
        since: ChangeId,
        paths: BTreeSet<String>,
        watch_closely: &[String],
    ) -> Result<Seen> {
        let workspace = self.caught_up()?;
        for path in watch_closely {
            workspace.recorder().activity().watch_closely(path);
        }
        // Nothing else is recorded while the batch is held.
        let batch = workspace.files().begin_exclusive_batch();
        // Files that the worktree's journal follows are followed here too, even if they are ignored.
        let is_unknown = |path: &&str| {
            workspace.store().read(|db| db.known_file(workspace.id(), path)).is_ok_and(|it| it.is_none())
        };
        let _ = batch.preserve_all(&Vec::from_iter(paths.iter().map(String::as_str).filter(is_unknown)));
        let (newest_change, states) = workspace
            .store()
            .read(|db| Ok((db.newest_change_id()?, db.states_since(workspace.id(), since)?)))?;
        let mut files: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (path, state, author) in states {
            files.entry(path).or_default().push((state.map(FileState::portable), author));
        }
        for path in paths {
            if !files.contains_key(&path) {
                // A file that cannot be read must not pass for deleted.
                let last = workspace
                    .store()
                    .read(|db| db.changes_at(workspace.id(), &path, ChangeId::ALL, 1))?
                    .pop();
                let author = last.map_or(AuthorKind::Outside, |change| change.credit.author.kind);
                files.extend(
                    workspace
                        .files()
                        .state_at(&path)
                        .ok()
                        .map(|state| (path, vec![(state, (author, false))])),
                );
            }
        }
        let head_log_bytes = fs::metadata(self.tree.join(".git/logs/HEAD")).map_or(0, |log| log.len());
        Ok(Seen {
            newest_change,
            files,
            head_log_bytes,
            obstacle: self.obstacle.lock().clone(),
            warnings: std::mem::take(&mut self.warnings.lock()),
        })
    }

    pub(super) fn leftovers(&self, safe_commits: &[String]) -> Result<Vec<String>> {
        leftovers(&self.run_folder, &self.tree, &*self.caught_up()?, safe_commits)
    }

    pub(super) fn commits(&self, known: &[String]) -> Result<(NewCommits, Vec<u8>)> {
        travelling_commits::pack(&self.tree, known, self.workspace()?.settings().slow_git_timeout())
    }

    pub(super) fn remove(&self) -> Result<()> {
        self.close();
        run_folder::remove(&self.run_folder.0).about(&self.run_folder.0.to_string_lossy())
    }

    pub(super) fn close(&self) {
        if let Some((workspaces, ..)) = &self.open.lock().take() {
            workspaces.shut_down();
        }
    }

    /// A journal that has stopped recording, as on a full disk, must not pass for one with nothing to report.
    fn caught_up(&self) -> Result<Arc<Workspace>> {
        let workspace = self.workspace()?;
        workspace.recorder().catch_up(Extent::Workspace);
        if !self.is_filled() {
            return Err(Error::new(
                Code::Deleted,
                "the run's copy was removed",
                "Resume the run, which makes it again.",
            ));
        }
        workspace.status().error.map_or(Ok(workspace.clone()), |why| {
            Err(Error::internal(format_args!("its changes are not being recorded: {why}")))
        })
    }
}
