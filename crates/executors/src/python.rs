//! Has a run's Python import the copy's code, where the workspace is installed in editable mode.
//!
//! A virtual environment inside the workspace is ignored, and so not copied. The run gets a thin one in its place, which
//! finds the same packages, and takes whatever the run installs.
#![expect(clippy::disallowed_methods, reason = "the run's notes are in no workspace")]

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use serde::Deserialize;
use serde_json::json;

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
        folders.extend(self.folders.iter().filter_map(|folder| redirection.path(folder)));
        for (name, place) in &self.packages {
            if let Some(place) = redirection.path(place) {
                folders
                    .push(folder_with(name, Path::new(&place), run_folder)?.to_string_lossy().into_owned());
            }
        }
        folders.dedup();
        if !folders.is_empty() {
            variables.insert("PYTHONPATH".into(), folders.join(":"));
        }

        let Some((venv, in_copy)) = self.venv.as_ref().and_then(|venv| Some((venv, redirection.path(venv)?)))
        else {
            return Ok(());
        };
        let thin = run_folder.note("venv");
        self.make_thin_venv(venv, &thin, redirection)?;
        // The scripts of an environment that was copied still start the original's interpreter.
        let config = fs::read(Path::new(&in_copy).join("pyvenv.cfg")).ok();
        if config.is_some() && config != fs::read(venv.join("pyvenv.cfg")).ok() {
            return Ok(());
        }
        Redirection { original: &in_copy, copy: &thin.to_string_lossy(), home: &thin }.apply(variables);
        Ok(())
    }

    /// Adds only what is missing, since the run may have installed into it.
    fn make_thin_venv(&self, venv: &Path, thin: &Path, redirection: Redirection) -> io::Result<()> {
        fs::create_dir_all(thin.join("bin"))?;
        fs::copy(venv.join("pyvenv.cfg"), thin.join("pyvenv.cfg"))?;
        for site in &self.sites {
            let own = thin.join(site.strip_prefix(venv).unwrap_or(Path::new("lib")));
            fs::create_dir_all(&own)?;
            // The original's own .pth files would put the workspace on the path, and a module that the run deleted with it.
            let editable =
                Vec::from_iter(self.folders.iter().filter(|folder| redirection.path(folder).is_some()));
            let line = format!(
                "import site, sys; site.addsitedir({}); sys.path[:] = [it for it in sys.path if it not in {}]\n",
                json!(site.to_string_lossy()),
                json!(editable)
            );
            fs::write(own.join("workspace.pth"), line)?;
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

/// A script names its environment, in its first line or in its text. Any other program is linked.
fn copy_program(from: &Path, to: &Path, venv: &Path, thin: &Path) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    let text =
        (metadata.is_file() && metadata.len() < 1 << 20).then(|| fs::read_to_string(from).ok()).flatten();
    match text {
        Some(text) => {
            fs::write(to, text.replace(&*venv.to_string_lossy(), &thin.to_string_lossy()))?;
            fs::set_permissions(to, metadata.permissions())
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
