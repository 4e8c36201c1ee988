//! One file's change in the form of `git diff`, for a terminal or for `git apply`.

use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use sidebench_journal::{FileForm, Landing, NetFile, ReviewHunk};
use sidebench_store::{Author, AuthorKind, Certainty, ChangeKind};
use sidebench_text::{Encoding, Hunk, HunkState, Labels, Patch, quoted_path, unified_diff};

use super::history::{label, words_for_kept};
use super::terminal::{
    ADDED, BOLD, DIM, HUNK, REMOVED, column_width, name_of, neutral, words_for, write_lines,
};
use super::transcript::count_of_files;

const WIDEST_BAR: usize = 40;

#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    /// The workspace's folder, from the top of its repository.
    pub(super) prefix: &'a Path,
    pub(super) context: usize,
}

/// A file as it is before or after a change.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    path: &'a str,
    form: Option<&'a FileForm>,
    /// `None` if it is not text, or is not to be shown.
    text: Option<&'a str>,
}

pub(super) struct FilePatch<'a> {
    before: Option<Side<'a>>,
    after: Option<Side<'a>>,
    /// It has the hunks. A comparison of two runs has none.
    file: Option<&'a NetFile>,
}

impl<'a> Side<'a> {
    pub(super) fn before(file: &'a NetFile) -> Option<Self> {
        let text = file.texts.as_ref().map(|texts| texts.before.as_str());
        (file.kind != ChangeKind::Created).then(|| {
            Self::new(file, file.from.as_ref().unwrap_or(&file.path), file.form_before.as_ref(), text)
        })
    }

    pub(super) fn after(file: &'a NetFile) -> Option<Self> {
        let text = file.texts.as_ref().map(|texts| texts.after.as_str());
        (file.kind != ChangeKind::Deleted)
            .then(|| Self::new(file, &file.path, file.form_after.as_ref(), text))
    }

    fn new(file: &NetFile, path: &'a str, form: Option<&'a FileForm>, text: Option<&'a str>) -> Self {
        // A file that was only moved, or given another mode, has no texts. Any two that are equal will do.
        let is_same = file
            .form_before
            .as_ref()
            .zip(file.form_after.as_ref())
            .is_some_and(|(old, new)| old.version == new.version);
        let target = form.and_then(|form| form.target.as_deref());
        Self { path, form, text: target.or(text).or(is_same.then_some("")) }
    }

    /// One character for each byte on disk, so that a diff of these is exact.
    fn stored(&self) -> Option<String> {
        let encoding = self.form.map(|form| form.encoding).unwrap_or_default();
        let bytes = encoding
            .encode(self.text?)
            .ok()
            .filter(|_| !matches!(encoding, Encoding::Utf16Le | Encoding::Utf16Be))?;
        Some(bytes.into_iter().map(char::from).collect())
    }
}

impl<'a> FilePatch<'a> {
    pub(super) fn of(file: &'a NetFile) -> Self {
        let is_undone =
            !file.hunks.is_empty() && file.hunks.iter().all(|hunk| hunk.state == HunkState::Undone);
        let side = |side: Option<Side<'a>>| side.filter(|_| !is_undone);
        Self { before: side(Side::before(file)), after: side(Side::after(file)), file: Some(file) }
    }

    pub(super) fn between(before: Option<Side<'a>>, after: Option<Side<'a>>) -> Self {
        Self { before, after, file: None }
    }

    pub(super) fn path(&self) -> &'a str {
        self.after
            .or(self.before)
            .map(|side| side.path)
            .or(self.file.map(|file| file.path.as_str()))
            .unwrap_or_default()
    }

    pub(super) fn differs(&self) -> bool {
        let facts = |side: Side<'a>| (side.path, side.text, side.form.map(|form| (form.mode, form.encoding)));
        self.before.map(facts) != self.after.map(facts) || self.why_no_text().is_some()
    }

    /// Some of its hunks are no longer in the file as they were written.
    pub(super) fn is_overtaken(&self) -> bool {
        self.file
            .iter()
            .flat_map(|file| &file.hunks)
            .any(|hunk| matches!(hunk.state, HunkState::Changed | HunkState::Elsewhere))
    }

    fn sides(&self) -> impl Iterator<Item = &Side<'a>> {
        self.before.iter().chain(&self.after)
    }

    fn why_no_text(&self) -> Option<String> {
        let is_link = |side: Side| side.form.is_some_and(|form| form.target.is_some());
        if self.before.zip(self.after).is_some_and(|(before, after)| is_link(before) != is_link(after)) {
            return Some("a file and a symlink have changed places".into());
        }
        self.sides().find(|side| side.text.is_none())?;
        Some(match self.file {
            Some(NetFile { omitted: Some(why), kept, .. }) => words_for(why) + &words_for_kept(kept.as_ref()),
            Some(NetFile { truncated: true, .. }) => "it is larger than max_diff_bytes".into(),
            Some(_) => "its two texts are not known".into(),
            None => "it cannot be compared as text".into(),
        })
    }

    pub(super) fn why_not_in_bytes(&self) -> Option<String> {
        self.why_no_text().or_else(|| {
            self.sides().any(|side| side.stored().is_none()).then(|| "git takes it for binary".into())
        })
    }

    fn lines(&self, text_of: impl Fn(&Side) -> Option<String>, context: usize) -> Patch {
        let [before, after] =
            [self.before, self.after].map(|side| side.as_ref().and_then(&text_of).unwrap_or_default());
        unified_diff(&before, &after, Labels::same(""), context)
    }

    fn shown_lines(&self, context: usize) -> Patch {
        self.lines(|side| side.text.map(str::to_owned), context)
    }

    pub(super) fn text(&self, layout: Layout) -> String {
        let lines = self.why_no_text().is_none().then(|| self.shown_lines(layout.context));
        self.parts(layout, lines.as_ref()).into_iter().map(|(_, part)| part).collect()
    }

    pub(super) fn bytes(&self, layout: Layout) -> Vec<u8> {
        let lines =
            self.why_not_in_bytes().is_none().then(|| self.lines(|side| side.stored(), layout.context));
        let mut bytes = Vec::new();
        for (is_content, part) in self.parts(layout, lines.as_ref()) {
            if is_content {
                bytes.extend(part.chars().map(|byte| byte as u8))
            } else {
                bytes.extend(part.bytes())
            }
        }
        bytes
    }

    pub(super) fn show(&self, out: &mut dyn Write, layout: Layout) -> io::Result<()> {
        let lines = self.why_no_text().is_none().then(|| self.shown_lines(layout.context));
        for (is_content, part) in self.parts(layout, lines.as_ref()) {
            let style = match (is_content, part.chars().next()) {
                (true, Some('+')) => ADDED,
                (true, Some('-')) => REMOVED,
                (true, _) => Style::new(),
                (false, Some('@')) => HUNK,
                (false, Some('#')) => DIM,
                (false, _) => BOLD,
            };
            write_lines(out, style, "", &part)?;
        }
        Ok(())
    }

    /// The patch in pieces of whole lines, each with whether it is the file's content.
    fn parts(&self, layout: Layout, lines: Option<&Patch>) -> Vec<(bool, String)> {
        let mut parts = Vec::from_iter(
            self.remarks(lines)
                .into_iter()
                .map(|remark| (false, format!("# {}: {remark}\n", neutral(self.path())))),
        );
        let Some(lines) = lines else { return parts };
        parts.push((false, self.header(layout.prefix, !lines.hunks.is_empty())));
        let mut trailers = self.trailers(&lines.hunks).into_iter();
        for line in lines.text.split_inclusive('\n').skip(2) {
            match line.strip_suffix('\n').filter(|line| line.starts_with('@')) {
                Some(numbers) => {
                    parts.push((false, format!("{numbers}{}\n", trailers.next().unwrap_or_default())))
                }
                None => parts.push((true, line.into())),
            }
        }
        parts
    }

    /// What a patch cannot say. Git passes over such lines between two files.
    fn remarks(&self, lines: Option<&Patch>) -> Vec<String> {
        let mut remarks = Vec::new();
        if lines.is_none() {
            let kind = self.file.map_or("may differ".into(), |file| name_of(file.kind));
            remarks.push(format!("{kind} ({})", self.why_not_in_bytes().unwrap_or_default()));
        }
        let Some(file) = self.file else { return remarks };
        remarks.extend(file.inferred.then(|| "credited by timing".into()));
        remarks.extend(match file.landing {
            Some(Landing::Applied) => Some("applied".into()),
            Some(Landing::Ignored) => Some("ignored, and so not applied".into()),
            Some(Landing::ToApply) | None => None,
        });
        remarks.extend(by_others(&file.authors).filter(|_| file.hunks.is_empty()));
        let has_sections = lines.is_some_and(|lines| !lines.hunks.is_empty());
        remarks
            .extend(file.hunks.iter().filter(|hunk| !has_sections || !is_in_the_patch(hunk)).map(describe));
        remarks
    }

    /// Empty if neither the lines, the name nor the mode differ.
    fn header(&self, prefix: &Path, has_lines: bool) -> String {
        let from_top = |path: &str| prefix.join(path).to_string_lossy().into_owned();
        let [old, new] = [self.before.or(self.after), self.after.or(self.before)]
            .map(|side| from_top(side.map_or("", |side| side.path)));
        let mode = |side: Side| side.form.map_or(0o100_644, |form| form.mode);
        let mut facts = match (self.before.map(mode), self.after.map(mode)) {
            (None, Some(new)) => format!("new file mode {new:o}\n"),
            (Some(old), None) => format!("deleted file mode {old:o}\n"),
            (Some(old), Some(new)) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
            _ => String::new(),
        };
        if old != new {
            facts += &format!("rename from {}\nrename to {}\n", quoted_path(&old), quoted_path(&new));
        }
        if has_lines {
            facts += &Labels {
                before: self.before.map(|_| old.as_str()),
                after: self.after.map(|_| new.as_str()),
            }
            .header();
        }
        if facts.is_empty() {
            return facts;
        }
        format!(
            "diff --git {} {}\n{facts}",
            quoted_path(&format!("a/{old}")),
            quoted_path(&format!("b/{new}"))
        )
    }

    /// For each section of the patch, the hunks that lie in it or are nearest to it.
    fn trailers(&self, sections: &[Hunk]) -> Vec<String> {
        let mut trailers = vec![String::new(); sections.len()];
        for hunk in self.file.iter().flat_map(|file| &file.hunks).filter(|hunk| is_in_the_patch(hunk)) {
            let line = hunk.text.numbers.new_start;
            let distance = |at: &usize| {
                let Hunk { new_start, new_lines, .. } = sections[*at];
                new_start.saturating_sub(line).max(line.saturating_sub(new_start + new_lines))
            };
            let next = sections.partition_point(|section| section.new_start <= line);
            if let Some(at) = (next.saturating_sub(1)..sections.len().min(next + 1)).min_by_key(distance) {
                let separator = if trailers[at].is_empty() { " " } else { "; " };
                trailers[at].extend([separator, &describe(hunk)]);
            }
        }
        trailers
    }
}

fn is_in_the_patch(hunk: &ReviewHunk) -> bool {
    hunk.note.is_none() && hunk.state != HunkState::Undone
}

fn describe(hunk: &ReviewHunk) -> String {
    let state = match hunk.state {
        HunkState::Applied => None,
        HunkState::Changed => Some("changed since".into()),
        HunkState::Undone => Some("undone".into()),
        HunkState::Elsewhere => Some("in a stash or on another branch".into()),
    };
    let words = [
        Some(format!("hunk {}", hunk.id)),
        hunk.note.as_deref().map(neutral),
        state,
        by_others(&hunk.authors),
    ];
    Vec::from_iter(words.into_iter().flatten()).join(", ")
}

/// Names the authors in a worktree's review, unless that is only the run.
fn by_others(authors: &[Author]) -> Option<String> {
    let names = Vec::from_iter(authors.iter().map(|author| label(author, Certainty::Exact)));
    authors.iter().any(|author| author.kind != AuthorKind::Run).then(|| format!("by {}", names.join(" and ")))
}

pub(super) fn write_stat(out: &mut dyn Write, patches: &[FilePatch]) -> io::Result<()> {
    let mut rows = Vec::new();
    for patch in patches.iter().filter(|patch| patch.differs()) {
        let from = patch.before.map(|side| side.path).filter(|from| *from != patch.path());
        let name = neutral(&(from.map(|from| format!("{from} => ")).unwrap_or_default() + patch.path()));
        let lines = patch.why_no_text().map_or_else(|| Ok(patch.shown_lines(0)), Err);
        rows.push((name, lines.map(|lines| (lines.added(), lines.removed()))));
    }
    let counts = || rows.iter().filter_map(|(_, counts)| counts.as_ref().ok());
    let most = counts().map(|(added, removed)| added + removed).max().unwrap_or(0);
    let name_width = column_width(rows.iter().map(|(name, _)| name));
    let count_width = most.to_string().len();
    let bar = |sign: &str, count: usize| sign.repeat((count * WIDEST_BAR).div_ceil(most.max(WIDEST_BAR)));
    for (name, counts) in &rows {
        write!(out, " {name:name_width$} | ")?;
        match counts {
            Ok((added, removed)) => writeln!(
                out,
                "{:count_width$} {ADDED}{}{ADDED:#}{REMOVED}{}{REMOVED:#}",
                added + removed,
                bar("+", *added),
                bar("-", *removed)
            )?,
            Err(why) => writeln!(out, "{DIM}{why}{DIM:#}")?,
        }
    }
    let (added, removed) = counts().fold((0, 0), |sum, (added, removed)| (sum.0 + added, sum.1 + removed));
    writeln!(
        out,
        " {} changed, {ADDED}+{added}{ADDED:#} {REMOVED}-{removed}{REMOVED:#}",
        count_of_files(rows.len())
    )
}
