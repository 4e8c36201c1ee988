//! Makes the copies in the home: by a hard link where that is enough, else by a clone, else byte by byte.
#![expect(clippy::disallowed_methods, reason = "the copies are in the home")]

use std::collections::HashSet;
use std::fs::{File, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};

use sidebench_store::unescape_path;

use crate::disk::{Identity, open, small_content};

/// How much is copied between two pulses.
const BLOCK_BYTES: u64 = 16 << 20;
pub(super) const OWNER_ONLY: u32 = 0o600;

/// Called often during slow work, so that whoever waits for it can be told to go on waiting.
pub(crate) type Pulse<'a> = &'a mut dyn FnMut();

/// A folder, and a path in it.
pub(super) type Place<'a> = (&'a Dir, &'a Path);

pub(super) fn link((from_folder, from): Place, (to_folder, to): Place) -> io::Result<()> {
    from_folder.hard_link(from, to_folder, to)
}

pub(super) fn is_open_for_writing((folder, name): Place) -> bool {
    open(folder, name).is_ok_and(|file| sidebench_trace::is_open_for_writing(&file.into_std()))
}

/// A copy that shares the original's blocks until one is written to. Most file systems refuse it.
pub(super) fn clone((from_folder, from): Place, to: Place, mode: u32) -> io::Result<()> {
    let source = open(from_folder, from)?.into_std();
    let cloned = cfg_select! {
        target_os = "linux" => create(to).and_then(|copy| Ok(rustix::fs::ioctl_ficlone(&copy, &source).map(|()| copy)?)),
        target_os = "macos" => rustix::fs::fclonefileat(&source, to.0, to.1, rustix::fs::CloneFlags::empty())
            .map_err(io::Error::from)
            .and_then(|()| Ok(to.0.open(to.1)?.into_std())),
        _ => Err::<File, _>(io::Error::from(ErrorKind::Unsupported)),
    };
    finish(cloned, &source, to, mode)
}

pub(super) fn copy((from_folder, from): Place, to: Place, mode: u32, pulse: Pulse) -> io::Result<()> {
    let source = open(from_folder, from)?.into_std();
    let copied = create(to).and_then(|mut copy| {
        // The size is taken first, so that a file which keeps growing still has an end.
        let mut rest = source.metadata()?.len();
        while rest > 0 {
            let block = rest.min(BLOCK_BYTES);
            io::copy(&mut (&source).take(block), &mut copy)?;
            rest -= block;
            pulse();
        }
        Ok(copy)
    });
    finish(copied, &source, to, mode)
}

/// A symlink is kept as a file that holds its target.
pub(super) fn copy_symlink(root: &Dir, path: &str, (to_folder, to): Place) -> io::Result<()> {
    let mut copy = create((to_folder, to))?;
    copy.write_all(&small_content(root, path)?)?;
    copy.set_modified(root.symlink_metadata(unescape_path(path))?.modified()?.into_std())
}

pub(super) fn is_start_of(start: Place, whole: Place) -> io::Result<bool> {
    let mut start = BufReader::with_capacity(1 << 20, open(start.0, start.1)?);
    let mut whole = open(whole.0, whole.1)?;
    let mut other = Vec::new();
    loop {
        let block = start.fill_buf()?;
        other.resize(block.len(), 0);
        whole.read_exact(&mut other)?;
        if block.is_empty() || block != other {
            return Ok(block.is_empty());
        }
        start.consume(other.len());
    }
}

fn create((folder, name): Place) -> io::Result<File> {
    Ok(folder.open_with(name, OpenOptions::new().write(true).create_new(true).mode(OWNER_ONLY))?.into_std())
}

/// Gives the copy the original's time, or removes what there is of it.
fn finish(copy: io::Result<File>, source: &File, (folder, name): Place, mode: u32) -> io::Result<()> {
    let finished = copy.and_then(|copy| {
        copy.set_modified(source.metadata()?.modified()?)?;
        copy.set_permissions(Permissions::from_mode(mode & 0o777))
    });
    if finished.is_err() {
        let _ = folder.remove_file(name);
    }
    finished
}

/// Replaces each link at or beneath `name` by a copy, if its file can still be written to.
pub(super) fn separate(folder: &Dir, name: &Path) -> io::Result<()> {
    let metadata = folder.symlink_metadata(name)?;
    if metadata.is_dir() {
        let inner = folder.open_dir(name)?;
        let names = inner.entries()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        for name in names {
            separate(&inner, name.as_ref())?;
        }
    } else if metadata.is_file() && (metadata.nlink() > 1 || is_open_for_writing((folder, name))) {
        let temp = name.with_added_extension("copy");
        copy((folder, name), (folder, &temp), metadata.mode(), &mut || {})?;
        folder.rename(&temp, folder, name)?;
    }
    Ok(())
}

/// Brings a mirror of a repository up to date, by links where it can. Git replaces its files and never rewrites them.
pub(crate) struct RepositoryMirror<'a> {
    /// What the repository no longer has leaves the mirror too. That is wrong while it is being removed.
    pub(crate) prunes: bool,
    /// How much may be copied, where links are not possible.
    pub(crate) allowance: u64,
    pub(crate) pulse: Pulse<'a>,
    /// The size of all that has been mirrored.
    pub(crate) size: u64,
}

impl RepositoryMirror<'_> {
    pub(super) fn update(&mut self, (from_folder, from): Place, (to_folder, to): Place) -> io::Result<()> {
        let source = from_folder.open_dir(from)?;
        to_folder.create_dir_all(to)?;
        let mirror = to_folder.open_dir(to)?;
        let mut names = HashSet::new();
        for entry in source.entries()? {
            let entry = entry?;
            let name = entry.file_name();
            // A lock that came back would stop every git command.
            if name.as_encoded_bytes().ends_with(b".lock") {
                continue;
            }
            match entry
                .metadata()
                .and_then(|metadata| self.update_entry(&source, &mirror, name.as_ref(), &metadata))
            {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                other => other?,
            }
            names.insert(name);
            (self.pulse)();
        }
        if self.prunes {
            for entry in mirror.entries()? {
                let name = entry?.file_name();
                if !names.contains(&name) {
                    mirror.remove_file(&name).or_else(|_| mirror.remove_dir_all(&name))?;
                }
            }
        }
        Ok(())
    }

    fn update_entry(
        &mut self,
        source: &Dir,
        mirror: &Dir,
        name: &Path,
        metadata: &Metadata,
    ) -> io::Result<()> {
        if metadata.is_dir() {
            return self.update((source, name), (mirror, name));
        }
        if !metadata.is_file() && !metadata.is_symlink() {
            return Ok(());
        }
        self.size += metadata.len();
        if let Ok(mirrored) = mirror.symlink_metadata(name) {
            if Identity::of(&mirrored).state_by_time().version
                == Identity::of(metadata).state_by_time().version
            {
                return Ok(());
            }
            mirror.remove_file(name)?;
        }
        if metadata.is_symlink() {
            return mirror.symlink_contents(source.read_link_contents(name)?, name);
        }
        if link((source, name), (mirror, name)).is_ok() {
            return Ok(());
        }
        self.allowance = self.allowance.checked_sub(metadata.len()).ok_or(ErrorKind::QuotaExceeded)?;
        copy((source, name), (mirror, name), metadata.mode(), self.pulse)
    }
}
