//! `agent`, `skill` and `playbook`.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value, json};
use sidebench_error::{Code, Error};
use sidebench_store::DefinitionKind;
use sidebench_text::{Labels, decode, unified_diff};

use super::args::{Definition, Named, Playbook};
use super::client::items;
use super::naming::Place;
use super::terminal::{BAD, BOLD, DIM, Printer, confirm, local_time, neutral, neutral_lines, write_patch};
use super::{Client, runs, text};
use crate::daemon::Home;

/// One definition, and the request fields that say where it is written.
struct Subject<'a> {
    client: &'a Client,
    place: Value,
    /// The source that was asked for, if one was.
    source: Option<&'static str>,
}

pub(super) fn playbook(home: &Home, command: Option<Playbook>, printer: &Printer) -> Result<ExitCode> {
    match command {
        Some(Playbook::Run { name, args, prompt, limits, detach }) => {
            let place = Place::here(home)?;
            let request = json!({ "playbook": name, "args": typed(&place, &name, &args)?, "prompt": prompt });
            runs::launch_with(&place, request, &limits, detach, printer)
        }
        Some(Playbook::Definition(command)) => run(home, DefinitionKind::Playbook, Some(command), printer),
        None => run(home, DefinitionKind::Playbook, None, printer),
    }
}

/// `NAME=VALUE` words as a playbook's arguments. What does not fit its type is left for the daemon to refuse.
pub(super) fn typed(place: &Place, playbook: &str, words: &[String]) -> Result<Map<String, Value>> {
    let listed = place.call("definitions::list", json!({ "kind": "playbook" }))?;
    // The last is the workspace's own, if it has one.
    let own =
        items(&listed["definitions"]).iter().rfind(|each| text(&each["name"]).eq_ignore_ascii_case(playbook));
    let declared = own.map_or(&[][..], |own| items(&own["args"]));
    let argument = |word: &String| {
        let (name, value) = word.split_once('=').ok_or_else(|| anyhow!("{word:?} is not NAME=VALUE"))?;
        let is_text = declared.iter().all(|each| each["name"] != name || each["type"] == "string");
        let parsed = serde_json::from_str(&value.to_lowercase()).ok().filter(|_| !is_text);
        Ok((name.into(), parsed.unwrap_or(value.into())))
    };
    words.iter().map(argument).collect()
}

pub(super) fn run(
    home: &Home,
    kind: DefinitionKind,
    command: Option<Definition>,
    printer: &Printer,
) -> Result<ExitCode> {
    let client = Client::connect(home)?;
    let root = client.current_workspace().ok();
    let listed = client.call("definitions::list", &json!({ "root": root, "kind": kind }))?;
    let all = items(&listed["definitions"]);
    let subject = |Named { name, workspace, home }: &Named| {
        let in_use =
            all.iter().find(|each| text(&each["name"]).eq_ignore_ascii_case(name) && each["active"] == true);
        let source = workspace.then_some("workspace").or(home.then_some("home"));
        let is_own = source.or(in_use.and_then(|each| each["source"].as_str())) == Some("workspace");
        let root = is_own.then(|| client.current_workspace()).transpose()?;
        Ok::<_, Error>(Subject {
            client: &client,
            place: json!({ "root": root, "kind": kind, "name": name }),
            source,
        })
    };
    let saved = |subject: &Subject, answer: Value| {
        let (name, source) = (text(&subject.place["name"]), subject.own_source());
        let now = client.call("definitions::list", &json!({ "root": root, "kind": kind }))?;
        let own = items(&now["definitions"])
            .iter()
            .find(|each| text(&each["name"]).eq_ignore_ascii_case(name) && each["source"] == source);
        Ok::<_, anyhow::Error>(printer.print(&answer, |out| {
            writeln!(out, "The {source}'s {kind} {} is at version {}.", neutral(name), answer["version"])?;
            own.and_then(fault_of)
                .map_or(Ok(()), |why| writeln!(out, "{BAD}It cannot run yet:{BAD:#} {}.", neutral(why)))
        })?)
    };
    match command.unwrap_or(Definition::List) {
        Definition::List => printer.print(&listed, |out| write_list(out, kind, all))?,
        Definition::Show { named, version } => {
            let subject = subject(&named)?;
            let found =
                subject.call("get", json!({ "version": version, "source": subject.source, "root": root }))?;
            printer.print(&found, |out| {
                write!(out, "{}", neutral_lines(&text(&found["content"]).replace("\r\n", "\n")))
            })?;
        }
        Definition::Edit { named, message } => {
            let subject = subject(&named)?;
            saved(&subject, edit(&subject, kind, message)?)?;
        }
        Definition::Save { named, file, message } => {
            let subject = subject(&named)?;
            saved(&subject, subject.call("save", json!({ "content": read(&file)?, "message": message }))?)?;
        }
        Definition::Versions(named) => versions(&subject(&named)?, printer)?,
        Definition::Rollback { named, version } => {
            let subject = subject(&named)?;
            saved(&subject, subject.call("rollback", json!({ "version": version }))?)?;
        }
        Definition::Delete(named) => {
            let subject = subject(&named)?;
            let (deleted, name, source) =
                (subject.call("delete", json!({}))?, neutral(&named.name), subject.own_source());
            printer.print(&deleted, |out| {
                writeln!(
                    out,
                    "Deleted. To bring it back: sidebench {kind} rollback --{source} {name} {}",
                    deleted["version"]
                )
            })?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Why a listed definition cannot run.
pub(super) fn fault_of(listed: &Value) -> Option<&str> {
    listed["error"].as_str().or(listed["warning"].as_str())
}

impl Subject<'_> {
    fn call(&self, verb: &str, more: Value) -> Result<Value, Error> {
        let mut request = self.place.clone();
        more.as_object().into_iter().flatten().for_each(|(name, value)| request[name] = value.clone());
        self.client.call(&format!("definitions::{verb}"), &request)
    }

    fn own_source(&self) -> &str {
        if self.place["root"].is_null() { "home" } else { "workspace" }
    }
}

fn read(file: &Path) -> Result<String> {
    let bytes =
        if file == "-" { io::read_to_string(io::stdin()).map(String::into_bytes) } else { fs::read(file) };
    let bytes = bytes.with_context(|| format!("cannot read {}", file.display()))?;
    Ok(decode(&bytes).map_err(|why| anyhow!("{} is not text: {why}", file.display()))?.0.into_owned())
}

/// A new one starts from the definition that it overrides, or from an example.
fn edit(subject: &Subject, kind: DefinitionKind, message: Option<String>) -> Result<Value> {
    let found = match subject.call("get", json!({})) {
        Err(error) if error.code == Code::NotFound => {
            json!({ "content": example(kind, text(&subject.place["name"])) })
        }
        found => found?,
    };
    let expected_version =
        if found["source"] == subject.own_source() { found["version"].clone() } else { json!(0) };
    let suffix = if kind == DefinitionKind::Playbook { ".yaml" } else { ".md" };
    let mut draft = tempfile::Builder::new().prefix("sidebench-").suffix(suffix).tempfile()?;
    draft.write_all(text(&found["content"]).as_bytes())?;
    loop {
        open_editor(draft.path())?;
        let content = read(draft.path())?;
        ensure!(found["content"] != content, "nothing was changed");
        let error = match subject.call(
            "save",
            json!({ "content": content, "expected_version": expected_version, "message": message }),
        ) {
            Ok(saved) => return Ok(saved),
            Err(error) => error,
        };
        let can_be_mended = error.code == Code::InvalidRequest && io::stdin().is_terminal();
        if !can_be_mended || !confirm(&format!("{}. Edit it again?", error.message))? {
            return Err(Error {
                hint: format!("{} Your text is in {}.", error.hint, draft.keep()?.1.display()),
                ..error
            }
            .into());
        }
    }
}

fn open_editor(file: &Path) -> Result<()> {
    let chosen =
        ["VISUAL", "EDITOR"].iter().find_map(|name| env::var(name).ok().filter(|it| !it.trim().is_empty()));
    let words = shlex::split(chosen.as_deref().unwrap_or("vi")).unwrap_or_default();
    let [program, flags @ ..] = words.as_slice() else { bail!("$VISUAL or $EDITOR is not a command") };
    let mut editor = Command::new(program);
    editor.args(flags).arg(file);
    let status = sidebench_process::start_in_foreground(editor).and_then(|mut editor| editor.wait());
    ensure!(
        status.with_context(|| format!("cannot run the editor {program}"))?.success(),
        "the editor failed, so nothing was saved"
    );
    Ok(())
}

fn example(kind: DefinitionKind, name: &str) -> String {
    match kind {
        DefinitionKind::Agent => {
            "---\ndescription: What it is for\nextends: claude\n---\nIts standing instructions.\n".into()
        }
        DefinitionKind::Skill => format!(
            "---\nname: {name}\ndescription: What it is for, and when to use it\n---\nHow to do it.\n"
        ),
        DefinitionKind::Playbook => include_str!("example-playbook.yaml").into(),
    }
}

fn versions(subject: &Subject, printer: &Printer) -> Result<()> {
    let listed = subject.call("versions", json!({}))?;
    let all = items(&listed["versions"]);
    let content = |each: &Value| {
        subject.call("get", json!({ "version": each["version"], "source": subject.own_source() }))
    };
    let contents = all.iter().map(content).collect::<Result<Vec<_>, _>>()?;
    Ok(printer.print(&listed, |out| {
        if all.is_empty() {
            writeln!(out, "It is built in, and has no versions.")?;
        }
        all.iter().enumerate().try_for_each(|(index, each)| {
            let by = neutral(each["by"].as_str().unwrap_or("by hand"));
            let message =
                each["message"].as_str().map(|message| format!("  {}", neutral(message))).unwrap_or_default();
            writeln!(
                out,
                "{BOLD}Version {}{BOLD:#}  {DIM}{}{DIM:#}  {by}{message}",
                each["version"],
                local_time(&each["at"])
            )?;
            let Some(earlier) = contents.get(index + 1) else { return Ok(()) };
            write_patch(
                out,
                &unified_diff(
                    text(&earlier["content"]),
                    text(&contents[index]["content"]),
                    Labels::same(""),
                    1,
                )
                .text,
            )
        })
    })?)
}

fn write_list(out: &mut dyn Write, kind: DefinitionKind, all: &[Value]) -> io::Result<()> {
    if all.is_empty() {
        return writeln!(out, "There are no {kind}s. Write one with `sidebench {kind} edit NAME`.");
    }
    let width = all.iter().map(|each| text(&each["name"]).chars().count()).max().unwrap_or(0);
    all.iter().try_for_each(|each| {
        let version = each["version"].as_u64().map(|version| format!(" v{version}")).unwrap_or_default();
        let origin = text(&each["source"]).replace("builtin", "built in") + &version;
        write!(out, "{BOLD}{:width$}{BOLD:#}  {DIM}{origin:13}{DIM:#}  ", neutral(text(&each["name"])))?;
        match (fault_of(each), each["source"] == "workspace") {
            (Some(error), _) => return writeln!(out, "{BAD}{}{BAD:#}", neutral(error)),
            (None, true) if each["active"] == false => {
                return writeln!(out, "{DIM}not in use until `sidebench trust`{DIM:#}");
            }
            (None, false) if each["active"] == false => return writeln!(out, "{DIM}overridden{DIM:#}"),
            _ => writeln!(out, "{}", neutral(text(&each["description"])))?,
        }
        items(&each["args"]).iter().try_for_each(|arg| {
            let value = if arg["default"].is_null() {
                text(&arg["type"]).to_uppercase()
            } else {
                arg["default"].to_string()
            };
            writeln!(
                out,
                "  {DIM}{}{DIM:#}",
                neutral(format!("{}={value}  {}", text(&arg["name"]), text(&arg["help"])).trim_end())
            )
        })
    })
}
