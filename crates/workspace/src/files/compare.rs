//! Diff and merge of texts that the caller sends. Neither touches a file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::Result;
use sidebench_store::Settings;
use sidebench_text::{Hunk, Labels, Patch, Region, merge_joining, unified_diff};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffRequest {
    pub before: String,
    pub after: String,
    /// Labels the patch's header. No file is read.
    pub path: Option<String>,
    /// Unchanged lines around each change. The default is `diff_context_lines`.
    pub context_lines: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Diff {
    /// A unified diff.
    pub patch: String,
    pub hunks: Vec<Hunk>,
    pub added: usize,
    pub removed: usize,
    pub identical: bool,
    /// A side is over `max_diff_bytes`, so there is no patch.
    pub truncated: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MergeRequest {
    /// The text that both sides started from.
    pub base: String,
    pub mine: String,
    pub theirs: String,
    /// Keep both of two changes that touch, with no unchanged line between them, in place of a conflict.
    #[serde(default)]
    pub join: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Merged {
    /// No region is a conflict.
    pub clean: bool,
    pub regions: Vec<Region>,
    /// The text with both sides' changes, if the only conflicts are changes that touch.
    pub joined: Option<String>,
}

pub fn diff(request: &DiffRequest, settings: &Settings) -> Diff {
    let DiffRequest { before, after, path, context_lines } = request;
    let patch = bounded_patch(before, after, path.as_deref().unwrap_or("file"), *context_lines, settings);
    let truncated = patch.is_none();
    let patch = patch.unwrap_or_default();
    let added = patch.added();
    let removed = patch.removed();
    Diff { patch: patch.text, hunks: patch.hunks, added, removed, identical: before == after, truncated }
}

pub fn merge(request: &MergeRequest, settings: &Settings) -> Result<Merged> {
    let MergeRequest { base, mine, theirs, join } = request;
    if [base, mine, theirs].iter().any(|text| text.len() > settings.max_file_bytes) {
        return Err(super::too_large("a side of the merge", settings.max_file_bytes));
    }
    let merge =
        if *join { merge_joining(base, mine, theirs) } else { sidebench_text::merge(base, mine, theirs) };
    let joined = merge.joined_text().filter(|_| !merge.is_clean());
    Ok(Merged { clean: merge.is_clean(), joined, regions: merge.regions })
}

/// `None` if a side is over `max_diff_bytes`.
pub(super) fn bounded_patch(
    before: &str,
    after: &str,
    path: &str,
    context_lines: Option<usize>,
    settings: &Settings,
) -> Option<Patch> {
    let context = context_lines.unwrap_or(settings.diff_context_lines);
    (before.len().max(after.len()) <= settings.max_diff_bytes)
        .then(|| unified_diff(before, after, Labels::same(path), context))
}
