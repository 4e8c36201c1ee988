//! Saving a whole file: the guard, and the merge when the guard is stale.

use std::borrow::Cow;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Cause, ChangeId, StoredView, Version};
use sidebench_text::{
    Encoding, LineEnding, LineEndings, edits, escaped_length, in_style_of, merge, with_line_ends_of,
};

use super::compare::bounded_patch;
use super::rewrite::{Current, Plan, Rewritten};
use super::{Files, not_found, too_large};
use crate::jail::{Follow, Resolved};
use crate::views::{Agent, ViewUpdate, unread_and_touched};
use crate::{Viewer, Writer};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveRequest {
    /// Relative to the workspace's root, or absolute inside it.
    pub path: String,
    /// The whole new text of the file.
    pub content: String,
    /// The version that `content` started from. An agent can leave it out: what it last read is used.
    pub expected_version: Option<String>,
    /// A weaker guard, in Unix seconds. `expected_version` decides when both are sent.
    pub expected_mtime: Option<i64>,
    /// If the file has changed since `expected_version`, merge instead of reporting a conflict.
    #[serde(default)]
    pub merge: bool,
    /// Merge, and keep both of two changes that touch. It accepts the `joined` of a conflict.
    #[serde(default)]
    pub join: bool,
    /// For an agent that sends no guard: write whatever the file now holds, discarding others' changes.
    #[serde(default)]
    pub overwrite: bool,
    /// Refuse if there is a file. Unlike `editor::create`, this gives one that was deleted its old mode.
    #[serde(default)]
    pub only_if_missing: bool,
    /// Give every line this end. By default, text with only LF gets the file's own line ends.
    pub line_ending: Option<LineEnding>,
    /// Convert the file. By default it keeps its encoding, and a new file is UTF-8.
    pub encoding: Option<Encoding>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Saved {
    pub path: String,
    pub saved: bool,
    /// The file has changed in a way that was not merged, and nothing was written.
    pub conflict: bool,
    /// Others' changes were merged in, and `content` holds the result.
    pub merged: bool,
    pub created: bool,
    /// Of the file as it is now, in Unix seconds.
    pub mtime: i64,
    /// Of the file as it is now.
    pub version: Version,
    pub added: u32,
    pub removed: u32,
    /// Set on a conflict.
    pub disk_mtime: Option<i64>,
    /// Set on a conflict.
    pub disk_version: Option<Version>,
    /// On a conflict, the diff from the disk to the text that was sent. Empty past `max_diff_bytes`.
    pub conflict_patch: Option<String>,
    /// On a conflict between changes that only touch, the text with both, unless it is too long for one MCP result.
    pub joined: Option<String>,
    /// On a conflict, what to do next.
    pub hint: Option<String>,
    /// The file's text after a merge, unless it is too long for one MCP result.
    pub content: Option<String>,
    /// For an agent: who else is at work in this file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

pub(super) enum Outcome {
    Written,
    Merged(Option<String>),
    Conflict { patch: String, hint: &'static str, joined: Option<String> },
}

/// What the caller's text started from, as far as that can be told.
enum Base {
    Current,
    /// An earlier text, from which the caller's changes are to be merged.
    Earlier(String),
    /// The file has changed and no merge is possible, with the hint that says why.
    Refused(&'static str),
}

/// The base, and the lines of it that the caller has not read and so may not change.
struct Guard {
    base: Base,
    unread: Vec<Range<usize>>,
}

const CHANGED: &str = "The file has changed. Save with expected_version and merge: true, or read it again and redo your change.";
const BASE_NOT_KEPT: &str =
    "The file has changed, and the version you started from is not kept. Read it again and redo your change.";
const SAME_LINES: &str =
    "Someone else changed the same lines. Read the file again and redo your change on their text.";

const TOUCHING: &str = "Someone else changed lines right beside yours, so the two changes may not fit together. \
    Check the joined text. If it is right, save again with join: true. Otherwise redo your change on their text.";

struct Save<'a> {
    files: &'a Files,
    viewer: &'a Viewer,
    path: &'a Resolved,
    request: &'a SaveRequest,
}

impl Files {
    pub fn save(&self, writer: &Writer, request: &SaveRequest) -> Result<Saved> {
        let path = self.jail.resolve_for_writing(&request.path, Follow::Links)?;
        let limit = self.store.settings().max_file_bytes;
        // No encoding needs less than a third of the bytes of UTF-8. The exact check follows the diffing.
        if request.content.len() / 3 > limit {
            return Err(too_large(&format!("the new text of {}", path.shown), limit));
        }
        let save = Save { files: self, viewer: &writer.viewer, path: &path, request };
        let done = self.rewrite(writer, &path, Cause::Save, |current| match current {
            Some(_) if request.only_if_missing => {
                Err(Error::io(&path.shown, &std::io::ErrorKind::AlreadyExists.into())
                    .with_hint("Look at that file first."))
            }
            Some(current) => save.plan(current),
            None => save.plan_new_file(),
        })?;
        Saved::new(path, done)
    }
}

impl Save<'_> {
    fn plan(&self, current: &Current) -> Result<Plan<Outcome>> {
        let Guard { base, unread } = self.guard(current)?;
        let stored = match &base {
            Base::Current => &*current.text,
            Base::Earlier(text) => text,
            Base::Refused(hint) => return Ok(self.conflict(current, hint, None)),
        };
        let base_text = in_style_of(stored, &current.text);
        let sent = self.sent(current, &base_text);
        if let Some(lines) = unread_and_touched(&base_text, &sent, &unread) {
            return Err(read_first(&self.path.shown, Some(lines)));
        }

        let mut text = self.convert(&sent);
        let mut note = Outcome::Written;
        if matches!(base, Base::Earlier(_)) {
            let merge = merge(&base_text, &in_style_of(&sent, &current.text), &current.text);
            let merged = match merge.joined_text() {
                Some(text) if merge.is_clean() || self.request.join => text,
                Some(joined) => return Ok(self.conflict(current, TOUCHING, self.if_it_fits(&joined))),
                None => return Ok(self.conflict(current, SAME_LINES, None)),
            };
            // Converting the line ends is the caller's change too.
            let was_lf = stored.contains('\n') && LineEndings::of(stored) == LineEndings::Lf;
            let to_crlf = was_lf && LineEndings::of(&self.request.content) == LineEndings::Crlf;
            text =
                self.convert(&if to_crlf { LineEnding::Crlf.apply(&merged) } else { merged.as_str().into() });
            note = Outcome::Merged(self.if_it_fits(&text));
        }
        if self.request.encoding.is_none() {
            current.require_known_encoding(&text, self.path)?;
        }
        let encoding = self.request.encoding.unwrap_or(current.encoding);
        let view = self.view_of(&self.convert(&sent), encoding)?.map(|view| {
            // Text that cannot be encoded is refused before any view of it is stored.
            let result = Version::of(&encoding.encode(&text).unwrap_or_default());
            view.with_result(result, matches!(note, Outcome::Merged(Some(_))))
        });
        Ok(Plan::Write { text, encoding, view, note })
    }

    /// An answer has all of a text or none, since a part would be taken for the whole.
    fn if_it_fits(&self, text: &str) -> Option<String> {
        self.viewer.max_bytes.is_none_or(|most| escaped_length(text) <= most).then(|| text.into())
    }

    fn plan_new_file(&self) -> Result<Plan<Outcome>> {
        let SaveRequest { expected_version, expected_mtime, content, encoding, .. } = self.request;
        if expected_version.is_some() || expected_mtime.is_some() || self.guarding_view()?.is_some() {
            return Err(Error::new(
                Code::Deleted,
                format!("{} was deleted or moved after it was read", self.path.shown),
                "See editor::changes for what happened to it. To make it again, save with overwrite.",
            )
            .for_people("Its history shows what happened to it."));
        }
        let text = self.convert(content);
        let encoding = encoding.unwrap_or_default();
        Ok(Plan::Write { view: self.view_of(&text, encoding)?, text, encoding, note: Outcome::Written })
    }

    fn guard(&self, current: &Current) -> Result<Guard> {
        let SaveRequest { expected_version, expected_mtime, merge, join, .. } = self.request;
        let view = self.guarding_view()?;
        if let Some(version) = expected_version {
            let version: Option<Version> = version.parse().ok();
            // Having a version does not prove that the caller read it all, since a cut read and an edit give one too.
            let unread = match view {
                Some((agent, view)) if version.is_some() && view.result == version && !view.result_shown => {
                    return self.guard_by_view(current, agent, view);
                }
                Some((_, view)) if Some(view.version) == version => view.unread,
                _ => vec![],
            };
            return Ok(Guard { base: self.base_at(current, version, *merge || *join)?, unread });
        }
        if let Some(mtime) = expected_mtime {
            let has_changed = *mtime != current.file.mtime()
                || self.files.reported_times.changed_unseen(self.viewer, &self.path.target, current.file);
            return Ok(Guard {
                base: if has_changed { Base::Refused(CHANGED) } else { Base::Current },
                unread: vec![],
            });
        }
        match view {
            Some((agent, view)) => self.guard_by_view(current, agent, view),
            None if self.guarded_agent().is_some() => Err(read_first(&self.path.shown, None)),
            None => Ok(Guard { base: Base::Current, unread: vec![] }),
        }
    }

    /// The agent's text started from its view, or from what its last write left on disk, whichever is closer.
    fn guard_by_view(&self, current: &Current, agent: Agent, stored: StoredView) -> Result<Guard> {
        let mut base = self.base_at(current, Some(stored.version), true)?;
        // The numbers of unread lines hold only for the stored text.
        if matches!(base, Base::Earlier(_))
            && stored.unread.is_empty()
            && let Some(view) =
                self.files.store.read(|db| agent.view(db, &self.path.target, ChangeId::MAX, &current.text))?
        {
            base = if view.sure_text() == current.text {
                Base::Current
            } else {
                Base::Earlier(view.sure_text().into())
            };
        }
        if stored.result.is_some() {
            let result = self.base_at(current, stored.result, true)?;
            if self.distance_from(current, &result) < self.distance_from(current, &base) {
                return Ok(Guard { base: result, unread: vec![] });
            }
        }
        Ok(Guard { base, unread: stored.unread })
    }

    fn base_at(&self, current: &Current, version: Option<Version>, may_merge: bool) -> Result<Base> {
        let text = match version {
            _ if version == Some(current.file.state.version) => return Ok(Base::Current),
            _ if !may_merge => return Ok(Base::Refused(CHANGED)),
            Some(version) => self.files.store.read(|db| db.text(version))?,
            None => None,
        };
        Ok(text.map_or(Base::Refused(BASE_NOT_KEPT), Base::Earlier))
    }

    /// The lines added plus removed on the way from a base to the caller's text.
    fn distance_from(&self, current: &Current, base: &Base) -> usize {
        let base = match base {
            Base::Current => &*current.text,
            Base::Earlier(text) => text,
            Base::Refused(_) => return usize::MAX,
        };
        let base: Vec<&str> = base.lines().collect();
        let sent: Vec<&str> = self.request.content.lines().collect();
        edits(&base, &sent).iter().map(|edit| edit.old.len() + edit.new.len()).sum()
    }

    /// The caller, if it may change only what it has read.
    fn guarded_agent(&self) -> Option<Agent<'_>> {
        self.files.agent(self.viewer).filter(|_| !self.request.overwrite)
    }

    fn guarding_view(&self) -> Result<Option<(Agent<'_>, StoredView)>> {
        let Some(agent) = self.guarded_agent() else { return Ok(None) };
        let view = self.files.store.read(|db| agent.stored_view(db, &self.path.target))?;
        Ok(view.map(|view| (agent, view)))
    }

    /// The caller's text, with the line ends that it left to the file.
    fn sent(&self, current: &Current, base: &str) -> Cow<'_, str> {
        let content = self.request.content.as_str();
        // A client that read the bytes itself sends the mark along, and the file must not get two.
        let marked = current.encoding.has_bom() && !current.text.starts_with('\u{feff}');
        with_line_ends_of(content.strip_prefix('\u{feff}').filter(|_| marked).unwrap_or(content), base)
    }

    fn convert(&self, text: &str) -> String {
        self.request.line_ending.map_or(text.into(), |ending| ending.apply(text)).into_owned()
    }

    fn view_of(&self, text: &str, encoding: Encoding) -> Result<Option<ViewUpdate>> {
        self.viewer.is_agent.then(|| ViewUpdate::of_text(&self.path.target, text, encoding)).transpose()
    }

    fn conflict(&self, current: &Current, hint: &'static str, joined: Option<String>) -> Plan<Outcome> {
        let sent = self.sent(current, &current.text);
        let patch = bounded_patch(&current.text, &sent, &self.path.shown, None, &self.files.store.settings());
        Plan::Keep(Outcome::Conflict { patch: patch.unwrap_or_default().text, hint, joined })
    }
}

impl Saved {
    pub(super) fn new(path: Resolved, done: Rewritten<Outcome>) -> Result<Self> {
        let Rewritten { note, file, created, added, removed } = done;
        let file = file.ok_or_else(|| not_found(&path.shown))?;
        let mtime = file.mtime();
        let version = file.state.version;
        let merged = matches!(note, Outcome::Merged(_));
        let (content, conflict, joined) = match note {
            Outcome::Written => (None, None, None),
            Outcome::Merged(content) => (content, None, None),
            Outcome::Conflict { patch, hint, joined } => (None, Some((patch, hint)), joined),
        };
        let (conflict_patch, hint) = conflict.unzip();
        let conflict = hint.is_some();
        Ok(Self {
            path: path.shown,
            saved: !conflict,
            conflict,
            merged,
            created,
            mtime,
            version,
            added,
            removed,
            disk_mtime: conflict.then_some(mtime),
            disk_version: conflict.then_some(version),
            conflict_patch,
            joined,
            hint: hint.map(String::from),
            content,
            notice: None,
        })
    }
}

fn read_first(path: &str, unread: Option<Range<usize>>) -> Error {
    let message = match unread {
        Some(lines) => format!(
            "this would change lines {} to {} of {path}, which you have not read",
            lines.start + 1,
            lines.end
        ),
        None => format!("{path} exists, and you have not read it"),
    };
    Error::new(
        Code::ReadFirst,
        message,
        "Read it with editor::read and save again, or change part of it with editor::edit.",
    )
    .for_people("Read it first.")
}
