//! Saving a whole file: the guard, and the merge when the guard is stale.

use std::borrow::Cow;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Cause, Sighting, Version};
use sidebench_text::{Encoding, LineEnding, LineEndings, in_style_of, merge, with_line_ends_of};

use super::compare::bounded_patch;
use super::rewrite::{Current, Plan, Rewritten};
use super::seen::{believe, unread_and_touched, version_of, with_result};
use super::{not_found, too_large};
use crate::jail::{Follow, Resolved};
use crate::record::{Entries, Ledger};
use crate::{Viewer, Workspace, Writer};

#[derive(Debug, Default, Deserialize, JsonSchema)]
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
    /// For an agent that sends no guard: write whatever the file now holds, discarding others' changes.
    #[serde(default)]
    pub overwrite: bool,
    /// Give every line this end. By default, text with only LF gets the file's own line ends.
    pub line_ending: Option<LineEnding>,
    /// Convert the file. By default it keeps its encoding, and a new file is UTF-8.
    pub encoding: Option<Encoding>,
}

#[derive(Debug, Serialize, JsonSchema)]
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
    /// On a conflict, what to do next.
    pub hint: Option<&'static str>,
    /// The file's text after a merge, unless it is too long for one MCP result.
    pub content: Option<String>,
}

pub(super) enum Outcome {
    Written,
    Merged(Option<String>),
    Conflict { patch: String, hint: &'static str },
}

/// What the caller's text started from, as far as that can be told.
enum Guard {
    Current,
    Stale { base: Option<Version>, merge: bool },
}

struct Save<'a> {
    viewer: &'a Viewer,
    path: &'a Resolved,
    request: &'a SaveRequest,
    ledger: &'a Ledger<'a>,
}

impl Workspace {
    pub fn save(&self, writer: &Writer, request: &SaveRequest) -> Result<Saved> {
        let path = self.jail.resolve_for_writing(&request.path, Follow::Links)?;
        let limit = self.settings().max_file_bytes;
        // No encoding needs less than a third of the bytes of UTF-8; the exact check follows the diffing.
        if request.content.len() / 3 > limit {
            return Err(too_large(&format!("the new text of {}", path.shown), limit));
        }
        let done = self.rewrite(writer, &path, Cause::Save, |ledger, current, entries| {
            Save { viewer: &writer.viewer, path: &path, request, ledger }.plan(current, entries)
        })?;
        Saved::new(path, done)
    }
}

impl Save<'_> {
    fn plan(&self, current: Option<&Current>, entries: &mut Entries) -> Result<Plan<Outcome>> {
        let Some(current) = current else { return self.plan_new_file(entries) };
        let encoding = self.request.encoding.unwrap_or(current.encoding);
        let (guard, unread) = self.guard(current)?;
        let stored = match guard {
            Guard::Current => Some(Cow::Borrowed(&*current.text)),
            Guard::Stale { base: Some(version), merge: true } => {
                self.ledger.stored_text(version)?.map(Cow::Owned)
            }
            Guard::Stale { .. } => None,
        };
        let base = stored.as_deref().map(|stored| in_style_of(stored, &current.text));
        let Some(base) = base else {
            let hint = match guard {
                Guard::Stale { merge: true, .. } => {
                    "The file has changed, and the version you started from is not kept. Read it again and redo your change."
                }
                _ => {
                    "The file has changed. Save with expected_version and merge: true, or read it again and redo your change."
                }
            };
            return Ok(self.conflict(current, hint));
        };

        let sent = self.sent(current, &base);
        if let Some(lines) = unread_and_touched(&base, &sent, &unread) {
            return Err(read_first(&self.path.shown, Some(lines)));
        }
        let (text, note) = match guard {
            Guard::Current => (self.convert(&sent), Outcome::Written),
            Guard::Stale { .. } => {
                match merge(&base, &in_style_of(&sent, &current.text), &current.text).into_text() {
                    Some(merged) => {
                        // Converting the line ends is the caller's change too.
                        let was_lf = stored.as_deref().is_some_and(|base| {
                            base.contains('\n') && LineEndings::of(base) == LineEndings::Lf
                        });
                        let to_crlf = was_lf && LineEndings::of(&self.request.content) == LineEndings::Crlf;
                        let text = self.convert(&if to_crlf {
                            LineEnding::Crlf.apply(&merged)
                        } else {
                            merged.as_str().into()
                        });
                        // A part of it would be taken for the whole.
                        let fits = self.viewer.max_bytes.is_none_or(|most| text.len() <= most);
                        (text.clone(), Outcome::Merged(fits.then_some(text)))
                    }
                    None => {
                        let hint = "Someone else changed the same lines. Read the file again and redo your change on their text.";
                        return Ok(self.conflict(current, hint));
                    }
                }
            }
        };
        let seen = self.believe(entries, &self.convert(&sent), encoding)?;
        let seen = seen.map(|seen| {
            with_result(seen, version_of(&text, encoding), matches!(note, Outcome::Merged(Some(_))))
        });
        Ok(Plan::Write { text, encoding, seen, note })
    }

    fn plan_new_file(&self, entries: &mut Entries) -> Result<Plan<Outcome>> {
        let SaveRequest { expected_version, expected_mtime, content, encoding, .. } = self.request;
        let has_guard = expected_version.is_some() || expected_mtime.is_some();
        if has_guard
            || self.is_guarded_by_reading() && self.ledger.sighting(self.viewer, &self.path.target)?.is_some()
        {
            return Err(Error::new(
                Code::Deleted,
                format!("{} was deleted or moved after it was read", self.path.shown),
                "See editor::changes for what happened to it. To make it again, use editor::create.",
            ));
        }
        let (text, encoding) = (self.convert(content), encoding.unwrap_or_default());
        Ok(Plan::Write {
            seen: self.believe(entries, &text, encoding)?,
            text,
            encoding,
            note: Outcome::Written,
        })
    }

    /// The guard, and the lines of its version that the caller has not read and so may not change.
    fn guard(&self, current: &Current) -> Result<(Guard, Vec<Range<usize>>)> {
        let SaveRequest { expected_version, expected_mtime, merge, .. } = self.request;
        let against = |base: Option<Version>, merge| match base == Some(current.file.state.version) {
            true => Guard::Current,
            false => Guard::Stale { base, merge },
        };
        let target = &self.path.target;
        let seen =
            if self.is_guarded_by_reading() { self.ledger.sighting(self.viewer, target)? } else { None };
        let as_seen = |seen: Sighting| {
            let base = self.ledger.closest_base(&seen, &self.request.content)?;
            let unread = if base == seen.version { seen.unread } else { vec![] };
            Ok::<_, Error>((against(Some(base), true), unread))
        };
        Ok(match (expected_version, expected_mtime) {
            // Holding a version is not having read it: a cut read and an edit give one too.
            (Some(version), _) => match (version.parse().ok(), seen) {
                (Some(version), Some(seen)) if seen.result == Some(version) && !seen.result_shown => {
                    as_seen(seen)?
                }
                (Some(version), Some(seen)) if seen.version == version => {
                    (against(Some(version), *merge), seen.unread)
                }
                (version, _) => (against(version, *merge), vec![]),
            },
            (None, Some(mtime)) => {
                let changed = *mtime != current.file.mtime()
                    || self.ledger.workspace.told_times.changed_unseen(self.viewer, target, current.file);
                (if changed { Guard::Stale { base: None, merge: false } } else { Guard::Current }, vec![])
            }
            (None, None) if self.is_guarded_by_reading() => {
                as_seen(seen.ok_or_else(|| read_first(&self.path.shown, None))?)?
            }
            (None, None) => (Guard::Current, vec![]),
        })
    }

    fn is_guarded_by_reading(&self) -> bool {
        self.viewer.is_agent && !self.request.overwrite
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

    fn believe(&self, entries: &mut Entries, text: &str, encoding: Encoding) -> Result<Option<Sighting>> {
        if self.viewer.is_agent { believe(entries, &self.path.target, text, encoding) } else { Ok(None) }
    }

    fn conflict(&self, current: &Current, hint: &'static str) -> Plan<Outcome> {
        let sent = self.sent(current, &current.text);
        let patch = bounded_patch(&current.text, &sent, &self.path.shown, None, &self.ledger.settings);
        Plan::Keep(Outcome::Conflict { patch: patch.unwrap_or_default().text, hint })
    }
}

impl Saved {
    pub(super) fn new(path: Resolved, done: Rewritten<Outcome>) -> Result<Self> {
        let Rewritten { note, file, created, added, removed } = done;
        let file = file.ok_or_else(|| not_found(&path.shown))?;
        let (mtime, version) = (file.mtime(), file.state.version);
        let merged = matches!(note, Outcome::Merged(_));
        let (content, conflict) = match note {
            Outcome::Written => (None, None),
            Outcome::Merged(content) => (content, None),
            Outcome::Conflict { patch, hint } => (None, Some((patch, hint))),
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
            hint,
            content,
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
}
