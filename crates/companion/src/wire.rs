//! The two shapes of an observation. Existing clients speak them, so they are kept exactly.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Number, Value};
use sidebench_store::{Source, Subject, Time, fingerprint};

use crate::location::Location;

pub const BROWSER_APP: &str = "companion.browser";
pub(crate) const SAVE: &str = "save";
const PROVIDER: &str = "companion";
const MAX_FREE_CHARACTERS: usize = 128;
const SURFACES: &[&str] = &["editor", "diff", "terminal", "output"];
const EVENTS: &[&str] = &[
    SAVE,
    "verify-build-success",
    "verify-build-failure",
    "verify-test-success",
    "verify-test-failure",
    "verify-other-success",
    "verify-other-failure",
];

pub(crate) struct Observation {
    pub(crate) subject: Subject,
    pub(crate) at: Time,
    pub(crate) session: i64,
    pub(crate) seq: i64,
    pub(crate) incognito: bool,
    /// The file or page, or else the root, by the whole name that was sent.
    pub(crate) place: Location,
    /// An editor's root and file as they were sent, because a `..` after a symlink is not what it seems.
    pub(crate) sent_paths: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct FromEditor {
    #[serde(rename = "source")]
    _source: IgnoredAny,
    app: App,
    workspace_root: String,
    file_path: Option<String>,
    language_id: Option<String>,
    #[serde(rename = "title")]
    _title: Option<String>,
    surface_kind: Option<String>,
    event: Option<String>,
    editor_session: String,
    seq: Number,
    observed_at_ms: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct App {
    bundle_id: String,
    name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct FromBrowser {
    #[serde(rename = "source")]
    _source: IgnoredAny,
    origin: String,
    path: String,
    browser_session: String,
    seq: Number,
    observed_at_ms: f64,
    incognito: bool,
    #[serde(rename = "title")]
    _title: Option<String>,
}

/// The error says what is wrong, and with which field.
pub(crate) fn parse(body: &[u8]) -> Result<Observation, String> {
    let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let value: Value =
        serde_json::from_slice(json).map_err(|error| format!("the body is not JSON: {error}"))?;
    match value["source"].as_str() {
        // serde would take a list for an object.
        Some("editor") if value["app"].is_array() => Err("app must be an object".into()),
        Some("editor") => from_editor(typed(value)?),
        Some("browser") => from_browser(typed(value)?),
        _ => Err(r#"the body must be an object whose source is "editor" or "browser""#.into()),
    }
}

pub(crate) fn is_app_id(id: &str) -> bool {
    (3..=128).contains(&id.len())
        && id.starts_with(|first: char| first.is_ascii_alphanumeric())
        && id.bytes().all(|it| it.is_ascii_alphanumeric() || matches!(it, b'.' | b'-'))
}

/// The kind and result of a `verify-` event.
pub(crate) fn verification(event: &str) -> Option<(&str, &str)> {
    event.strip_prefix("verify-")?.split_once('-')
}

fn from_editor(sent: FromEditor) -> Result<Observation, String> {
    let App { bundle_id, name } = sent.app;
    require(
        is_app_id(&bundle_id),
        "app.bundleId must be 3 to 128 letters, digits, . and -, starting with a letter or digit",
    )?;
    require(!name.trim().is_empty(), "app.name is blank")?;
    require(!sent.editor_session.is_empty(), "editorSession is empty")?;
    let root = Location::of_path(&sent.workspace_root).ok_or("workspaceRoot is not an absolute path")?;
    let relative = |file: &str| {
        let file = Location::of_path(file).ok_or("filePath is not an absolute path")?;
        let path = file.relative_to(&root).ok_or("filePath is not under workspaceRoot")?;
        if path.is_empty() { Err("filePath is workspaceRoot itself; leave it out") } else { Ok(path) }
    };
    let subject = Subject {
        provider: PROVIDER.into(),
        source: Source::Editor,
        app_id: bundle_id,
        app_name: cut(name.trim()),
        root: root.to_string(),
        path: sent.file_path.as_deref().map(relative).transpose()?,
        language: sent.language_id.as_deref().map(cut),
        surface: one_of("surfaceKind", sent.surface_kind, SURFACES)?,
        event: one_of("event", sent.event, EVENTS)?,
    };
    let sent_paths = [sent.workspace_root].into_iter().chain(sent.file_path).collect();
    Ok(Observation {
        sent_paths,
        ..observation(subject, &sent.editor_session, sent.seq, sent.observed_at_ms)?
    })
}

fn from_browser(sent: FromBrowser) -> Result<Observation, String> {
    require(
        Location::of_origin(&sent.origin).is_some(),
        "origin must be a canonical http or https origin, such as https://example.org",
    )?;
    require(
        sent.path.starts_with('/') && !sent.path.contains(['?', '#']),
        "path must start with / and have no query or fragment",
    )?;
    require(!sent.browser_session.is_empty(), "browserSession is empty")?;
    let subject = Subject {
        provider: PROVIDER.into(),
        source: Source::Browser,
        app_id: BROWSER_APP.into(),
        app_name: "Browser".into(),
        root: sent.origin,
        path: Some(sent.path),
        language: None,
        surface: None,
        event: None,
    };
    let mut observation = observation(subject, &sent.browser_session, sent.seq, sent.observed_at_ms)?;
    observation.subject.path = observation.subject.path.as_deref().map(cut);
    Ok(Observation { incognito: sent.incognito, ..observation })
}

fn observation(subject: Subject, session: &str, seq: Number, at: f64) -> Result<Observation, String> {
    // Some languages write every number with a fraction.
    let whole = seq.as_f64().filter(|seq| seq.fract() == 0.0 && *seq < i64::MAX as f64).map(|seq| seq as i64);
    Ok(Observation {
        // Two editors may well both call their first session "1".
        session: fingerprint(&(subject.app_id.to_lowercase(), session)),
        seq: seq.as_i64().or(whole).filter(|seq| *seq >= 1).ok_or("seq must be an integer from 1")?,
        place: Location::of(&subject).ok_or("it names no place")?,
        at: Time(at as i64),
        subject,
        incognito: false,
        sent_paths: vec![],
    })
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}

fn require(holds: bool, or_else: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| or_else.into())
}

fn one_of(field: &str, value: Option<String>, allowed: &[&str]) -> Result<Option<String>, String> {
    if value.as_deref().is_none_or(|value| allowed.contains(&value)) {
        Ok(value)
    } else {
        Err(format!("{field} must be one of {}", allowed.join(", ")))
    }
}

fn cut(text: &str) -> String {
    text.chars().take(MAX_FREE_CHARACTERS).collect()
}
