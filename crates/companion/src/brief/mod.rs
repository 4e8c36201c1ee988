//! The brief that lets an agent go on where the person left off. No model is involved.

mod contents;
mod wording;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use sidebench_error::{Code, Error, Result};
use sidebench_store::{RunWrite, Source, Subject, Time};
use sidebench_workspace::git::{GitState, GitStatus};
use sidebench_workspace::{Extent, Workspace};
pub(crate) use wording::without_brief;

pub use self::contents::Brief;
use self::contents::{BriefEntry, BriefFile, BriefGit, BriefRun, LastVerification};
use crate::Companion;
use crate::episodes::NOTICE;
use crate::fold::{Stretch, fold, until};
use crate::location::Location;
use crate::retention::OBSERVATIONS_KEPT;
use crate::wire::{SAVE, verification};

/// How many episodes are read. An episode may be a mere glance, so reading goes back until a save is met.
const EPISODES_READ: RangeInclusive<usize> = 3..=20;
const FILES_LISTED: usize = 8;
const RUNS_LISTED: usize = 5;

impl Companion {
    /// `workspace` is the one at `root`, if that is open.
    pub fn brief(&self, root: &str, workspace: Option<&Workspace>) -> Result<Brief> {
        let place = Location::named(root)?.swap_remove(0);
        let mut unread = Vec::new();
        let stretches = self.recall(&place).unwrap_or_else(|error| {
            unread.push(("Editor activity", error.message));
            vec![]
        });
        let mut brief = Brief::new(&place, &stretches);
        if let Some(workspace) = workspace {
            let own: HashSet<&str> = brief.saved.iter().map(|file| file.path.as_str()).collect();
            let last_save = brief.saved.iter().map(|file| file.last_at).max();
            let since =
                last_save.or(brief.last_active_at).unwrap_or(self.store.now().minus(OBSERVATIONS_KEPT));
            workspace.recorder().catch_up(Extent::Workspace);
            brief.runs = runs_since(workspace, since, &own)?;
            match workspace.git().status(None) {
                Ok(status) => brief.git = Some(BriefGit::new(status, &own)),
                Err(Error { code: Code::NotARepository, .. }) => {}
                Err(error) => unread.push(("Git", error.message)),
            }
        }
        for verification in brief.verification.iter_mut().chain(&mut brief.still_failing) {
            let changes =
                brief.saved.iter().map(|file| file.last_at).chain(brief.runs.iter().map(|run| run.last_at));
            verification.outdated = changes.max() > Some(verification.at);
        }
        brief.saved.truncate(FILES_LISTED);
        brief.viewed.truncate(FILES_LISTED);
        brief.runs.truncate(RUNS_LISTED);
        brief.text = wording::text(&brief, self.store.now(), &unread);
        Ok(brief)
    }

    /// The episodes in `place`. The editor may have had a folder above or below it open, and all of those count as one.
    fn recall(&self, place: &Location) -> Result<Vec<Stretch>> {
        let seen_from_here = |subject: Subject| {
            let path =
                Location::of(&subject).filter(|_| subject.source == Source::Editor)?.relative_to(place)?;
            Some((0, Subject { path: subject.path.is_some().then_some(path), ..subject }))
        };
        let mut stretches = Vec::new();
        let mut has_save = false;
        fold(self.recorder.lock().log()?, self.kept(), seen_from_here, |stretch| {
            has_save |= !stretch.sum_by_path(Some(SAVE)).is_empty();
            stretches.push(stretch);
            until(stretches.len() >= *if has_save { EPISODES_READ.start() } else { EPISODES_READ.end() })
        })?;
        Ok(stretches)
    }
}

impl Brief {
    /// A brief with only the part that comes from the editor.
    fn new(place: &Location, stretches: &[Stretch]) -> Self {
        let mut listed = HashSet::new();
        let mut ranked = |event: Option<&str>| {
            let each = stretches.iter().flat_map(|stretch| {
                let mut files = files(stretch, event);
                files.sort_by_key(|file| Reverse(file.count));
                files
            });
            each.filter(|file| listed.insert(file.path.clone())).collect()
        };
        let mut kinds = HashSet::new();
        let (others, checks): (Vec<_>, Vec<_>) = (stretches.iter())
            .flat_map(|stretch| stretch.sum_by(|stretch| verification(stretch.event.as_deref()?)))
            .filter(|((kind, _), _)| kinds.insert(*kind))
            .map(|((kind, result), sum)| LastVerification {
                kind: kind.into(),
                result: result.into(),
                at: sum.last_at,
                outdated: false,
            })
            .partition(|last| last.kind == "other");
        let mut checks = checks.into_iter();
        Self {
            notice: NOTICE.into(),
            root: place.to_string(),
            text: String::new(),
            last_active_at: stretches.first().map(|stretch| stretch.ended_at),
            last_file: stretches.iter().find_map(|stretch| files(stretch, None).into_iter().next()),
            saved: ranked(Some(SAVE)),
            viewed: ranked(None),
            verification: checks.next().or(others.into_iter().next()),
            still_failing: checks.find(|last| last.result == "failure"),
            runs: vec![],
            git: None,
        }
    }
}

fn files(stretch: &Stretch, event: Option<&str>) -> Vec<BriefFile> {
    let sums = stretch.sum_by_path(event).into_iter();
    sums.map(|(path, sum)| BriefFile { path: path.into(), count: sum.count, last_at: sum.last_at }).collect()
}

fn runs_since(workspace: &Workspace, since: Time, own: &HashSet<&str>) -> Result<Vec<BriefRun>> {
    workspace.store().read(|db| {
        let mut writes = db.run_writes_since(workspace.id(), since)?;
        writes.sort_by(|a, b| a.run_id.cmp(&b.run_id));
        let mut runs = Vec::new();
        for writes in writes.chunk_by_mut(|a, b| a.run_id == b.run_id) {
            let run = db.stored_run(&writes[0].run_id)?;
            let last_at = writes[0].last_at;
            let is_own = |write: &RunWrite| own.contains(write.path.as_str());
            writes.sort_by_key(|write| !is_own(write));
            runs.push(BriefRun {
                name: run.name().into(),
                run_id: run.id,
                title: run.title,
                status: run.status,
                last_at,
                file_count: writes.len(),
                paths: writes.iter().take(FILES_LISTED).map(|write| write.path.clone()).collect(),
                overlaps: is_own(&writes[0]),
            });
        }
        runs.sort_by_key(|run| Reverse((run.overlaps, run.last_at)));
        Ok(runs)
    })
}

impl BriefGit {
    fn new(
        GitStatus { branch, ahead, behind, head, mut entries, .. }: GitStatus,
        own: &HashSet<&str>,
    ) -> Self {
        entries.sort_by_key(|entry| {
            (entry.worktree != GitState::Conflicted, !own.contains(entry.path.as_str()))
        });
        let uncommitted = entries.len();
        let entries = entries.into_iter().take(FILES_LISTED).map(|entry| BriefEntry {
            state: if entry.index == GitState::Unchanged { entry.worktree } else { entry.index },
            path: entry.path,
        });
        Self {
            branch,
            ahead,
            behind,
            head: head.map(|head| head.subject),
            uncommitted,
            entries: entries.collect(),
        }
    }
}
