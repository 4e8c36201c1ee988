//! Shows a one-time link in the browser. Other users can read a program's arguments, so the browser is given a private
//! file that leads to the link.
#![expect(clippy::disallowed_methods, reason = "the file is in no workspace")]

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use crate::daemon::Home;

const PREFIX: &str = "sidebench-open-";
/// No link works for longer.
const KEPT_FOR: Duration = Duration::from_mins(10);

/// The link is printed, so it does not matter if there is no browser to be had.
pub(super) fn open_browser(home: &Home, link: &str) {
    let Ok(file) = write_redirect(&folder_for_redirects(home), link) else { return };
    let chosen = env::var("BROWSER").ok().filter(|browser| !browser.is_empty());
    let starts = |mut command: Command| {
        command.stdout(Stdio::null()).stderr(Stdio::null());
        sidebench_process::detach(command).is_ok()
    };
    chosen
        .map(|browser| open::with_command(&file, browser))
        .into_iter()
        .chain(open::commands(&file))
        .any(starts);
}

/// A browser that is a snap cannot read hidden folders, but can read its own.
fn folder_for_redirects(home: &Home) -> PathBuf {
    let of_snap = |name| Some(env::home_dir()?.join(format!("snap/{name}/common"))).filter(|it| it.is_dir());
    of_snap("firefox").or_else(|| of_snap("chromium")).unwrap_or_else(|| home.path().into())
}

fn write_redirect(folder: &Path, link: &str) -> io::Result<PathBuf> {
    for entry in fs::read_dir(folder)?.flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && age().is_some_and(|age| age > KEPT_FOR)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
    let link = link.replace('&', "&amp;").replace('"', "&quot;");
    // A temporary file is made with mode 0600.
    let mut file = tempfile::Builder::new().prefix(PREFIX).suffix(".html").tempfile_in(folder)?;
    writeln!(file, "<!doctype html>\n<title>Sidebench</title>")?;
    writeln!(
        file,
        "<meta http-equiv=\"refresh\" content=\"0; url={link}\">\n<a href=\"{link}\">Open Sidebench</a>"
    )?;
    Ok(file.keep()?.1)
}
