//! Who is reading or writing. The daemon derives this from the credential.

use sidebench_store::{Author, Cause, Credit};

#[derive(Debug, Clone)]
pub struct Viewer {
    /// What this caller has seen is remembered under this id.
    pub id: String,
    pub is_agent: bool,
    /// The most text that it can be given at once, if its surface has such a bound.
    pub max_bytes: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Writer {
    pub viewer: Viewer,
    pub author: Author,
}

impl Writer {
    pub(crate) fn credit(&self, cause: Cause) -> Credit {
        Credit::exact(self.author.clone(), cause)
    }
}
