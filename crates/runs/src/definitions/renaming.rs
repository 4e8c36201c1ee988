//! Gives a definition another name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::DefinitionKind;
use sidebench_workspace::Writer;

use super::editing::{DefinitionSaved, WRITING, check_name, guarded, not_on};
use super::{DefinitionFolder, normal_name};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RenameDefinition {
    pub kind: DefinitionKind,
    pub name: String,
    pub to: String,
    pub expected_version: Option<u32>,
}

/// The versions so far stay under the old name. `by` is a token's name.
pub fn rename(
    folder: DefinitionFolder,
    request: &RenameDefinition,
    by: &str,
    who: impl Fn() -> Result<Writer>,
) -> Result<DefinitionSaved> {
    let kind = request.kind;
    let name = normal_name(&request.name);
    let to = normal_name(&request.to);
    check_name(&to)?;
    let _alone = WRITING.lock();
    let file =
        guarded(folder, kind, &name, request.expected_version)?.ok_or_else(|| not_on(folder, kind, &name))?;
    if folder.read(kind, &to)?.is_some() {
        return Err(Error::new(
            Code::AlreadyExists,
            format!("there is a {kind} {to} already"),
            "Choose another name.",
        ));
    }
    let new_path = folder.place_for(kind, &to);
    match (kind, file.path.parent().zip(new_path.parent())) {
        // A skill is a folder, which may hold other files.
        (DefinitionKind::Skill, Some((old, new))) => folder.move_entry(old, new, &who)?,
        _ => folder.move_entry(&file.path, &new_path, &who)?,
    }
    let moved = || folder.read(kind, &to)?.ok_or_else(|| not_on(folder, kind, &to));
    if let Some(content) = with_declared_name(&file.content, &to).filter(|_| kind == DefinitionKind::Skill) {
        folder.write(&moved()?.path, Some(&content), &who)?;
    }
    let renamed = moved()?;
    folder.store.write(|db| {
        let message = format!("Renamed from {name}");
        db.put_definition(
            folder.key(kind, &to),
            renamed.version,
            &renamed.content,
            Some(by),
            Some(&message),
        )?;
        db.announce_definition(folder.key(kind, &name))
    })?;
    Ok(DefinitionSaved { version: renamed.version })
}

/// `None` if the front matter declares no name.
fn with_declared_name(content: &str, name: &str) -> Option<String> {
    let mut front_matter = content
        .lines()
        .skip_while(|line| line.trim().is_empty())
        .skip(1)
        .take_while(|line| line.trim_end() != "---");
    let declaration = front_matter.find(|line| line.starts_with("name:"))?;
    Some(content.replacen(&format!("\n{declaration}"), &format!("\nname: {name}"), 1))
}
