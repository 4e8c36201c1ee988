//! The licences of the crates and npm packages that the binary is made of.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::client::{items, text};
use crate::shell::{cargo, output};

const NOTICES: [&str; 5] = ["licen", "copying", "copyright", "notice", "unlicense"];
/// A crate that builds a C library has that in a subfolder, with its own licence.
const DEPTH_IN_SYS_CRATES: usize = 1;

struct Package {
    title: String,
    licence: String,
    folder: PathBuf,
}

/// Packages with the same text share one copy of it.
pub(super) fn gather(repository: &Path, platform: &str) -> Result<String> {
    let mut by_text: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for Package { title, licence, folder } in crates(platform)?.into_iter().chain(npm_packages(repository)?) {
        let is_allowed = |choice: &str| !choice.is_empty() && !choice.contains("GPL");
        ensure!(licence.split(" OR ").any(is_allowed), "{title} has the licence {licence:?}");
        let mut texts = notices(&folder, if title.contains("-sys ") { DEPTH_IN_SYS_CRATES } else { 0 })?;
        if texts.is_empty() {
            texts.push("These packages name their licence, and ship no text of it.".into());
        }
        for text in texts {
            by_text.entry(text).or_default().insert(format!("{title} ({licence})"));
        }
    }
    let mut all = "Sidebench is built from the following software, under these licences.\n".to_owned();
    for (text, packages) in by_text {
        writeln!(all, "\n{}\n{}\n\n{text}", "=".repeat(80), Vec::from_iter(packages).join("\n"))?;
    }
    Ok(all)
}

fn notices(folder: &Path, depth: usize) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (path, name) =
            entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().to_lowercase()))?;
        match path.is_dir() {
            true if depth > 0 => texts.extend(notices(&path, depth - 1)?),
            false if NOTICES.iter().any(|start| name.starts_with(start)) => {
                texts.push(String::from_utf8_lossy(&fs::read(path)?).trim().replace("\r\n", "\n"));
            }
            _ => {}
        }
    }
    Ok(texts)
}

fn crates(platform: &str) -> Result<Vec<Package>> {
    let tree = output(
        cargo("tree --locked --package sidebench --edges normal --prefix none --target").arg(platform),
    )?;
    let linked: BTreeSet<&str> = tree.lines().filter_map(|line| line.split(" (").next()).collect();
    let metadata = output(cargo("metadata --locked --format-version 1 --filter-platform").arg(platform))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let others = items(&metadata["packages"]).iter().filter(|package| !package["source"].is_null());
    let packages = others.map(|package| Package {
        title: format!("{} v{}", text(&package["name"]), text(&package["version"])),
        licence: text(&package["license"]).into(),
        folder: Path::new(text(&package["manifest_path"])).with_file_name(""),
    });
    Ok(packages.filter(|package| linked.contains(package.title.as_str())).collect())
}

/// All that the build installs. That is more than ends up in the bundles, and never less.
fn npm_packages(repository: &Path) -> Result<Vec<Package>> {
    let lock: Value = serde_json::from_slice(&fs::read(repository.join("package-lock.json"))?)?;
    let locked = lock["packages"].as_object().context("package-lock.json lists no packages")?;
    let built_with = locked.iter().filter(|(_, package)| package["dev"] != true && package["link"] != true);
    let packages = built_with.filter_map(|(path, package)| {
        Some(Package {
            title: format!("{} v{}", path.rsplit_once("node_modules/")?.1, text(&package["version"])),
            licence: text(&package["license"]).into(),
            folder: repository.join(path),
        })
    });
    Ok(packages.filter(|package| package.folder.exists()).collect())
}
