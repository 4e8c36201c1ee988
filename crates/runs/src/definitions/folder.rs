//! One folder of definitions: the home, or a workspace's `.sidebench/`. Reading a file notes its version.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use sidebench_error::{Error, IoContext, Result};
use sidebench_store::{Change, ChangeId, DefinitionKey, DefinitionKind, DefinitionSource, Store};
use sidebench_text::decode;
use sidebench_workspace::files::{DeleteRequest, MoveRequest, SaveRequest};
use sidebench_workspace::{Extent, Workspace, Writer, is_secret, list_if_there, replace_file};

pub(super) const MAX_BYTES: usize = 1 << 20;

/// The files of one kind by name, which is in lower case whatever the file's is. Two files can have one name.
pub(super) type Listing = BTreeMap<String, Vec<PathBuf>>;

#[derive(Clone, Copy)]
pub struct DefinitionFolder<'a> {
    pub store: &'a Store,
    /// `None` stands for the home.
    pub workspace: Option<&'a Workspace>,
}

/// A definition's file as it is now.
pub(super) struct DefinitionFile {
    pub(super) path: PathBuf,
    pub(super) content: String,
    pub(super) version: u32,
}

impl DefinitionFolder<'_> {
    pub(super) fn source(&self) -> DefinitionSource {
        self.workspace.map_or(DefinitionSource::Home, |_| DefinitionSource::Workspace)
    }

    pub(super) fn key<'k>(&'k self, kind: DefinitionKind, name: &'k str) -> DefinitionKey<'k> {
        DefinitionKey {
            workspace: self.workspace.map(|workspace| (workspace.id(), workspace.root())),
            kind,
            name,
        }
    }

    pub(super) fn files(&self, kind: DefinitionKind) -> Result<Listing> {
        let folder = self.folder(kind);
        // If the workspace is the user's home folder, its `.sidebench` is Sidebench's own home.
        if self.workspace.is_some_and(|workspace| workspace.hides(&folder)) {
            return Ok(Listing::new());
        }
        list(&folder, kind)
    }

    /// Reads a definition. An edit by hand is stored as a version here, even if it breaks the definition.
    pub(super) fn read(&self, kind: DefinitionKind, name: &str) -> Result<Option<DefinitionFile>> {
        self.read_listed(kind, name, &self.files(kind)?)
    }

    pub(super) fn read_listed(
        &self,
        kind: DefinitionKind,
        name: &str,
        listing: &Listing,
    ) -> Result<Option<DefinitionFile>> {
        let Some((path, content)) = look(name, listing, self.workspace)? else { return Ok(None) };
        let key = self.key(kind, name);
        let known = |newest: Option<(u32, String)>| match newest {
            Some((version, stored)) if stored == content => Ok(version),
            newest => Err(newest.map_or(1, |(version, _)| version + 1)),
        };
        let version = match known(self.store.read(|db| db.definition(key, None))?) {
            Ok(version) => version,
            Err(_) => self.store.write(|db| {
                known(db.definition(key, None)?)
                    .or_else(|next| db.put_definition(key, next, &content, None, None).map(|()| next))
            })?,
        };
        Ok(Some(DefinitionFile { path, content, version }))
    }

    /// Where a new file goes.
    pub(super) fn place_for(&self, kind: DefinitionKind, name: &str) -> PathBuf {
        self.folder(kind).join(match kind {
            DefinitionKind::Agent => format!("{name}.md"),
            DefinitionKind::Playbook => format!("{name}.yaml"),
            DefinitionKind::Skill => format!("{name}/SKILL.md"),
        })
    }

    /// `None` removes the file. In a workspace this is a change like any other, by the writer that `who` gives.
    #[expect(clippy::disallowed_methods, reason = "these files are in the home")]
    pub(super) fn write(
        &self,
        path: &Path,
        content: Option<&str>,
        who: impl FnOnce() -> Result<Writer>,
    ) -> Result<()> {
        let shown = path.to_string_lossy().into_owned();
        match (self.workspace, content) {
            (Some(workspace), None) => workspace
                .files()
                .delete(&who()?, &DeleteRequest { path: shown, recursive: false, dry_run: false })
                .map(drop),
            (Some(workspace), Some(content)) => {
                let request = SaveRequest {
                    path: shown,
                    content: content.into(),
                    overwrite: true,
                    ..SaveRequest::default()
                };
                workspace.files().save(&who()?, &request).map(drop)
            }
            (None, None) => fs::remove_file(path).about(&shown),
            (None, Some(content)) => replace_file(path, content.as_bytes()).about(&shown),
        }
    }

    #[expect(clippy::disallowed_methods, reason = "these files are in the home")]
    pub(super) fn move_entry(
        &self,
        from: &Path,
        to: &Path,
        who: impl FnOnce() -> Result<Writer>,
    ) -> Result<()> {
        let [from, to] = [from, to].map(|path| path.to_string_lossy().into_owned());
        match self.workspace {
            Some(workspace) => workspace.files().move_entry(&who()?, &MoveRequest { from, to }).map(drop),
            None => fs::rename(&from, &to).about(&to),
        }
    }

    /// Oldest first. The home has no journal.
    pub(super) fn changes_to(&self, path: &Path) -> Result<Vec<Change>> {
        let Some(workspace) = self.workspace else { return Ok(vec![]) };
        workspace.recorder().catch_up(Extent::Workspace);
        let path = workspace.recorded_path(&path.to_string_lossy())?;
        self.store.read(|db| db.file_history(workspace.id(), &path, ChangeId::MAX))
    }

    fn folder(&self, kind: DefinitionKind) -> PathBuf {
        let base = self
            .workspace
            .map_or(self.store.home().into(), |workspace| Path::new(workspace.root()).join(".sidebench"));
        base.join(format!("{kind}s"))
    }
}

pub(super) fn list(folder: &Path, kind: DefinitionKind) -> Result<Listing> {
    let mut listing = Listing::new();
    for (entry, path) in entries(folder)?.into_iter().filter(|(entry, _)| !entry.starts_with('.')) {
        let found = match kind {
            DefinitionKind::Agent => entry.strip_suffix(".md").zip(Some(path)),
            DefinitionKind::Playbook => {
                entry.strip_suffix(".yaml").or(entry.strip_suffix(".yml")).zip(Some(path))
            }
            DefinitionKind::Skill => {
                let file = entries(&path)?.into_iter().find(|(file, _)| file == "skill.md");
                file.map(|(_, path)| (entry.as_str(), path))
            }
        };
        if let Some((name, path)) = found.filter(|(_, path)| path.is_file()) {
            listing.entry(name.into()).or_default().push(path);
        }
    }
    Ok(listing)
}

/// The file that defines a name, and its text.
pub(super) fn look(
    name: &str,
    listing: &Listing,
    workspace: Option<&Workspace>,
) -> Result<Option<(PathBuf, String)>> {
    let mut named = listing.get(name).into_iter().flatten().cloned();
    let Some(path) = named.next() else { return Ok(None) };
    let shown = path.to_string_lossy();
    let refuse = |why: &str| Error::invalid(format!("{shown} {why}"), "Mend or move the file by hand.");
    if let Some(twin) = named.next() {
        return Err(refuse(&format!("and {} both define {name}", twin.display())));
    }
    if workspace
        .map(|workspace| workspace.target_path(&shown))
        .transpose()?
        .is_some_and(|target| path.is_symlink() && is_secret(&target))
    {
        return Err(refuse("is a link to a secret file"));
    }
    let mut bytes = Vec::new();
    if fs::File::open(&path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .about(&shown)?
        > MAX_BYTES
    {
        return Err(refuse("is over 1 MiB"));
    }
    let content = decode(&bytes).map_err(|why| refuse(&format!("is not text: {why}")))?.0.into_owned();
    Ok(Some((path, content)))
}

/// A folder's entries in order, each with its name in lower case. A folder that does not exist has none.
fn entries(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut all = Vec::new();
    for path in list_if_there(folder)? {
        let name = path.file_name().and_then(|name| name.to_str()).map(str::to_lowercase);
        all.extend(name.zip(Some(path)));
    }
    all.sort();
    Ok(all)
}
