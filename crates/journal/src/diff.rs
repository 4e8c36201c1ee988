//! One author's net change, and nobody else's. For everyone's, see `past`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sidebench_error::{Error, Result};
use sidebench_store::{
    Author, AuthorKind, Certainty, Change, ChangeId, ChangeKind, Db, FileState, InvocationId, Kept, Omitted,
    RunId, Settings, Time, Version, Woven,
};
use sidebench_text::{Encoding, HunkState, HunkText, Labels, NetText, decode, unified_diff};
use sidebench_workspace::git::git_mode;
use sidebench_workspace::{Extent, Workspace};

use crate::effect::{Content, Effect, hunk_id};
use crate::past::{Moment, net_change_since};
use crate::selection::{Selection, Touched, entry_paths};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NetDiffRequest {
    pub run_id: Option<RunId>,
    /// Narrows `run_id`.
    pub invocation_id: Option<InvocationId>,
    /// In place of `run_id`.
    pub change_ids: Option<Vec<ChangeId>>,
    /// In place of `run_id`: everyone's net change since this time, as patches without hunks.
    pub since: Option<Time>,
    /// The same, from just before this change.
    pub since_change_id: Option<ChangeId>,
    /// Only these files and folders.
    pub paths: Option<Vec<String>>,
    /// Also give the two whole texts that each patch lies between.
    #[serde(default)]
    pub texts: bool,
}

impl NetDiffRequest {
    /// Whether it asks for all of this run's invocations, and nothing else.
    pub fn is_all_of(&self, run_id: &RunId) -> bool {
        let Self { invocation_id, change_ids, since, since_change_id, .. } = self;
        self.run_id.as_ref() == Some(run_id)
            && invocation_id.is_none()
            && change_ids.is_none()
            && since.is_none()
            && since_change_id.is_none()
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NetDiff {
    /// The workspace that these files are in, which may be the run's worktree.
    pub root: String,
    /// In path order.
    pub files: Vec<NetFile>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NetFile {
    /// Where the file is now.
    pub path: String,
    /// Where it was before these changes moved it.
    pub from: Option<String>,
    pub kind: ChangeKind,
    /// From today's text without these changes to today's text with them. Hunks that are `undone` are in neither.
    pub patch: String,
    /// The file is over `max_diff_bytes`, so the patch and the hunks' texts are left out.
    pub truncated: bool,
    pub omitted: Option<Omitted>,
    /// For a secret, large or ignored file: the size of what it held before, and whether that can be brought back.
    pub kept: Option<Kept>,
    /// Some of these changes are credited by their timing alone.
    pub inferred: bool,
    pub hunks: Vec<ReviewHunk>,
    /// If they were asked for, and there is a patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub texts: Option<NetTexts>,
    /// With `texts`: how the file was stored, unless it is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form_before: Option<FileForm>,
    /// With `texts`: how it is stored after these changes, unless they delete it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form_after: Option<FileForm>,
    /// In the review of a worktree: all who changed the file there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub authors: Vec<Author>,
    /// In the review of a worktree, unless all of the file's change has been undone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub landing: Option<Landing>,
}

/// What a patch needs to know of a file beside its text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileForm {
    pub version: Version,
    /// As git has it: 0o100644, 0o100755, or 0o120000 for a symlink.
    pub mode: u32,
    pub encoding: Encoding,
    /// Where a symlink leads.
    pub target: Option<String>,
}

impl FileForm {
    pub(crate) fn of(workspace: &Workspace, state: Option<FileState>) -> Result<Option<Self>> {
        let Some(state) = state else { return Ok(None) };
        let bytes = workspace.store().read(|db| db.blob(state.version))?.unwrap_or_default();
        let (text, encoding) = decode(&bytes).unwrap_or_default();
        let target = (state.is_symlink() && !text.is_empty()).then(|| text.into_owned());
        Ok(Some(Self { version: state.version, mode: git_mode(state), encoding, target }))
    }
}

/// What an apply does with a file of a worktree. An `ignored` one, which only a program has written, stays there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Landing {
    ToApply,
    Applied,
    Ignored,
}

impl NetFile {
    pub(crate) fn drop_texts(&mut self) {
        (self.texts, self.form_before, self.form_after) = (None, None, None);
    }

    /// Names the authors of `changes` in the file, and in each hunk those that it comes from.
    pub(crate) fn add_authors(&mut self, changes: &[Change]) {
        self.authors = authors_of(changes.iter());
        for hunk in &mut self.hunks {
            let is_source =
                |change: &&Change| hunk.change_ids.is_empty() || hunk.change_ids.contains(&change.id);
            hunk.authors = authors_of(changes.iter().filter(is_source));
        }
    }
}

fn authors_of<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<Author> {
    let mut authors: Vec<Author> = Vec::new();
    for Change { credit, .. } in changes {
        let author = Author { invocation_id: None, ..credit.author.clone() };
        if author.kind != AuthorKind::Sidebench && !authors.contains(&author) {
            authors.push(author);
        }
    }
    authors
}

/// Today's text without the changes, and with them.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct NetTexts {
    pub before: String,
    pub after: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewHunk {
    /// For `hunk_ids` in an undo.
    pub id: String,
    pub state: HunkState,
    /// Set on the one hunk that stands for what is not lines, such as a move or a mode.
    pub note: Option<String>,
    #[serde(flatten)]
    pub text: HunkText,
    /// In the review of a worktree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub authors: Vec<Author>,
    #[serde(skip)]
    pub(crate) is_wiped: bool,
    #[serde(skip)]
    pub(crate) is_replaced: bool,
    /// Empty for the hunk that stands for what is not lines.
    #[serde(skip)]
    change_ids: Vec<ChangeId>,
}

pub fn diff(workspace: &Workspace, request: &NetDiffRequest) -> Result<NetDiff> {
    let selection = Selection {
        run_id: request.run_id.as_ref(),
        invocation_id: request.invocation_id.as_ref(),
        change_ids: request.change_ids.as_deref(),
        paths: request.paths.as_deref(),
        ..Selection::default()
    };
    workspace.recorder().catch_up(Extent::Workspace);
    if request.since.is_some() || request.since_change_id.is_some() {
        if request.run_id.is_some() || request.change_ids.is_some() || request.invocation_id.is_some() {
            return Err(Error::invalid("since goes with no run and no changes", "Send one or the other.")
                .only_for_programs());
        }
        let moment = Moment::of(workspace, request.since, request.since_change_id)?;
        let paths = entry_paths(workspace, selection.paths)?;
        let files = net_change_since(workspace, moment, paths.as_deref(), request.texts)?;
        return Ok(NetDiff { root: workspace.root().into(), files });
    }
    let settings = workspace.settings();
    let mut files = Vec::new();
    for file in selection.files(workspace)? {
        files.extend(net_file(workspace, &file, &settings, request.texts)?);
    }
    Ok(NetDiff { root: workspace.root().into(), files })
}

pub(crate) fn net_file(
    workspace: &Workspace,
    file: &Touched,
    settings: &Settings,
    with_texts: bool,
) -> Result<Option<NetFile>> {
    let newest =
        workspace.store().read(|db| db.changes_under(workspace.id(), &file.names, ChangeId::ZERO, 1))?;
    let now = newest.first().and_then(|change| change.after);
    file.journal(workspace).with_weave_for(&file.own, |woven| {
        let woven = woven.as_deref();
        let effect = Effect::of(&file.own, woven, now);
        if effect.is_nothing() {
            return Ok(None);
        }
        let mut described = describe(workspace, file, &effect, woven, now, settings)?;
        if with_texts {
            let before = effect.edits.first().copied().or(file.own.first()).and_then(|first| first.before);
            let after = effect.edits.last().copied().or(file.own.last()).and_then(|last| last.after);
            // Someone else may have changed the mode between these changes.
            let (old_mode, new_mode) = effect.mode.unzip();
            let same_mode = after
                .filter(|after| before.is_some_and(|it| it.is_symlink() == after.is_symlink()))
                .map(|it| it.mode);
            let with_mode =
                |state: FileState, mode: Option<u32>| FileState { mode: mode.unwrap_or(state.mode), ..state };
            described.form_before =
                FileForm::of(workspace, before.map(|it| with_mode(it, old_mode.or(same_mode))))?;
            described.form_after = FileForm::of(workspace, after.map(|it| with_mode(it, new_mode)))?;
        } else {
            described.texts = None;
        }
        Ok(Some(described))
    })
}

fn describe(
    workspace: &Workspace,
    file: &Touched,
    effect: &Effect,
    woven: Option<&Woven>,
    now: Option<FileState>,
    settings: &Settings,
) -> Result<NetFile> {
    let path = file.path.clone();
    let mut hunks = Vec::new();
    let mut texts = None;
    let omitted = effect.edits.iter().find_map(|change| change.summary.omitted);
    match (&effect.content, woven) {
        (Content::Lines(net), Some(woven)) => {
            let NetText { before, after, hunks: shown } = woven.weave.net_text(net);
            for (hunk, text) in net.iter().zip(shown) {
                hunks.push(ReviewHunk {
                    id: hunk_id(hunk),
                    state: hunk.state,
                    note: None,
                    text,
                    is_wiped: hunk.is_wiped,
                    is_replaced: hunk.is_replaced,
                    authors: vec![],
                    change_ids: hunk.atoms.iter().map(|atom| ChangeId(atom.0)).collect(),
                });
            }
            texts = Some((before, after));
        }
        (Content::Whole, _) if omitted.is_none() && effect.unbroken().len() == effect.edits.len() => {
            let sides = |db: &Db| {
                Ok(db.text_in_state(effect.state_before())?.zip(db.text_in_state(effect.state_after())?))
            };
            texts = workspace.store().read(sides)?;
        }
        _ => {}
    }
    let truncated =
        texts.take_if(|(before, after)| before.len().max(after.len()) > settings.max_diff_bytes).is_some();
    if truncated {
        for hunk in &mut hunks {
            hunk.text =
                HunkText { numbers: hunk.text.numbers.clone(), line: hunk.text.line, ..HunkText::default() }
        }
    }
    hunks.splice(0..0, file_hunk(effect, &path, now, hunks.is_empty(), omitted));

    let from = effect.moved.map(|(from, _)| from.to_owned()).filter(|_| !effect.created());
    let labels =
        Labels { before: (!effect.created()).then_some(&path), after: (!effect.deleted()).then_some(&path) };
    let patch = texts
        .as_ref()
        .map(|(before, after)| unified_diff(before, after, labels, settings.diff_context_lines).text);
    let kind = match from {
        _ if effect.created() => ChangeKind::Created,
        _ if effect.deleted() => ChangeKind::Deleted,
        Some(_) => ChangeKind::Moved,
        None => ChangeKind::Modified,
    };
    let inferred = file.own.iter().any(|change| change.credit.certainty == Certainty::Inferred);
    Ok(NetFile {
        patch: patch.unwrap_or_default(),
        path,
        from,
        kind,
        truncated,
        omitted,
        kept: effect.edits.first().and_then(|first| first.kept.clone()),
        inferred,
        hunks,
        texts: texts.map(|(before, after)| NetTexts { before, after }),
        form_before: None,
        form_after: None,
        authors: vec![],
        landing: None,
    })
}

/// The one hunk for effects other than lines, such as a move or a mode, if there are any.
fn file_hunk(
    effect: &Effect,
    path: &str,
    now: Option<FileState>,
    no_lines: bool,
    omitted: Option<Omitted>,
) -> Option<ReviewHunk> {
    let judge = |is_after: bool, is_before: bool| match (is_after, is_before) {
        (true, _) => HunkState::Applied,
        (_, true) => HunkState::Undone,
        _ => HunkState::Changed,
    };
    let mut parts = Vec::new();
    if let Some((from, to)) = effect.moved.filter(|_| !effect.created()) {
        parts.push((format!("moved from {from}"), judge(path == to, path == from)));
    }
    if let Some((old, new)) = effect.mode {
        let mode = now.map(|state| state.mode);
        parts.push((
            format!("mode {:o} to {:o}", old & 0o7777, new & 0o7777),
            judge(mode == Some(new), mode == Some(old)),
        ));
    }
    let is_symlink =
        [effect.state_before(), effect.state_after()].into_iter().flatten().any(FileState::is_symlink);
    let what = match (&effect.content, omitted) {
        (Content::Lines(_), _) if no_lines && (effect.created() || effect.deleted()) => Some("empty file"),
        (Content::Untouched | Content::Lines(_), _) => None,
        (Content::Whole, None) if is_symlink => Some("symlink"),
        (Content::Whole, None) => Some("whole content"),
        (Content::Whole, Some(Omitted::Binary)) => Some("binary content"),
        (Content::Whole, Some(Omitted::Folder)) => Some("folder"),
        (Content::Whole, Some(Omitted::Repository)) => Some("repository"),
        (Content::Whole, Some(Omitted::Secret)) => Some("secret file"),
        (Content::Whole, Some(Omitted::Ignored)) => Some("ignored file"),
        (Content::Whole, Some(Omitted::TooLarge)) => Some("large file"),
        (Content::Whole, Some(_)) => Some("content that is not stored"),
    };
    let is_now =
        |state: Option<FileState>| state.map(|state| state.version) == now.map(|state| state.version);
    parts.extend(
        what.map(|what| (what.into(), judge(is_now(effect.state_after()), is_now(effect.state_before())))),
    );

    let state =
        parts.iter().map(|(_, state)| *state).reduce(|a, b| if a == b { a } else { HunkState::Changed })?;
    let note = parts.into_iter().map(|(note, _)| note).collect::<Vec<_>>().join(", ");
    Some(ReviewHunk {
        id: effect.file_hunk_id.clone(),
        state,
        note: Some(note),
        text: HunkText::default(),
        is_wiped: false,
        is_replaced: false,
        authors: vec![],
        change_ids: vec![],
    })
}
