//! Which parts of each file go into a commit, and what the file then is.

use std::collections::BTreeSet;
use std::path::Path;

use sidebench_error::{Code, Error, Result};
use sidebench_store::{Author, AuthorKind, InvocationId, RunId};
use sidebench_workspace::git::{GitEntry, NewContent, NewFile};

use super::hunks::Hunks;
use super::work::{FileWork, Part, PartKind};

/// Whose work is wanted, and which of it.
pub(super) struct Choice<'a> {
    /// `None` is the person's, which includes that of programs which Sidebench knew nothing of.
    pub(super) run_id: Option<&'a RunId>,
    pub(super) invocation_id: Option<&'a InvocationId>,
    pub(super) paths: Option<Vec<String>>,
    pub(super) hunks: Option<Hunks>,
    pub(super) with_others: bool,
    pub(super) is_asked_by_a_person: bool,
}

impl Choice<'_> {
    fn is_by_the_author(&self, author: &Author) -> bool {
        author.run_id.as_ref() == self.run_id
    }

    fn wants(&self, part: &Part) -> bool {
        self.is_by_the_author(&part.author)
            && self.invocation_id.is_none_or(|id| part.author.invocation_id.as_ref() == Some(id))
            && self.hunks.as_ref().is_none_or(|hunks| hunks.overlaps(&Hunks::of_parts([part])))
    }

    /// The parts that are wanted, with those that they need.
    pub(super) fn parts_of(&self, work: &FileWork) -> Result<BTreeSet<usize>> {
        let names = || {
            [&work.path]
                .into_iter()
                .chain(work.head.as_ref().filter(|_| !work.leaves_a_successor).map(|(path, _)| path))
        };
        let is_meant = |path: &String| names().any(|name| Path::new(name).starts_with(path));
        if self.paths.as_ref().is_some_and(|paths| !paths.iter().any(is_meant)) {
            return Ok(BTreeSet::new());
        }
        let wanted =
            (0..work.parts.len()).filter(|at| self.wants(&work.parts[*at]) && !work.parts[*at].is_empty());
        let mut chosen = BTreeSet::from_iter(wanted);
        let mut unvisited = Vec::from_iter(chosen.iter().map(|at| (*at, *at)));
        while let Some((at, wanted)) = unvisited.pop() {
            for needed in work.parts[at].needs.iter().copied().filter(|needed| chosen.insert(*needed)) {
                let other = &work.parts[needed];
                let is_own_draft = other.is_empty() && self.is_by_the_author(&other.author);
                if !self.with_others && !is_own_draft {
                    return Err(self.refusal(work, &work.parts[wanted], other));
                }
                unvisited.push((needed, wanted));
            }
        }
        Ok(chosen)
    }

    fn refusal(&self, work: &FileWork, wanted: &Part, other: &Part) -> Error {
        let place = match wanted.kind {
            PartKind::Lines { line, .. } => format!("{}:{line}", work.path),
            _ => work.path.clone(),
        };
        let person = if self.is_asked_by_a_person { "you" } else { "the person" };
        let who = match (other.author.kind, &other.author.run_id) {
            _ if self.run_id.is_some() && self.is_by_the_author(&other.author) => {
                let invocation =
                    other.author.invocation_id.as_ref().and_then(|id| id.as_str().rsplit('.').next());
                format!("the same run, in its invocation {}", invocation.unwrap_or_default())
            }
            (_, Some(id)) => format!("{} ({id})", other.author.name),
            (AuthorKind::Outside, _) => format!("{person} or another program"),
            _ => person.into(),
        };
        let message = if other.change > wanted.change {
            format!("the work at {place} has since been changed by {who}")
        } else {
            format!("the work at {place} rests on uncommitted work by {who}")
        };
        Error::new(
            Code::DependsOnOthers,
            message,
            "Take that along with with_others (--with-others), or leave this part out.",
        )
        .for_people("Commit that work first, or take it along with --with-others.")
    }
}

impl FileWork {
    /// The file as the commit is to have it.
    pub(super) fn with_parts(&self, chosen: &BTreeSet<usize>) -> Result<NewFile> {
        let has = |kind| chosen.iter().any(|at| self.parts[*at].kind == kind);
        let (old_path, old) = self.head.clone().unzip();
        let path = old_path.filter(|_| !has(PartKind::Move)).unwrap_or(self.path.clone());
        let old_mode = old.as_ref().map(|entry| entry.mode);
        let mode = if has(PartKind::Mode) { self.mode } else { old_mode.or(self.mode) }.unwrap_or_default();
        let line_parts = 0..self.lines.as_ref().map_or(0, |lines| lines.parts.len());
        let has_all_lines = !line_parts.is_empty()
            && line_parts.clone().all(|at| chosen.contains(&at) || self.parts[at].is_empty());
        let content = match (self.lines.as_ref().zip(self.old_text.as_ref()), old) {
            _ if has(PartKind::Deletion) => NewContent::Removed,
            _ if has(PartKind::Whole) || has_all_lines && self.mode.is_some() => {
                self.bytes.clone().map_or(NewContent::OnDisk, |bytes| NewContent::Bytes { bytes, mode })
            }
            (Some((lines, (_, encoding))), _) if chosen.range(line_parts).next().is_some() => {
                let unfit = |why| {
                    Error::invalid(
                        format!("{}: {why}", self.path),
                        "Commit the change of its encoding first.",
                    )
                };
                let bytes = encoding.encode(&lines.text_with(|at| chosen.contains(&at))).map_err(unfit)?;
                NewContent::Bytes { bytes, mode }
            }
            (_, old) => old.map_or(NewContent::Removed, |old| NewContent::Entry(GitEntry { mode, ..old })),
        };
        Ok(NewFile {
            path,
            now_at: self.path.clone(),
            old: self.head.clone().filter(|_| !self.leaves_a_successor),
            content,
        })
    }
}
