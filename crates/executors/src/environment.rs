//! Points a run's variables at its copy of the workspace, so that the copy's code is what runs.

use std::ffi::OsString;
use std::path::Path;

use sidebench_error::{IoContext, Result};
use sidebench_store::RunId;

use crate::program::Environment;
use crate::python::Python;
use crate::run_folder::RunFolder;
use crate::worktree::run_folder_in;

/// This process's variables, but for those that are not UTF-8.
pub fn own_environment() -> Environment {
    let as_text = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
    std::env::vars_os().filter_map(as_text).collect()
}

/// The variables that a child of this process needs changed, to work in a run's `copy` of the workspace at `original`.
pub fn variables_for_copy(home: &Path, run_id: &RunId, original: &str, copy: &str) -> Result<Environment> {
    Redirection { original, copy, home }.changes_to(&own_environment(), &run_folder_in(home, run_id))
}

/// A workspace, and where a run's copy of it is.
#[derive(Clone, Copy)]
pub(crate) struct Redirection<'a> {
    pub(crate) original: &'a str,
    pub(crate) copy: &'a str,
    /// Sidebench's home, which may lie in the workspace and is never copied.
    pub(crate) home: &'a Path,
}

impl Redirection<'_> {
    /// The variables that get another value.
    pub(crate) fn changes_to(self, before: &Environment, run_folder: &RunFolder) -> Result<Environment> {
        let mut after = before.clone();
        self.apply(&mut after);
        if let Some(python) = Python::find(before) {
            python.redirect(self, run_folder, &mut after).about("the run's Python environment")?;
        }
        after.retain(|name, value| before.get(name) != Some(value) && name != "PWD");
        Ok(after)
    }

    pub(crate) fn apply(&self, variables: &mut Environment) {
        // A workspace that holds the person's home has their programs and logins in it, mostly ignored.
        let holds_home = variables.get("HOME").is_some_and(|home| Path::new(home).starts_with(self.original));
        for (_, value) in variables.iter_mut().filter(|(name, _)| *name != "HOME") {
            let mut entries = Vec::new();
            for entry in value.split(':') {
                let moved = self.entry(entry).filter(|moved| !holds_home || Path::new(moved).exists());
                entries.push(moved.unwrap_or_else(|| entry.into()));
            }
            *value = entries.join(":");
        }
    }

    /// The copy's side of a path that leads into the workspace, if need be through symlinks.
    pub(crate) fn path(&self, path: &Path) -> Option<String> {
        let real = if path.starts_with(self.original) { path.into() } else { path.canonicalize().ok()? };
        let inside = real
            .strip_prefix(self.original)
            .ok()
            .filter(|_| path.is_absolute() && !real.starts_with(self.home))?;
        Some(
            Path::new(self.copy)
                .iter()
                .chain(inside)
                .collect::<std::path::PathBuf>()
                .to_string_lossy()
                .into_owned(),
        )
    }

    /// An entry is a path, or a text with paths in it, such as `--config=PATH` or a part of `sqlite://PATH`.
    fn entry(&self, entry: &str) -> Option<String> {
        Some(self.text(entry)).filter(|moved| moved != entry).or_else(|| self.path(Path::new(entry)))
    }

    /// Moves each path in a text that is spelled as one into the workspace.
    pub(crate) fn text(&self, text: &str) -> String {
        let is_in_a_name = |character: char| character.is_alphanumeric() || "._-+@~".contains(character);
        let mut moved = String::new();
        let mut done = 0;
        for (start, _) in text.match_indices(self.original) {
            let end = start + self.original.len();
            let before = text[..start].trim_end_matches('/');
            let is_option =
                before.rsplit(' ').next().is_some_and(|word| word.len() == 2 && word.starts_with('-'));
            let is_whole =
                (is_option || !before.ends_with(is_in_a_name)) && !text[end..].starts_with(is_in_a_name);
            if is_whole && !Path::new(&text[start..]).starts_with(self.home) {
                moved.extend([&text[done..start], self.copy]);
                done = end;
            }
        }
        moved + &text[done..]
    }
}

#[test]
fn only_paths_into_the_workspace_are_moved() {
    let redirection = Redirection { original: "/p/app", copy: "/copy/app", home: Path::new("/p/app/.home") };
    for (given, expected) in [
        ("/p/app", "/copy/app"),
        ("/p/app/bin:/usr/bin::/p/app/", "/copy/app/bin:/usr/bin::/copy/app/"),
        ("/p/app2:/p/app.old:/q/p/app:p/app", "/p/app2:/p/app.old:/q/p/app:p/app"),
        ("sqlite:////p/app/dev.db", "sqlite:////copy/app/dev.db"),
        (
            "--require=/p/app/a.js -I/p/app/include '/p/app'",
            "--require=/copy/app/a.js -I/copy/app/include '/copy/app'",
        ),
        ("/p/app/.home/bin", "/p/app/.home/bin"),
    ] {
        let mut variables = Environment::from([("NAME".into(), given.into())]);
        redirection.apply(&mut variables);
        assert_eq!(variables["NAME"], expected);
    }
    let before =
        Environment::from([("HOME".into(), "/p/app".into()), ("PATH".into(), "/p/app/.cargo/bin".into())]);
    let mut variables = before.clone();
    redirection.apply(&mut variables);
    assert_eq!(variables, before);
}
