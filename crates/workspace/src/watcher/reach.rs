//! What the system's watcher can be relied on for.

use std::path::Path;

/// How the system watches a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    /// As inotify: one watch for each folder, and notices in the order of the writes, with the closing of each file.
    EachFolder,
    /// As macOS's FSEvents, which allows a process about 20 watches. A notice may come after that of a later write.
    WholeTree,
}

impl Backend {
    pub const NATIVE: Self = if cfg!(target_os = "linux") { Self::EachFolder } else { Self::WholeTree };
}

/// Whether others can write to the folder's file system without this machine's hearing of it.
#[cfg(target_os = "linux")]
pub(super) fn is_shared(folder: &Path) -> bool {
    /// NFS, SMB, CIFS, SMB2, FUSE, 9P (as for WSL's Windows drives), Ceph, VirtualBox's shared folders, AFS and Lustre.
    const SHARED: [u32; 10] = [
        0x6969,
        0x517b,
        0xff53_4d42,
        0xfe53_4d42,
        0x6573_5546,
        0x0102_1997,
        0x00c3_6400,
        0x786f_4256,
        0x5346_414f,
        0x0bd0_0bd0,
    ];
    rustix::fs::statfs(folder).is_ok_and(|system| SHARED.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn is_shared(folder: &Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|system| system.f_flags & MNT_LOCAL == 0)
}
