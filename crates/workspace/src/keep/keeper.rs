//! The spares of one workspace, and the budget that they share with the kept files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, MetadataExt, PermissionsExt};
use parking_lot::{Mutex, MutexGuard};
use sidebench_attribution::{Author, CommandSpan, Evidence};
use sidebench_error::Result;
use sidebench_store::{Kept, KeptState, Store, Time, WorkspaceId, remove_kept_file, unescape_path};

use super::copies::{self, OWNER_ONLY, Pulse, RepositoryMirror};
use super::spare_log::{Entry, LOG_NAME, SpareLog};
use super::{Copy, Original, Spare};
use crate::disk::Identity;
use crate::secrets::is_secret;

pub(crate) struct Keeper {
    store: Arc<Store>,
    folder: PathBuf,
    /// It is never held during a copy, or while another lock is taken.
    spares: Mutex<Spares>,
}

#[derive(Default)]
pub(crate) struct Spares {
    pub(crate) by_path: BTreeMap<String, Spare>,
    pub(crate) holds: Vec<Hold>,
    /// The path of each spare, by its file's inode and time of birth.
    paths: HashMap<(u64, Option<Time>), String>,
    /// What their copies take of the budget. A link takes nothing until it is kept.
    bytes: u64,
    log: SpareLog,
}

/// An untraced invocation, which may destroy any file without notice.
pub(crate) struct Hold {
    pub(crate) author: Author,
    /// When each of its commands began and ended.
    pub(crate) commands: Vec<(Time, Time)>,
}

/// What a copy has to survive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// The file's name goes, or another file takes it. Any later write to it is announced.
    Removal,
    /// The file is written into.
    Write,
    /// Either may happen. If it may not be copied byte by byte, a link is better than nothing.
    Unknown { may_copy: bool },
}

impl Spares {
    pub(crate) fn insert(&mut self, path: &str, spare: Spare) -> Option<Spare> {
        let earlier = self.remove(path);
        self.bytes += bytes_of(&spare);
        self.paths.extend(spare.identity().map(|identity| (identity.file(), path.into())));
        self.by_path.insert(path.into(), spare);
        earlier
    }

    pub(crate) fn remove(&mut self, path: &str) -> Option<Spare> {
        let spare = self.by_path.remove(path)?;
        self.bytes -= bytes_of(&spare);
        if let Some(identity) = spare.identity() {
            self.paths.remove(&identity.file());
        }
        Some(spare)
    }
}

fn bytes_of(spare: &Spare) -> u64 {
    spare
        .original
        .as_ref()
        .filter(|original| matches!(original.copy, Copy::Separate(_)))
        .map_or(0, |original| original.size)
}

impl Keeper {
    /// Takes up the spares that an earlier daemon left, and removes the copies that nothing needs.
    pub(crate) fn open(store: Arc<Store>, workspace: WorkspaceId) -> Result<Self> {
        let keeper = Self { folder: store.kept_folder(workspace), store, spares: Mutex::default() };
        let Ok(folder) = Dir::open_ambient_dir(&keeper.folder, cap_std::ambient_authority()) else {
            return Ok(keeper);
        };
        let mut needed: HashSet<String> =
            keeper.store.read(|db| db.kept_names(workspace))?.into_iter().collect();
        let mut spares = keeper.spares();
        for Entry { path, original, lane, author, is_held } in SpareLog::read(&folder) {
            if !original.name().is_some_and(|name| folder.exists(name) && needed.insert(name.into())) {
                continue;
            }
            let mut spare = Spare { is_held, ..Spare::new(Some(original), lane) };
            if !is_held {
                // Others may have written to the file since, so the credit is inferred.
                spare.add_evidence(Evidence::Command(CommandSpan::throughout(author)));
            } else if spares.holds.iter().all(|hold| hold.author != author) {
                spares.holds.push(Hold { author, commands: vec![] });
            }
            spares.insert(&path, spare);
        }
        drop(spares);
        for entry in keeper.folder.read_dir().into_iter().flatten().flatten() {
            if !entry.file_name().to_str().is_some_and(|name| name == LOG_NAME || needed.contains(name)) {
                remove_kept_file(&entry.path())?;
            }
        }
        Ok(keeper)
    }

    pub(crate) fn spares(&self) -> MutexGuard<'_, Spares> {
        self.spares.lock()
    }

    pub(crate) fn path_of(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The folder with the copies. It is made when it is first needed.
    pub(crate) fn folder(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(&self.folder, cap_std::ambient_authority()).or_else(|_| {
            std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            Dir::open_ambient_dir(&self.folder, cap_std::ambient_authority())
        })
    }

    /// Whether the file was copied under another name, so that nothing is lost if an undo removes it from this one.
    pub(crate) fn has_copy_from_elsewhere(&self, path: &str, identity: Identity) -> bool {
        let spares = self.spares();
        let source = spares.paths.get(&identity.file()).filter(|source| *source != path);
        source.and_then(|source| spares.by_path.get(source)?.name()).is_some()
    }

    /// How much more the budget allows.
    pub(crate) fn budget_left(&self) -> u64 {
        (self.store.settings().kept_max_bytes as u64).saturating_sub(self.spares().bytes)
    }

    /// Whether the home is on the same file system as the workspace.
    pub(crate) fn can_link(&self, root: &Dir) -> bool {
        let own = std::fs::metadata(self.store.home()).map(|home| std::os::unix::fs::MetadataExt::dev(&home));
        own.ok() == root.dir_metadata().ok().map(|root| root.dev())
    }

    /// Why a file of this size cannot be kept, if it cannot. A link takes no room, but frees none either.
    pub(crate) fn refusal(&self, size: u64, is_link: bool) -> Option<KeptState> {
        let budget = if is_link { self.store.settings().kept_max_bytes as u64 } else { self.budget_left() };
        if size > budget {
            return Some(KeptState::OverBudget);
        }
        let taken = if is_link { 0 } else { size.cast_signed() };
        (self.store.room_for_kept_files() < taken).then_some(KeptState::DiskFull)
    }

    /// Copies a file, or notes why that was not possible. An empty folder needs no copy.
    pub(crate) fn copy_of(
        &self,
        root: &Dir,
        path: &str,
        identity: Identity,
        need: Need,
        pulse: Pulse,
    ) -> Original {
        let copy = if identity.is_folder() {
            Ok(Copy::Needless)
        } else {
            self.try_copy(root, path, identity, need, pulse)
        };
        let copy = copy.unwrap_or_else(|why| Copy::Missing(why, identity.state(root, path)));
        Original { identity, copy, size: identity.size }
    }

    fn try_copy(
        &self,
        root: &Dir,
        path: &str,
        identity: Identity,
        need: Need,
        pulse: Pulse,
    ) -> Result<Copy, KeptState> {
        self.refusal(identity.size, true).map_or(Ok(()), Err)?;
        let folder = self.folder().map_err(reason)?;
        let name = self.store.new_kept_name().map_err(|_| KeptState::Unreadable)?;
        let source = unescape_path(path);
        let from = (root, source.as_path());
        let to = (&folder, Path::new(&name));
        if identity.is_symlink() {
            return copies::copy_symlink(root, path, to)
                .map(|()| Copy::Separate(name.clone()))
                .map_err(reason);
        }
        // A link would have the secret's own mode, which may let others read it.
        let may_link = need != Need::Write && !is_secret(path);
        if may_link
            && need == Need::Removal
            && !copies::is_open_for_writing(from)
            && copies::link(from, to).is_ok()
        {
            return Ok(Copy::Link(name));
        }
        if copies::clone(from, to, OWNER_ONLY).is_ok() {
            return Ok(Copy::Separate(name));
        }
        let refusal = match need {
            Need::Unknown { may_copy: false } => Some(KeptState::Overwritten),
            _ => self.refusal(identity.size, false),
        };
        let copied = refusal.map_or_else(|| copies::copy(from, to, OWNER_ONLY, pulse).map_err(reason), Err);
        match copied {
            Ok(()) => Ok(Copy::Separate(name)),
            Err(_) if may_link && copies::link(from, to).is_ok() => Ok(Copy::Link(name)),
            Err(why) => Err(why),
        }
    }

    /// Mirrors the repository at `path`, or brings the `earlier` mirror of it up to date.
    pub(crate) fn mirror_of(
        &self,
        root: &Dir,
        Original { identity, copy: earlier, size, .. }: Original,
        path: &str,
        mut mirror: RepositoryMirror,
    ) -> Original {
        let name = match earlier {
            Copy::Link(name) => Ok(name),
            _ => self.store.new_kept_name().map_err(|_| KeptState::Unreadable),
        };
        let room = self.store.room_for_kept_files();
        mirror.allowance = mirror.allowance.min(self.budget_left()).min(room.max(0).cast_unsigned());
        let updated = name.and_then(|name| {
            let folder = self.folder().map_err(reason)?;
            let outcome = match mirror.update((root, &unescape_path(path)), (&folder, name.as_ref())) {
                _ if room < 0 => Err(KeptState::DiskFull),
                Ok(()) if mirror.size > self.budget_left() + size => Err(KeptState::OverBudget),
                other => other.map_err(reason),
            };
            outcome.inspect_err(|_| self.remove_copy(&name)).map(|()| name)
        });
        let copy = updated.map_or_else(|why| Copy::Missing(why, identity.state_by_time()), Copy::Link);
        Original { identity, copy, size: mirror.size.max(if mirror.prunes { 0 } else { size }) }
    }

    /// Puts a spare in its place, and throws away the one that was there.
    pub(crate) fn add(&self, spares: &mut Spares, path: &str, spare: Spare, author: &Author) {
        if let Some(original) = spare.original.clone().filter(|original| original.name().is_some()) {
            let entry = Entry {
                path: path.into(),
                original,
                lane: spare.lane,
                author: author.clone(),
                is_held: spare.is_held,
            };
            if let Err(error) = self.folder().and_then(|folder| spares.log.add(&folder, &entry)) {
                tracing::debug!("the spare of {path} would not outlive a crash: {error}");
            }
        }
        let name = spare.name().map(str::to_owned);
        if let Some(earlier) = spares.insert(path, spare).filter(|earlier| earlier.name() != name.as_deref())
        {
            self.discard(&earlier);
        }
    }

    pub(crate) fn discard(&self, spare: &Spare) {
        if let Some(name) = spare.name() {
            self.remove_copy(name);
        }
    }

    fn remove_copy(&self, name: &str) {
        if let Err(error) = remove_kept_file(&self.path_of(name)) {
            tracing::warn!("{error}");
        }
    }

    /// The caller holds the write lock, so no spare is on its way to a change.
    pub(crate) fn clear_log_if_unused(&self) {
        let mut spares = self.spares();
        if spares.by_path.is_empty()
            && let Ok(folder) = Dir::open_ambient_dir(&self.folder, cap_std::ambient_authority())
        {
            spares.log.clear(&folder);
        }
    }

    /// Whether the file at `path` starts with all the bytes of a copy.
    pub(crate) fn is_start_of(&self, name: &str, root: &Dir, path: &str) -> bool {
        let compare =
            |folder: Dir| copies::is_start_of((&folder, name.as_ref()), (root, &unescape_path(path)));
        self.folder().and_then(compare).unwrap_or(false)
    }

    /// Makes a copy fit to be kept: no link to a file that lives on, and readable by its owner alone.
    pub(crate) fn finish(&self, original: &Original) -> Option<Kept> {
        let outcome = match &original.copy {
            Copy::Needless => return None,
            Copy::Missing(why, _) => Err(*why),
            Copy::Separate(name) => self.path_of(name).exists().then_some(name).ok_or(KeptState::Expired),
            Copy::Link(name) => {
                self.separate(name, original).map(|()| name).inspect_err(|_| self.remove_copy(name))
            }
        };
        Some(Kept {
            size: original.size,
            state: outcome.err().unwrap_or(KeptState::Kept),
            name: outcome.ok().cloned(),
        })
    }

    #[expect(clippy::disallowed_methods, reason = "the copy is in the home")]
    fn separate(&self, name: &str, original: &Original) -> Result<(), KeptState> {
        let folder = self.folder().map_err(reason)?;
        let metadata = folder.symlink_metadata(name).map_err(|_| KeptState::Expired)?;
        if metadata.is_dir() {
            return copies::separate(&folder, name.as_ref()).map_err(reason);
        }
        let is_as_it_was =
            Identity::of(&metadata).state_by_time().version == original.identity.state_by_time().version;
        if !is_as_it_was {
            return Err(KeptState::Overwritten);
        }
        if metadata.nlink() > 1 || copies::is_open_for_writing((&folder, name.as_ref())) {
            if self.store.room_for_kept_files() < original.size.cast_signed() {
                return Err(KeptState::DiskFull);
            }
            copies::separate(&folder, name.as_ref()).map_err(reason)?;
        }
        // This fails for another user's file, which the folder's own mode still shields.
        let _ = folder.set_permissions(name, cap_std::fs::Permissions::from_mode(OWNER_ONLY));
        Ok(())
    }
}

fn reason(error: io::Error) -> KeptState {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::FileTooLarge => KeptState::DiskFull,
        ErrorKind::QuotaExceeded => KeptState::OverBudget,
        _ => KeptState::Unreadable,
    }
}
