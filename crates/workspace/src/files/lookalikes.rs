//! The error for a missing path, which names any file whose name only looks the same.

use cap_std::fs::Dir;
use sidebench_error::Error;

use super::Files;
use crate::jail::{join, or_dot};
use crate::spelling::folded;

impl Files {
    pub fn not_found(&self, path: &str) -> Error {
        let error = Error::io(path, &std::io::ErrorKind::NotFound.into());
        let real = self.jail.dir().ok().and_then(|root| lookalike(&root, path));
        match real.filter(|real| real != path && !self.jail.hides(&self.jail.root().join(real))) {
            Some(real) => Error {
                message: format!("{}, but {} does", error.message, escaped(&real)),
                hint: "The two differ in letter case, in Unicode's normal form or in a kind of space. Use that name.".into(),
                advice: None,
                ..error
            },
            None => error,
        }
    }
}

fn lookalike(root: &Dir, path: &str) -> Option<String> {
    let mut found = String::new();
    for part in path.split('/') {
        let exact = join(&found, part);
        if root.symlink_metadata(&exact).is_ok() {
            found = exact;
            continue;
        }
        let wanted = folded(part);
        let names = root
            .read_dir(or_dot(&found))
            .ok()?
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        found = join(&found, &names.filter(|name| folded(name) == wanted).min()?);
    }
    Some(found)
}

/// Writes each character beyond ASCII as JSON would, so that the difference shows.
fn escaped(name: &str) -> String {
    let mut text = String::new();
    for unit in name.encode_utf16() {
        match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => text.push(byte.into()),
            None => text += &format!("\\u{unit:04x}"),
        }
    }
    text
}
