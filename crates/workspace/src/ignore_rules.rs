//! Which paths are neither watched nor recorded: what git ignores, and editors' scratch files.

use std::path::Path;

use ignore::{IncrementalIgnore, WalkBuilder};

use crate::jail::{Jail, is_in_vcs_dir, is_temp_name, split};
use crate::spelling::Spellings;

/// Reads each `.gitignore` once, when it is first needed, so make a new one for each pass.
pub(crate) struct IgnoreRules<'a> {
    jail: &'a Jail,
    git: Option<Option<IncrementalIgnore>>,
    spellings: Spellings,
}

impl<'a> IgnoreRules<'a> {
    pub(crate) fn new(jail: &'a Jail) -> Self {
        Self { jail, git: None, spellings: Spellings::default() }
    }

    /// Paths that no listing shows.
    pub(crate) fn hides(&self, path: &str) -> bool {
        is_in_vcs_dir(path) || is_temp_name(split(path).1) || self.jail.hides(&self.jail.root().join(path))
    }

    /// The one spelling of a path that is recorded.
    pub(crate) fn spelling_of(&mut self, path: &str) -> String {
        self.spellings.on_disk(self.jail.root(), path)
    }

    pub(crate) fn is_misspelled(&mut self, path: &str) -> bool {
        self.spelling_of(path) != path
    }

    pub(crate) fn ignores(&mut self, path: &str, is_folder: bool) -> bool {
        self.hides(path) || !is_folder && is_scratch_name(split(path).1) || self.git_ignores(path, is_folder)
    }

    pub(crate) fn git_ignores(&mut self, path: &str, is_folder: bool) -> bool {
        let root = self.jail.root();
        let inherited = self.jail.inherited_rules.as_deref();
        let rules = self.git.get_or_insert_with(|| matcher(root, is_in_repository(root), inherited));
        rules.as_mut().is_some_and(|rules| rules.matched(path, is_folder).is_ignore())
    }
}

/// The swap, lock and backup files of Vim, Emacs, Kate and JetBrains editors.
fn is_scratch_name(name: &str) -> bool {
    name.starts_with('.') && [".swp", ".swo", ".swx", ".kate-swp"].iter().any(|suffix| name.ends_with(suffix))
        || name.starts_with(".#")
        || name.starts_with('#') && name.ends_with('#')
        || ["~", "___jb_tmp___", "___jb_old___"].iter().any(|suffix| name.ends_with(suffix))
}

/// A folder that the enclosing repository ignores, as one for dotfiles ignores most, counts as plain.
pub(crate) fn is_in_repository(root: &Path) -> bool {
    let Some(top) = root.ancestors().find(|folder| folder.join(".git").exists()) else { return false };
    let inside = root.strip_prefix(top).unwrap_or(root);
    top == root || matcher(top, true, None).is_some_and(|mut rules| !rules.matched(inside, true).is_ignore())
}

/// In a plain folder, only its own `.gitignore` files and the user's global one count.
fn matcher(root: &Path, in_repository: bool, inherited: Option<&Path>) -> Option<IncrementalIgnore> {
    let mut builder = WalkBuilder::new(root);
    builder.hidden(false).ignore(false).parents(in_repository).require_git(in_repository).current_dir(root);
    inherited.map(|file| builder.add_ignore(file));
    builder.build_matchers().pop()
}
