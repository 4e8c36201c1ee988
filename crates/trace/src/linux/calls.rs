//! The system calls that can change a file's name, bytes or mode or start a program, and the filter that stops them.

use std::collections::BTreeMap;

use libc::{AT_FDCWD, O_CREAT, O_RDWR, O_TRUNC, O_WRONLY};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

const WRITING: [i32; 4] = [O_WRONLY, O_RDWR, O_CREAT, O_TRUNC];
const RETURN: u16 = (libc::BPF_RET | libc::BPF_K) as u16;

/// Where a call has a path among its arguments, and the descriptor of the folder that it starts from.
#[derive(Clone, Copy)]
pub(super) struct Place {
    folder: Option<usize>,
    pub(super) path: usize,
}

/// What a call does. Each number is the index of an argument.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// With no flags, it is `creat`.
    Open {
        file: Place,
        flags: Option<usize>,
    },
    /// `how` points at the flags, where no filter can see them.
    OpenHow {
        file: Place,
        how: usize,
    },
    Rename {
        from: Place,
        to: Place,
        flags: Option<usize>,
    },
    Unlink {
        file: Place,
        flags: Option<usize>,
    },
    RemoveFolder(Place),
    Link(Place),
    Truncate(Place),
    /// Of the descriptor in the first argument.
    TruncateOpen,
    Chmod(Place),
    Execute(Place),
}

const fn plain(path: usize) -> Place {
    Place { folder: None, path }
}

const fn at(folder: usize) -> Place {
    Place { folder: Some(folder), path: folder + 1 }
}

const CALLS: &[(i64, Shape)] = &[
    (libc::SYS_openat, Shape::Open { file: at(0), flags: Some(2) }),
    (libc::SYS_openat2, Shape::OpenHow { file: at(0), how: 2 }),
    (libc::SYS_renameat, Shape::Rename { from: at(0), to: at(2), flags: None }),
    (libc::SYS_renameat2, Shape::Rename { from: at(0), to: at(2), flags: Some(4) }),
    (libc::SYS_unlinkat, Shape::Unlink { file: at(0), flags: Some(2) }),
    (libc::SYS_linkat, Shape::Link(at(2))),
    (libc::SYS_symlinkat, Shape::Link(at(1))),
    (libc::SYS_truncate, Shape::Truncate(plain(0))),
    (libc::SYS_ftruncate, Shape::TruncateOpen),
    (libc::SYS_fchmodat, Shape::Chmod(at(0))),
    (libc::SYS_fchmodat2, Shape::Chmod(at(0))),
    (libc::SYS_execve, Shape::Execute(plain(0))),
];

/// The older forms, which arm64 never had.
const OLDER_CALLS: &[(i64, Shape)] = cfg_select! {
    target_arch = "x86_64" => &[
        (libc::SYS_open, Shape::Open { file: plain(0), flags: Some(1) }),
        (libc::SYS_creat, Shape::Open { file: plain(0), flags: None }),
        (libc::SYS_rename, Shape::Rename { from: plain(0), to: plain(1), flags: None }),
        (libc::SYS_unlink, Shape::Unlink { file: plain(0), flags: None }),
        (libc::SYS_rmdir, Shape::RemoveFolder(plain(0))),
        (libc::SYS_link, Shape::Link(plain(1))),
        (libc::SYS_symlink, Shape::Link(plain(1))),
        (libc::SYS_chmod, Shape::Chmod(plain(0))),
    ],
    _ => &[],
};

impl Place {
    /// `None` is the working folder.
    pub(super) fn folder_in(self, arguments: &[u64; 6]) -> Option<i32> {
        self.folder.map(|at| arguments[at] as i32).filter(|fd| *fd != AT_FDCWD)
    }
}

pub(super) fn shape_of(number: i64) -> Option<Shape> {
    CALLS.iter().chain(OLDER_CALLS).find(|(own, _)| *own == number).map(|(_, shape)| *shape)
}

pub(super) fn may_write(flags: i32) -> bool {
    WRITING.iter().any(|flag| flags & flag != 0)
}

pub(super) fn filter() -> Result<BpfProgram, BackendError> {
    let mut rules = BTreeMap::new();
    for (number, shape) in CALLS.iter().chain(OLDER_CALLS) {
        let any_of = match *shape {
            Shape::Open { flags: Some(at), .. } => WRITING.iter().map(|flag| has_flag(at, *flag)).collect(),
            _ => Ok(vec![]),
        };
        rules.insert(*number, any_of?);
    }
    let stop = SeccompAction::Trace(0);
    let arch = std::env::consts::ARCH.try_into()?;
    let mut program: BpfProgram = SeccompFilter::new(rules, SeccompAction::Allow, stop, arch)?.try_into()?;
    // The filter's compiler has no action for a notification, and would have a 32-bit program killed. Both are patched
    // here.
    for instruction in program.iter_mut().filter(|instruction| instruction.code == RETURN) {
        instruction.k = match instruction.k {
            libc::SECCOMP_RET_TRACE => libc::SECCOMP_RET_USER_NOTIF,
            _ => libc::SECCOMP_RET_ALLOW,
        };
    }
    Ok(program)
}

fn has_flag(argument: usize, flag: i32) -> Result<SeccompRule, BackendError> {
    let flag = flag as u64;
    let length = SeccompCmpArgLen::Dword;
    SeccompRule::new(vec![SeccompCondition::new(argument as u8, length, SeccompCmpOp::MaskedEq(flag), flag)?])
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_filter_only_stops_or_allows() {
        let filter = super::filter().unwrap();
        let returns = filter.iter().filter(|instruction| instruction.code == super::RETURN);
        assert_eq!(
            std::collections::BTreeSet::from_iter(returns.map(|instruction| instruction.k)),
            [libc::SECCOMP_RET_USER_NOTIF, libc::SECCOMP_RET_ALLOW].into()
        );
    }
}
