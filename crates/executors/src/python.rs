//! Has a run's Python import the copy's code, where the workspace is installed in editable mode.
//!
//! In place of the workspace's virtual environment the run gets a thin one, which finds the same packages, and takes
//! whatever the run installs.
#![expect(clippy::disallowed_methods, reason = "the run's notes are in no workspace")]

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use serde::Deserialize;
use walkdir::WalkDir;

use crate::environment::Redirection;
use crate::program::Environment;
use crate::run_folder::RunFolder;

const PROBE_PATIENCE: Duration = Duration::from_secs(10);

/// What `python_probe.py` prints.
#[derive(Deserialize)]
pub(crate) struct Python {
    venv: Option<PathBuf>,
    /// Its own `site-packages`.
    sites: Vec<PathBuf>,
    /// The other folders on its `sys.path`.
    folders: Vec<PathBuf>,
    /// Where import hooks find packages and modules, by their dotted names.
    packages: BTreeMap<String, PathBuf>,
}

impl Python {
    /// Asks the interpreter on the PATH of `variables`, if there is one.
    pub(crate) fn find(variables: &Environment) -> Option<Self> {
        let mut command = Command::new(which::which_in("python3", variables.get("PATH"), "/").ok()?);
        command.env_clear().envs(variables).env_remove("PYTHONPATH").current_dir("/");
        command.args(["-B", "-c", include_str!("python_probe.py")]);
        let output = sidebench_process::run(command, b"", PROBE_PATIENCE).ok()?;
        serde_json::from_slice(output.stdout.trim_ascii_end().rsplit(|byte| *byte == b'\n').next()?).ok()
    }

    /// `variables` have been redirected already.
    pub(crate) fn redirect(
        &self,
        redirection: Redirection,
        run_folder: &RunFolder,
        variables: &mut Environment,
    ) -> io::Result<()> {
        let mut folders = Vec::from_iter(variables.get("PYTHONPATH").filter(|it| !it.is_empty()).cloned());
        let given = folders.len();
        for folder in &self.folders {
            if let Some(in_copy) = redirection.path(folder) {
                copy_link_tree(folder, Path::new(&in_copy), redirection)?;
                folders.push(in_copy);
            }
        }
        for (name, place) in &self.packages {
            if let Some(place) = redirection.path(place) {
                folders
                    .push(folder_with(name, Path::new(&place), run_folder)?.to_string_lossy().into_owned());
            }
        }
        let is_editable = folders.len() > given;
        folders.dedup();
        if !folders.is_empty() {
            variables.insert("PYTHONPATH".into(), folders.join(":"));
        }

        let Some(venv) = &self.venv else { return Ok(()) };
        let in_copy = redirection.path(venv);
        if in_copy.as_ref().map_or(!is_editable, |own| Path::new(own).join("pyvenv.cfg").exists()) {
            return Ok(());
        }
        let thin = run_folder.note("venv");
        self.make_thin_venv(venv, &thin, redirection)?;
        let original = in_copy.unwrap_or_else(|| venv.to_string_lossy().into_owned());
        Redirection { original: &original, copy: &thin.to_string_lossy(), home: &thin }.apply(variables);
        Ok(())
    }

    /// Adds only what is missing, since the run may have installed into it.
    fn make_thin_venv(&self, venv: &Path, thin: &Path, redirection: Redirection) -> io::Result<()> {
        fs::create_dir_all(thin.join("bin"))?;
        fs::copy(venv.join("pyvenv.cfg"), thin.join("pyvenv.cfg"))?;
        for site in &self.sites {
            let own = thin.join(site.strip_prefix(venv).unwrap_or(Path::new("lib")));
            fs::create_dir_all(&own)?;
            // Python reads these files in the order of their names, and none in a folder that one of them adds.
            fs::write(own.join("0-workspace.pth"), format!("{}\n", site.display()))?;
            for entry in fs::read_dir(site)? {
                let from = entry?.path();
                let to = own.join(from.file_name().unwrap_or_default());
                if says_where_code_is(&from)
                    && !to.exists()
                    && let Ok(text) = fs::read_to_string(&from)
                {
                    fs::write(to, Redirection { home: venv, ..redirection }.text(&text))?;
                }
            }
        }
        for entry in fs::read_dir(venv.join("bin"))? {
            let from = entry?.path();
            let to = thin.join("bin").join(from.file_name().unwrap_or_default());
            if to.symlink_metadata().is_err() {
                copy_program(&from, &to, venv, thin)?;
            }
        }
        Ok(())
    }
}

/// Makes a virtual environment that was copied among `files` the copy's own. Its scripts and editable installs name the
/// original. The paths are relative to `root`.
pub(crate) fn relocate_venvs(
    root: &Path,
    files: &BTreeSet<PathBuf>,
    redirection: Redirection,
) -> io::Result<()> {
    for venv in files.iter().filter(|file| file.ends_with("pyvenv.cfg")).filter_map(|file| file.parent()) {
        let is_script = |file: &Path| file.parent() == Some(&venv.join("bin"));
        for file in files
            .iter()
            .filter(|file| file.starts_with(venv) && (is_script(file) || says_where_code_is(file)))
        {
            let file = root.join(file);
            if let Some(text) = small_text(&file) {
                fs::write(file, redirection.text(&text))?;
            }
        }
    }
    Ok(())
}

fn says_where_code_is(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".pth")
        || name.ends_with(".egg-link")
        || name.contains("_editable_") && name.ends_with(".py")
}

/// `None` for a link, a large file, and one that is not text.
fn small_text(file: &Path) -> Option<String> {
    file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() < 1 << 20)?;
    fs::read_to_string(file).ok()
}

/// The strict mode of setuptools installs an ignored folder of links to the sources.
fn copy_link_tree(from: &Path, to: &Path, redirection: Redirection) -> io::Result<()> {
    if to.exists() || !from.file_name().is_some_and(|name| name.to_string_lossy().starts_with("__editable__"))
    {
        return Ok(());
    }
    for entry in WalkDir::new(from).into_iter().flatten() {
        let link = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
        if entry.file_type().is_dir() {
            fs::create_dir_all(link)?;
        } else if let Some(source) =
            fs::read_link(entry.path()).ok().and_then(|source| redirection.path(&source))
        {
            symlink(source, link)?;
        }
    }
    Ok(())
}

/// A script names its environment, in its first line or in its text. Any other program is linked.
fn copy_program(from: &Path, to: &Path, venv: &Path, thin: &Path) -> io::Result<()> {
    match small_text(from) {
        Some(text) => {
            fs::write(to, text.replace(&*venv.to_string_lossy(), &thin.to_string_lossy()))?;
            fs::set_permissions(to, from.metadata()?.permissions())
        }
        None => symlink(from.canonicalize().unwrap_or_else(|_| from.into()), to),
    }
}

/// A folder from which `name` imports what is at `place`. Where the two are named differently, it holds a link.
fn folder_with(name: &str, place: &Path, run_folder: &RunFolder) -> io::Result<PathBuf> {
    let place = if place.ends_with("__init__.py") { place.parent().unwrap_or(place) } else { place };
    let as_path = PathBuf::from(name.replace('.', "/"));
    if place.with_extension("").ends_with(&as_path) {
        return Ok(place.ancestors().nth(as_path.iter().count()).unwrap_or(place).into());
    }
    let links = run_folder.note("python");
    let link = links.join(as_path).with_extension(place.extension().unwrap_or_default());
    fs::create_dir_all(link.parent().unwrap_or(&links))?;
    if link.symlink_metadata().is_err() {
        symlink(place, link)?;
    }
    Ok(links)
}
