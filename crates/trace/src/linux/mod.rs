//! Tracing by a seccomp filter with a listener, which needs no privilege.

mod calls;
mod keeper;
mod kernel;
mod link;
mod paths;
mod privileged;
mod processes;
mod socket;
mod threads;
mod tracer;

pub use keeper::{Kept, keep};
pub use kernel::is_open_for_writing;
pub use processes::{files_being_written, files_open_in_others, files_written_by_others};
pub use socket::listen;
pub use threads::{ThreadLook, ThreadReader};
pub use tracer::{Tracer, may_remove_repository, obstacle};
