//! Finds how a name is spelled on disk. On macOS, and on Windows drives, a file answers to its name in any letter
//! case and normal form. The journal knows it by one.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// Lists a folder only if it answers to two spellings, and then only once. So make a new one for each pass.
#[derive(Default)]
pub(crate) struct Spellings {
    listings: HashMap<PathBuf, HashSet<String>>,
}

impl Spellings {
    /// `path`, which is relative to `root`, with each part that exists as it is spelled there.
    pub(crate) fn on_disk(&mut self, root: &Path, path: &str) -> String {
        let mut folder = root.to_owned();
        let mut parts = Vec::new();
        for part in path.split('/') {
            folder
                .push(parts.push_mut(self.other_name(&folder, part).unwrap_or_else(|| part.into())).as_str());
        }
        parts.join("/")
    }

    /// Whether `path` leads to a file that has another name.
    pub(crate) fn is_misspelled(&mut self, root: &Path, path: &str) -> bool {
        self.on_disk(root, path) != path
    }

    /// The name of the entry that `name` leads to, if that is not `name` itself.
    pub(crate) fn other_name(&mut self, folder: &Path, name: &str) -> Option<String> {
        let look = |name: &str| folder.join(name).symlink_metadata().ok();
        if self.listings.get(folder).is_some_and(|names| names.contains(name))
            || !variants(name).any(|variant| look(&variant).is_some())
        {
            return None;
        }
        let found = look(name)?;
        let entries = fs::read_dir(folder).ok()?.flatten();
        let names: HashSet<String> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let names = self.listings.entry(folder.into()).insert_entry(names).into_mut();
        if names.contains(name) {
            return None;
        }
        // Each file system has rules of its own, so the inode decides what `folded` does not.
        let wanted = folded(name);
        let mut alike = Vec::from_iter(names.iter().filter(|other| folded(other) == wanted));
        let is_same_file = |other: &&String| look(other).is_some_and(|file| file.ino() == found.ino());
        if alike.len() != 1 {
            alike = names.iter().filter(is_same_file).collect();
        }
        alike.into_iter().min().cloned()
    }
}

/// The name in another letter case, and in another normal form, as far as it has those.
fn variants(name: &str) -> impl Iterator<Item = String> {
    let differing = |forms: [String; 2]| forms.into_iter().find(|form| form != name);
    let normal_form = (!name.is_ascii()).then(|| differing([name.nfc().collect(), name.nfd().collect()]));
    differing([name.to_ascii_lowercase(), name.to_ascii_uppercase()])
        .or_else(|| differing([name.to_lowercase(), name.to_uppercase()]))
        .into_iter()
        .chain(normal_form.flatten())
}

/// Two names that some file system takes for one are the same in this form. So are all kinds of space.
pub(crate) fn folded(name: &str) -> String {
    // HFS+ passes over these.
    let is_ignored = |it: &char| matches!(it, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    name.nfkc().filter(|it| !is_ignored(it)).flat_map(char::to_lowercase).collect()
}

/// Whether two paths are in one folder, and differ only in how the name is spelled.
pub fn is_respelling(from: &str, to: &str) -> bool {
    let ((from_folder, from), (to_folder, to)) = (crate::jail::split(from), crate::jail::split(to));
    from_folder == to_folder && from != to && folded(from) == folded(to)
}

/// As [`fs::canonicalize`], with each name as it is spelled on disk.
pub(crate) fn canonical(path: &Path) -> std::io::Result<PathBuf> {
    let real = fs::canonicalize(path)?;
    Ok(match real.to_str().and_then(|real| real.strip_prefix('/')) {
        Some(rest) => Path::new("/").join(Spellings::default().on_disk(Path::new("/"), rest)),
        None => real,
    })
}
