//! `agent`, `skill` and `playbook`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use sidebench_error::{Code, Error};
use sidebench_runs::LaunchRequest;
use sidebench_runs::definitions::{
    Arguments, DefinitionSaved, DefinitionText, DeleteDefinition, GetDefinition, ListedDefinition,
    NameDefinition, ParameterType, RollBackDefinition, SaveDefinition, VersionWithAuthor,
};
use sidebench_store::{DefinitionKind, DefinitionSource};
use sidebench_text::{Labels, unified_diff};

use super::args::{Definition, Named, Playbook};
use super::naming::Place;
use super::terminal::{
    BAD, BOLD, DIM, Printer, column_width, confirm, local_time, name_of, neutral, neutral_lines, write_patch,
};
use super::{Client, drafts, runs};
use crate::api::operations::definitions::{self as api, ListDefinitions};
use crate::daemon::Home;

/// The definitions of one kind, as they are seen from the current folder.
struct Library<'a> {
    client: Client,
    root: Option<String>,
    kind: DefinitionKind,
    printer: &'a Printer,
}

/// One definition, and where it is written.
struct Subject {
    name: String,
    /// The source that was asked for, if one was.
    asked_source: Option<DefinitionSource>,
    /// The workspace that it is written in. `None` is the home.
    root: Option<String>,
}

pub(super) fn playbook(home: &Home, command: Option<Playbook>, printer: &Printer) -> Result<ExitCode> {
    match command {
        Some(Playbook::Run { name, args, prompt, limits, detach }) => {
            let place = Place::here(home)?;
            let args = Some(playbook_arguments(&place, &name, &args)?);
            let request = LaunchRequest { playbook: Some(name), args, prompt, ..LaunchRequest::default() };
            runs::launch_with(&place, request, &limits, detach, printer)
        }
        Some(Playbook::Definition(command)) => run(home, DefinitionKind::Playbook, Some(command), printer),
        None => run(home, DefinitionKind::Playbook, None, printer),
    }
}

/// Reads `NAME=VALUE` words. A value that does not fit its type is left for the daemon to refuse.
pub(super) fn playbook_arguments(place: &Place, playbook: &str, words: &[String]) -> Result<Arguments> {
    let listed =
        place.call(api::LIST, &ListDefinitions { kind: Some(DefinitionKind::Playbook) })?.definitions;
    // The last is the workspace's own, if it has one.
    let own = listed.iter().rfind(|listed| listed.at.name.eq_ignore_ascii_case(playbook));
    let mut arguments = Arguments::new();
    for word in words {
        let (name, value) = word.split_once('=').with_context(|| format!("{word:?} is not NAME=VALUE"))?;
        let declared = own.and_then(|own| own.args.iter().find(|declared| declared.name == name));
        let is_text =
            declared.is_none_or(|declared| matches!(declared.parameter.kind, ParameterType::String));
        let parsed = serde_json::from_str(&value.to_lowercase()).ok().filter(|_| !is_text);
        arguments.insert(name.into(), parsed.unwrap_or(value.into()));
    }
    Ok(arguments)
}

pub(super) fn run(
    home: &Home,
    kind: DefinitionKind,
    command: Option<Definition>,
    printer: &Printer,
) -> Result<ExitCode> {
    let client = Client::connect(home)?;
    let library = Library { root: client.current_workspace().ok(), client, kind, printer };
    match command.unwrap_or(Definition::List) {
        Definition::List => {
            let listed = library.list()?;
            printer.print(&listed, |out| write_list(out, kind, &listed.definitions))?;
        }
        Definition::Show { named, version } => {
            let subject = library.subject(named)?;
            let request = GetDefinition { kind, name: subject.name, source: subject.asked_source, version };
            let found = library.client.call_in(library.root.as_deref(), api::GET, &request)?;
            printer.print(&found, |out| {
                write!(out, "{}", neutral_lines(&found.content.replace("\r\n", "\n")))
            })?;
        }
        Definition::Edit { named, message } => {
            let subject = library.subject(named)?;
            library.report_saved(&subject, &library.edit(&subject, message)?)?;
        }
        Definition::Save { named, file, message } => {
            let subject = library.subject(named)?;
            library.report_saved(&subject, &library.save(&subject, drafts::read(&file)?, None, message)?)?;
        }
        Definition::Versions(named) => library.show_versions(&library.subject(named)?)?,
        Definition::Rollback { named, version } => {
            let subject = library.subject(named)?;
            let request =
                RollBackDefinition { kind, name: subject.name.clone(), version, expected_version: None };
            let saved = library.client.call_in(subject.root.as_deref(), api::ROLLBACK, &request)?;
            library.report_saved(&subject, &saved)?;
        }
        Definition::Delete(named) => {
            let subject = library.subject(named)?;
            let request = DeleteDefinition { kind, name: subject.name.clone(), expected_version: None };
            let deleted = library.client.call_in(subject.root.as_deref(), api::DELETE, &request)?;
            let rollback = format!("sidebench {kind} rollback --{}", name_of(subject.source()));
            printer.print(&deleted, |out| {
                writeln!(
                    out,
                    "Deleted. To bring it back: {rollback} {} {}",
                    neutral(&subject.name),
                    deleted.version
                )
            })?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Why a listed definition cannot run.
pub(super) fn fault_of(listed: &ListedDefinition) -> Option<&str> {
    listed.error.as_deref().or(listed.warning.as_deref())
}

impl Subject {
    fn source(&self) -> DefinitionSource {
        if self.root.is_some() { DefinitionSource::Workspace } else { DefinitionSource::Home }
    }
}

impl Library<'_> {
    fn list(&self) -> Result<api::Definitions, Error> {
        self.client.call_in(self.root.as_deref(), api::LIST, &ListDefinitions { kind: Some(self.kind) })
    }

    /// Unless a source is asked for, a definition is written where the one in use is, or else in the home.
    fn subject(&self, Named { name, workspace, home }: Named) -> Result<Subject> {
        let asked_source =
            workspace.then_some(DefinitionSource::Workspace).or(home.then_some(DefinitionSource::Home));
        let listed = self.list()?.definitions;
        let in_use = listed.iter().find(|listed| listed.active && listed.at.name.eq_ignore_ascii_case(&name));
        let source = asked_source.or(in_use.map(|listed| listed.at.source));
        let root = (source == Some(DefinitionSource::Workspace))
            .then(|| self.client.current_workspace())
            .transpose()?;
        Ok(Subject { name, asked_source, root })
    }

    /// With no `version`, it gives the definition that is in use, from whichever source.
    fn get(&self, subject: &Subject, version: Option<u32>) -> Result<DefinitionText, Error> {
        let source = version.map(|_| subject.source());
        let request = GetDefinition { kind: self.kind, name: subject.name.clone(), source, version };
        self.client.call_in(subject.root.as_deref(), api::GET, &request)
    }

    fn save(
        &self,
        subject: &Subject,
        content: String,
        expected_version: Option<u32>,
        message: Option<String>,
    ) -> Result<DefinitionSaved, Error> {
        let request = SaveDefinition {
            kind: self.kind,
            name: subject.name.clone(),
            content,
            expected_version,
            message,
        };
        self.client.call_in(subject.root.as_deref(), api::SAVE, &request)
    }

    fn report_saved(&self, subject: &Subject, saved: &DefinitionSaved) -> Result<()> {
        let mut listed = self.list()?.definitions;
        listed.retain(|listed| {
            listed.at.source == subject.source() && listed.at.name.eq_ignore_ascii_case(&subject.name)
        });
        Ok(self.printer.print(saved, |out| {
            let source = name_of(subject.source());
            writeln!(
                out,
                "The {source}'s {} {} is at version {}.",
                self.kind,
                neutral(&subject.name),
                saved.version
            )?;
            match listed.first().and_then(fault_of) {
                Some(why) => writeln!(out, "{BAD}It cannot run yet:{BAD:#} {}.", neutral(why)),
                None => Ok(()),
            }
        })?)
    }

    /// A new definition starts from the one that it overrides, or from an example.
    fn edit(&self, subject: &Subject, message: Option<String>) -> Result<DefinitionSaved> {
        let (original, expected_version) = match self.get(subject, None) {
            Ok(found) if found.at.source == subject.source() => (found.content, found.at.version),
            Ok(overridden) => (overridden.content, Some(0)),
            Err(error) if error.code == Code::NotFound => {
                (drafts::example(self.kind, &subject.name), Some(0))
            }
            Err(error) => return Err(error.into()),
        };
        let suffix = if self.kind == DefinitionKind::Playbook { ".yaml" } else { ".md" };
        let mut draft = tempfile::Builder::new().prefix("sidebench-").suffix(suffix).tempfile()?;
        draft.write_all(original.as_bytes())?;
        loop {
            drafts::open_editor(draft.path())?;
            let content = drafts::read(draft.path())?;
            ensure!(content != original, "nothing was changed");
            let error = match self.save(subject, content, expected_version, message.clone()) {
                Ok(saved) => return Ok(saved),
                Err(error) => error,
            };
            let can_be_mended = error.code == Code::InvalidRequest && io::stdin().is_terminal();
            if !can_be_mended || !confirm(&format!("{}. Edit it again?", error.message))? {
                let hint = format!("{} Your text is in {}.", error.advice(), draft.keep()?.1.display());
                return Err(error.with_hint(hint).into());
            }
        }
    }

    fn show_versions(&self, subject: &Subject) -> Result<()> {
        let request = NameDefinition { kind: self.kind, name: subject.name.clone() };
        let listed = self.client.call_in(subject.root.as_deref(), api::VERSIONS, &request)?;
        let mut contents = Vec::new();
        for VersionWithAuthor { version, .. } in &listed.versions {
            contents.push(self.get(subject, Some(version.version))?.content);
        }
        Ok(self.printer.print(&listed, |out| {
            if listed.versions.is_empty() {
                writeln!(out, "It is built in, and has no versions.")?;
            }
            for (index, VersionWithAuthor { version, author }) in listed.versions.iter().enumerate() {
                let run = author
                    .as_ref()
                    .filter(|author| author.run_id.is_some())
                    .map(|author| author.name.as_str());
                let by = neutral(version.by.as_deref().or(run).unwrap_or("by hand"));
                write!(
                    out,
                    "{BOLD}Version {}{BOLD:#}  {DIM}{}{DIM:#}  {by}",
                    version.version,
                    local_time(version.at)
                )?;
                if let Some(message) = &version.message {
                    write!(out, "  {}", neutral(message))?;
                }
                writeln!(out)?;
                if let Some(earlier) = contents.get(index + 1) {
                    write_patch(out, &unified_diff(earlier, &contents[index], Labels::same(""), 1).text)?;
                }
            }
            Ok(())
        })?)
    }
}

fn write_list(out: &mut dyn Write, kind: DefinitionKind, all: &[ListedDefinition]) -> io::Result<()> {
    if all.is_empty() {
        return writeln!(out, "There are no {kind}s. Write one with `sidebench {kind} edit NAME`.");
    }
    let width = column_width(all.iter().map(|listed| &listed.at.name));
    for listed in all {
        let version = listed.at.version.map(|version| format!(" v{version}")).unwrap_or_default();
        let origin = name_of(listed.at.source).replace("builtin", "built in") + &version;
        write!(out, "{BOLD}{:width$}{BOLD:#}  {DIM}{origin:13}{DIM:#}  ", neutral(&listed.at.name))?;
        write_summary(out, listed)?;
    }
    Ok(())
}

fn write_summary(out: &mut dyn Write, listed: &ListedDefinition) -> io::Result<()> {
    if let Some(error) = fault_of(listed) {
        return writeln!(out, "{BAD}{}{BAD:#}", neutral(error));
    }
    if !listed.active {
        let is_untrusted = listed.at.source == DefinitionSource::Workspace;
        let why = if is_untrusted { "not in use until `sidebench trust`" } else { "overridden" };
        return writeln!(out, "{DIM}{why}{DIM:#}");
    }
    writeln!(out, "{}", neutral(&listed.description))?;
    for arg in &listed.args {
        let parameter = &arg.parameter;
        let value =
            parameter.default.as_ref().map_or(name_of(parameter.kind).to_uppercase(), ToString::to_string);
        let line = format!("{}={value}  {}", arg.name, parameter.help.as_deref().unwrap_or_default());
        writeln!(out, "  {DIM}{}{DIM:#}", neutral(line.trim_end()))?;
    }
    Ok(())
}
