//! Reading, checking, saving, rolling back and deleting one definition. Each looks at the file first.

use std::time::Duration;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Author, DefinitionKind, DefinitionRef, DefinitionSource, DefinitionVersion, Version};
use sidebench_workspace::Writer;

use super::catalog::Found;
use super::folder::{DefinitionFile, MAX_BYTES};
use super::{Catalog, DefinitionFolder, normal_name};

const MAX_NAME_BYTES: usize = 64;
const MAX_MESSAGE_BYTES: usize = 1000;
/// A version may be noticed a moment before its change is recorded.
const RECORDING_LAG: Duration = Duration::from_secs(2);

/// Makes the check of `expected_version` and the write one step.
pub(super) static WRITING: Mutex<()> = Mutex::new(());

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetDefinition {
    pub kind: DefinitionKind,
    pub name: String,
    /// The default is the one that wins.
    pub source: Option<DefinitionSource>,
    /// The default is the file as it is now.
    pub version: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NameDefinition {
    pub kind: DefinitionKind,
    pub name: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckDefinition {
    pub kind: DefinitionKind,
    pub name: String,
    /// The whole file.
    pub content: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveDefinition {
    pub kind: DefinitionKind,
    pub name: String,
    /// The whole file.
    pub content: String,
    /// Refuses the save if the file has another version by now. 0 means that there must be no file.
    pub expected_version: Option<u32>,
    pub message: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RollBackDefinition {
    pub kind: DefinitionKind,
    pub name: String,
    /// The version whose content is saved again.
    pub version: u32,
    pub expected_version: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteDefinition {
    pub kind: DefinitionKind,
    pub name: String,
    pub expected_version: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DefinitionText {
    #[serde(flatten)]
    pub at: DefinitionRef,
    /// Null if it is built in, or has been deleted.
    pub path: Option<String>,
    pub content: String,
    /// What is wrong with this content.
    pub error: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DefinitionVersions {
    /// Newest first.
    pub versions: Vec<VersionWithAuthor>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct VersionWithAuthor {
    #[serde(flatten)]
    pub version: DefinitionVersion,
    /// Who wrote this text to a workspace's file, if the journal knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<Author>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DefinitionChecked {
    /// Why a save would refuse it, with the line. Null if it is valid.
    pub error: Option<String>,
    /// Why a new definition cannot have this name. Null if it can.
    pub name_error: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DefinitionSaved {
    /// After a delete, the version that a rollback can bring back.
    pub version: u32,
}

/// `prefers_home` is for a caller that named no workspace, and so would save to the home.
pub fn get(catalog: &Catalog, request: &GetDefinition, prefers_home: bool) -> Result<DefinitionText> {
    let kind = request.kind;
    let name = normal_name(&request.name);
    // A workspace's file can be read before it is trusted, which is how one decides to trust it.
    let winning_first =
        catalog.sources().filter(|source| !prefers_home || *source != DefinitionSource::Workspace);
    let sources = winning_first
        .chain([DefinitionSource::Workspace])
        .filter(|source| request.source.is_none_or(|only| only == *source));
    for source in sources {
        let mut found = catalog.read(kind, &name, source)?;
        if let Some(version) = request.version {
            let Some(folder) = catalog.folder(source) else { continue };
            let stored = catalog.store.read(|db| db.definition(folder.key(kind, &name), Some(version)))?;
            if stored.is_none() && found.is_some() {
                return Err(no_version(&name, version));
            }
            let at = DefinitionRef { kind, name: name.clone(), source, version: Some(version) };
            found =
                stored.map(|(_, content)| Found { at, path: found.and_then(|found| found.path), content });
        }
        if let Some(found) = found {
            let error = found.validate().err();
            let path = found.path.map(|path| path.to_string_lossy().into_owned());
            return Ok(DefinitionText {
                at: found.at,
                path,
                content: found.content,
                error: error.map(|error| error.message),
            });
        }
    }
    Err(request.version.map_or_else(|| catalog.unknown(kind, &name), |version| no_version(&name, version)))
}

pub fn versions(
    folder: DefinitionFolder,
    NameDefinition { kind, name }: &NameDefinition,
) -> Result<DefinitionVersions> {
    let name = normal_name(name);
    let file = folder.read(*kind, &name)?;
    let versions = folder.store.read(|db| db.definition_versions(folder.key(*kind, &name)))?;
    if versions.is_empty()
        && Catalog::new(folder.store, None).read(*kind, &name, DefinitionSource::Builtin)?.is_none()
    {
        return Err(not_on(folder, *kind, &name));
    }
    let changes =
        folder.changes_to(&file.map_or_else(|| folder.place_for(*kind, &name), |file| file.path))?;
    let mut listed = Vec::new();
    for version in versions {
        let stored =
            folder.store.read(|db| db.definition(folder.key(*kind, &name), Some(version.version)))?;
        let text = stored.map(|(_, content)| Version::of(content.as_bytes()));
        let change = changes
            .iter()
            .rfind(|change| change.at <= version.at.plus(RECORDING_LAG) && change.version == text);
        listed.push(VersionWithAuthor { author: change.map(|change| change.credit.author.clone()), version });
    }
    Ok(DefinitionVersions { versions: listed })
}

pub fn check(CheckDefinition { kind, name, content }: &CheckDefinition) -> Result<DefinitionChecked> {
    let at =
        DefinitionRef { kind: *kind, name: normal_name(name), source: DefinitionSource::Home, version: None };
    let name_error = check_name(&at.name).err().map(|error| format!("{error}. {}", error.advice()));
    let found = Found { at, path: None, content: within_limits(content, None)?.into() };
    Ok(DefinitionChecked { error: found.validate().err().map(|error| error.message), name_error })
}

/// Saving what the file holds already makes no new version. `by` is a token's name.
pub fn save(
    folder: DefinitionFolder,
    request: &SaveDefinition,
    by: &str,
    who: impl FnOnce() -> Result<Writer>,
) -> Result<DefinitionSaved> {
    put(folder, request, false, by, who)
}

pub fn roll_back(
    folder: DefinitionFolder,
    request: &RollBackDefinition,
    by: &str,
    who: impl FnOnce() -> Result<Writer>,
) -> Result<DefinitionSaved> {
    let RollBackDefinition { kind, version, expected_version, .. } = *request;
    let name = normal_name(&request.name);
    folder.read(kind, &name)?;
    let stored = folder.store.read(|db| db.definition(folder.key(kind, &name), Some(version)))?;
    let (_, content) = stored.ok_or_else(|| no_version(&name, version))?;
    let message = Some(format!("Rolled back to version {version}"));
    put(folder, &SaveDefinition { kind, name, content, expected_version, message }, true, by, who)
}

pub fn delete(
    folder: DefinitionFolder,
    request: &DeleteDefinition,
    who: impl FnOnce() -> Result<Writer>,
) -> Result<DefinitionSaved> {
    let kind = request.kind;
    let name = normal_name(&request.name);
    let _alone = WRITING.lock();
    let filed =
        guarded(folder, kind, &name, request.expected_version)?.ok_or_else(|| not_on(folder, kind, &name))?;
    folder.write(&filed.path, None, who)?;
    folder.store.write(|db| db.announce_definition(folder.key(kind, &name)))?;
    Ok(DefinitionSaved { version: filed.version })
}

fn put(
    folder: DefinitionFolder,
    request: &SaveDefinition,
    is_rollback: bool,
    by: &str,
    who: impl FnOnce() -> Result<Writer>,
) -> Result<DefinitionSaved> {
    let kind = request.kind;
    let name = normal_name(&request.name);
    let content = within_limits(&request.content, request.message.as_deref())?;
    let _alone = WRITING.lock();
    let earlier = guarded(folder, kind, &name, request.expected_version)?;
    let path = earlier.as_ref().map_or_else(
        || check_name(&name).map(|()| folder.place_for(kind, &name)),
        |filed| Ok(filed.path.clone()),
    )?;
    let at = DefinitionRef { kind, name: name.clone(), source: folder.source(), version: None };
    // A version that was broken when it was deleted has to be able to come back.
    if !is_rollback || earlier.is_some() {
        Found { at, path: Some(path.clone()), content: content.into() }.validate()?;
    }
    if let Some(same) = earlier.filter(|filed| filed.content == content && !is_rollback) {
        return Ok(DefinitionSaved { version: same.version });
    }
    let key = folder.key(kind, &name);
    let next = folder.store.read(|db| db.definition(key, None))?.map_or(1, |(newest, _)| newest + 1);
    folder.write(&path, Some(content), who)?;
    // The file may have kept its own line ends, and reading it has noted the version without its author.
    let written = folder.read(kind, &name)?.ok_or_else(|| not_on(folder, kind, &name))?;
    let version = written.version.max(next);
    folder.store.write(|db| {
        db.put_definition(key, version, &written.content, Some(by), request.message.as_deref())
    })?;
    Ok(DefinitionSaved { version })
}

/// The content without its byte order mark.
fn within_limits<'a>(content: &'a str, message: Option<&str>) -> Result<&'a str> {
    let content = content.trim_start_matches('\u{feff}');
    if content.len() > MAX_BYTES || message.is_some_and(|message| message.len() > MAX_MESSAGE_BYTES) {
        return Err(Error::new(
            Code::TooLarge,
            "a definition can have 1 MiB, and its message 1,000 bytes",
            "Shorten it.",
        ));
    }
    Ok(content)
}

pub(super) fn guarded(
    folder: DefinitionFolder,
    kind: DefinitionKind,
    name: &str,
    expected: Option<u32>,
) -> Result<Option<DefinitionFile>> {
    let filed = folder.read(kind, name)?;
    let message = match (filed.as_ref().map(|filed| filed.version), expected) {
        (Some(version), Some(0)) => format!("the {kind} {name} exists, at version {version}"),
        (Some(version), Some(expected)) if version != expected => {
            format!("the {kind} {name} is at version {version}, not {expected}")
        }
        (None, Some(1..)) => format!("the {kind} {name} has been deleted"),
        _ => return Ok(filed),
    };
    Err(Error::new(Code::Stale, message, "Nothing was written. Get it again, and make your change to that."))
}

pub(super) fn check_name(name: &str) -> Result<()> {
    let is_plain = name.starts_with(|it: char| it.is_ascii_alphanumeric())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
        && ![".md", ".yaml", ".yml"].iter().any(|ending| name.ends_with(ending));
    if is_plain && name.len() <= MAX_NAME_BYTES {
        Ok(())
    } else {
        Err(Error::invalid(
            format!("{name:?} cannot be a name"),
            "Use up to 64 letters, digits, - _ and ., starting with a letter or digit. Leave out the file's ending.",
        ))
    }
}

fn no_version(name: &str, version: u32) -> Error {
    Error::new(
        Code::NotFound,
        format!("{name} has no version {version}"),
        "List its versions. The home and each workspace have their own.",
    )
}

pub(super) fn not_on(folder: DefinitionFolder, kind: DefinitionKind, name: &str) -> Error {
    let (place, hint) = match folder.workspace {
        Some(_) => ("this workspace", "For one in the home, use --home, or leave root out."),
        None => {
            ("the home", "For one in a workspace, use --workspace, or give root. A built-in one has no file.")
        }
    };
    Error::new(Code::NotFound, format!("{place} has no {kind} {name:?}"), hint)
        .for_people("The home and each workspace have their own, and a built-in one has no file.")
}
