//! Exact replacements on a file's current text.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;
use sidebench_error::{Code, Error, Result};
use sidebench_store::Cause;
use sidebench_text::{Candidate, Mismatch, MismatchKind, Replacement, replace};

use super::rewrite::Plan;
use super::save::Outcome;
use super::{Files, Saved, too_large};
use crate::Writer;
use crate::jail::Follow;

/// Each replacement scans the whole text while other writers wait.
const MAX_EDITS: usize = 1000;
const MAX_SCANNED_BYTES: usize = 500 << 20;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditRequest {
    /// Relative to the workspace's root, or absolute inside it.
    pub path: String,
    /// Applied in order, each to the result of the one before. If one fails, none is applied.
    #[schemars(length(min = 1, max = MAX_EDITS))]
    pub edits: Vec<Replacement>,
}

impl Files {
    pub fn edit(&self, writer: &Writer, request: &EditRequest) -> Result<Saved> {
        let path = self.jail.resolve_for_writing(&request.path, Follow::Links)?;
        if !(1..=MAX_EDITS).contains(&request.edits.len()) {
            let message = format!("edits holds {} replacements", request.edits.len());
            return Err(Error::invalid(message, format!("Send from 1 to {MAX_EDITS}.")));
        }
        let done = self.rewrite(writer, &path, Cause::Edit, |current| {
            let current = current.ok_or_else(|| self.not_found(&path.shown))?;
            let limit = self.store.settings().max_file_bytes;
            if (request.edits.len() - 1).saturating_mul(current.text.len()) > MAX_SCANNED_BYTES {
                let most = (MAX_SCANNED_BYTES / current.text.len()).max(1);
                return Err(Error::new(
                    Code::TooLarge,
                    format!("a file of this size takes at most {most} edits at once"),
                    "Send fewer at a time.",
                ));
            }
            let text = replace(&current.text, &request.edits, limit.max(current.text.len()))
                .map_err(|mismatch| explain(&path.shown, mismatch, limit))?;
            current.require_known_encoding(&text, &path)?;
            let view = match self.agent(&writer.viewer) {
                Some(agent) => {
                    self.store.read(|db| agent.after_edit(db, &path.target, current.as_text_file(), &text))?
                }
                None => None,
            };
            Ok(Plan::Write { text, encoding: current.encoding, view, note: Outcome::Written })
        })?;
        Saved::new(path, done)
    }
}

fn explain(path: &str, Mismatch { index, kind }: Mismatch, max_file_bytes: usize) -> Error {
    let subject = format!("edits[{index}].old");
    match kind {
        MismatchKind::EmptyOld => Error::invalid(
            format!("{subject} is empty"),
            "To insert, replace a line next to the place with itself and the new text.",
        ),
        MismatchKind::TooLarge => too_large(&format!("the new text of {path}"), max_file_bytes),
        MismatchKind::Missing { nearest } => Error::new(
            Code::NoMatch,
            format!("{subject} is not in {path}{}", list(". The nearest text is", &nearest)),
            "Nothing was changed. The file may have been edited since you read it: copy the text exactly as it is now.",
        ),
        MismatchKind::Ambiguous { count, first } => Error::new(
            Code::AmbiguousMatch,
            format!("{subject} occurs {count} times in {path}{}", list("", &first)),
            "Nothing was changed. Include more of the lines around it, or set all: true to replace each one.",
        )
        .for_people("Nothing was changed. Include more of the lines around it."),
    }
}

fn list(lead: &str, candidates: &[Candidate]) -> String {
    let mut text = if candidates.is_empty() { String::new() } else { format!("{lead}:") };
    for Candidate { line, text: found } in candidates {
        let _ = write!(text, "\nat line {line}:\n{found}");
    }
    text
}
