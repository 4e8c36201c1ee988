//! Files that belong to no workspace, such as an agent's settings or a definition in the home.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Replaces the file in one step, through a symlink and with its mode. A new one gets mode 0600.
#[expect(clippy::disallowed_methods, reason = "the file is in no workspace")]
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link may lead to a file that is not there yet.
    let real = fs::canonicalize(path)
        .or_else(|_| fs::read_link(path).map(|target| path.with_file_name(target)))
        .unwrap_or_else(|_| path.into());
    let folder = real.parent().unwrap_or(Path::new("/"));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    if let Ok(metadata) = fs::metadata(&real) {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    super::sync::sync_file(file.as_file())?;
    file.persist(real)?;
    Ok(())
}
