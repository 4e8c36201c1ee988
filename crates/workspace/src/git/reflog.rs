//! Reads how HEAD has moved since it was last looked at.

use sidebench_store::{GitPosition, HeadAction, Incoming, NewHeadMove, Time, Version};

use super::{Git, GitRoot};

/// How many reflog entries are read at first, and how many if those do not reach back to the last read.
const ENTRIES_READ: [usize; 2] = [64, 4096];
/// Entries can repeat within a second, so the position in the reflog is remembered by several.
const ENTRIES_REMEMBERED: usize = 16;
const SHORT_ID: usize = 7;
const PICKS_SEARCHED: &str = "-1000";

/// One thing that git did to the tree that the files are meant to hold.
#[derive(Debug, Clone)]
pub(crate) enum Transition {
    /// HEAD took in content that was in the files already.
    Commit {
        from: Option<String>,
        to: String,
    },
    Move {
        from: Option<String>,
        to: String,
        label: NewHeadMove,
    },
    /// A merge stopped for a conflict, with its result in the files.
    Merge {
        head: String,
        incoming: Incoming,
    },
    /// Such a merge was given up.
    Unmerge {
        head: String,
        incoming: Incoming,
    },
}

/// The repository's state now, and the transitions since the last look.
pub(crate) struct GitNews {
    pub(crate) earlier: GitPosition,
    pub(crate) now: GitPosition,
    pub(crate) transitions: Vec<Transition>,
    /// A rebase has stopped, and will go on.
    pub(crate) is_rebasing: bool,
}

struct Entry {
    commit: String,
    /// What ran, such as `pull --rebase (pick)`.
    command: String,
    detail: String,
    digest: String,
}

impl Entry {
    fn parse(record: &str) -> Option<Self> {
        let [commit, _time, message] = record.splitn(3, '\n').collect::<Vec<_>>().try_into().ok()?;
        let (command, detail) = message.split_once(": ").unwrap_or((message, ""));
        let digest = Version::of(record.as_bytes()).to_string()[..12].to_owned();
        Some(Self { commit: commit.into(), command: command.into(), detail: detail.into(), digest })
    }

    /// The stage of a rebase that this entry is, such as `start`.
    fn rebase_stage(&self) -> Option<&str> {
        let stage = self.command.strip_suffix(')')?.rsplit_once(" (")?.1;
        (self.command.starts_with("rebase") || self.command.starts_with("pull")).then_some(stage)
    }

    /// `None` for a commit, and for whatever is not known to rewrite files.
    fn action(&self) -> Option<HeadAction> {
        match (self.rebase_stage(), self.command.split(' ').next()?) {
            (Some("continue"), _) => None,
            (Some(_), _) | (_, "rebase") => Some(HeadAction::Rebase),
            (_, "checkout") => Some(HeadAction::Switch),
            (_, "reset") => Some(HeadAction::Reset),
            (_, "merge") => Some(HeadAction::Merge),
            (_, "pull" | "initial" | "clone") => Some(HeadAction::Pull),
            (_, "cherry-pick" | "am") => Some(HeadAction::CherryPick),
            (_, "revert") => Some(HeadAction::Revert),
            _ => None,
        }
    }

    fn label(&self, action: HeadAction, from: Option<&str>) -> NewHeadMove {
        let mut origin = format!("the commit {}", short(from.unwrap_or_default()));
        let target = self.detail.rsplit(' ').next().unwrap_or_default();
        let summary =
            match (action, self.detail.strip_prefix("moving from ").and_then(|it| it.split_once(" to "))) {
                (HeadAction::Switch, Some((left, reached))) => {
                    if short(left) == left {
                        origin = format!("the branch {left}");
                    }
                    format!("switch {} → {}", short(left), short(reached))
                }
                (HeadAction::Reset, _) => format!("reset to {}", short(target)),
                (HeadAction::Rebase, _) if self.rebase_stage() == Some("start") => {
                    format!("rebase onto {}", short(target))
                }
                (HeadAction::Rebase, _) => "rebase".into(),
                (HeadAction::Merge, _) => self.command.clone(),
                // A pull's arguments may be an address with a password in it.
                _ => {
                    format!("{} {}", self.command.split(' ').next().unwrap_or_default(), short(&self.commit))
                }
            };
        NewHeadMove { action, summary, origin }
    }
}

/// A commit's id cut short; any other name as it is.
pub(crate) fn short(name: &str) -> &str {
    let is_an_id = name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_an_id { &name[..SHORT_ID] } else { name }
}

/// Builds the transitions up, entry by entry.
struct Replay<'a> {
    git: &'a GitRoot<'a>,
    head: Option<String>,
    incoming: Option<Incoming>,
    transitions: Vec<Transition>,
}

impl GitRoot<'_> {
    /// `None` outside a repository, before the first commit, and if git fails.
    pub(crate) fn git_news(&self, earlier: GitPosition) -> Option<GitNews> {
        let names = ["HEAD", "refs/stash", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
        let [head, stash, merge, rebase, pick, revert] = self.commit_ids(names)?;
        let (entries, new) = self.entries_since(&earlier);
        // The reflog is read after HEAD, so its newest entry may be more recent.
        let head = entries
            .first()
            .filter(|_| new.is_some_and(|count| count > 0))
            .map(|it| it.commit.clone())
            .or(head)?;
        let mut replay = Replay {
            git: self,
            head: earlier.head.clone(),
            incoming: earlier.incoming.clone(),
            transitions: vec![],
        };
        for at in (0..new.unwrap_or(0)).rev() {
            replay.entry(&entries[at..]);
        }
        replay.jump_to(&head, &entries);

        // Git leaves REBASE_HEAD behind when a rebase has ended.
        let last_stage = entries.iter().find_map(Entry::rebase_stage);
        let is_rebasing = last_stage.is_some_and(|stage| !matches!(stage, "finish" | "abort"));
        // It also lingers for a moment after its commit has been made, and while a rebase stops to edit that.
        let is_picked = |commit: &String| {
            last_stage != Some("start") && self.original_of(&head, commit).as_ref() == Some(commit)
        };
        let stopped = [
            (HeadAction::Merge, merge),
            (HeadAction::Rebase, rebase.filter(|commit| is_rebasing && !is_picked(commit))),
            (HeadAction::CherryPick, pick),
            (HeadAction::Revert, revert),
        ];
        match stopped.into_iter().find_map(|(action, commit)| Some((action, commit?))) {
            Some((action, commit)) => replay.stop_at(action, &commit),
            None => replay.incoming = None,
        }
        let reflog = entries.iter().take(ENTRIES_REMEMBERED).map(|entry| entry.digest.clone()).collect();
        let now = GitPosition {
            head: Some(head),
            reflog,
            incoming: replay.incoming,
            stash,
            rebase: earlier.rebase,
        };
        Some(GitNews { earlier, now, transitions: replay.transitions, is_rebasing })
    }

    /// The newest entries, newest first, and how many of them are new. That is `None` if the last look is not among them.
    fn entries_since(&self, earlier: &GitPosition) -> (Vec<Entry>, Option<usize>) {
        let mut entries = Vec::new();
        for count in ENTRIES_READ {
            let format = "--format=%H%n%gd%n%gs";
            let log = [
                "log",
                "--walk-reflogs",
                "-z",
                "--no-show-signature",
                "--date=unix",
                format,
                &format!("-{count}"),
                "HEAD",
                "--",
            ];
            entries = self
                .ask_git(&log)
                .fields()
                .unwrap_or_default()
                .iter()
                .filter_map(|it| Entry::parse(it))
                .collect();
            // Format 1 remembered only the commit.
            let found = (0..entries.len()).find(|at| is_reflog_at(&entries[*at..], earlier));
            if found.is_some() || entries.len() < count || earlier.head.is_none() {
                return (entries, found);
            }
        }
        (entries, None)
    }

    fn commit_ids<const COUNT: usize>(&self, names: [&str; COUNT]) -> Option<[Option<String>; COUNT]> {
        let answer =
            self.ask_git(&["cat-file", "--batch-check=%(objectname)"]).input(names.join("\n")).text().ok()?;
        let ids = answer.lines().map(|line| (!line.contains(' ')).then(|| line.to_owned()));
        ids.collect::<Vec<_>>().try_into().ok()
    }

    /// The commit below `tip` that `picked` was made of. A pick keeps its author's time and its subject.
    fn original_of(&self, picked: &str, tip: &str) -> Option<String> {
        let log = |count, commit| {
            self.ask_git(&["log", "--no-show-signature", "--format=%H %at %s", count, commit, "--"])
                .text()
                .ok()
        };
        let wanted = log("-1", picked)?;
        let wanted = wanted.split_once(' ')?.1;
        let candidates = log(PICKS_SEARCHED, tip)?;
        let mut candidates = candidates.lines().filter_map(|line| line.split_once(' '));
        candidates.find(|(id, facts)| *facts == wanted && *id != picked).map(|(id, _)| id.to_owned())
    }
}

/// Whether these entries, newest first, are the reflog as it was at `earlier`.
fn is_reflog_at(entries: &[Entry], earlier: &GitPosition) -> bool {
    if earlier.reflog.is_empty() {
        earlier.head.as_ref() == Some(&entries[0].commit)
    } else {
        entries.iter().zip(&earlier.reflog).all(|(entry, digest)| entry.digest == *digest)
    }
}

impl Replay<'_> {
    /// `entries` starts with the one to replay, and goes back in time.
    fn entry(&mut self, entries: &[Entry]) {
        let entry = &entries[0];
        let to = entry.commit.clone();
        match entry.action() {
            Some(action) => {
                if let Some((head, incoming)) = self.head.clone().zip(self.incoming.take()) {
                    self.transitions.push(Transition::Unmerge { head, incoming });
                }
                let label = entry.label(action, self.head.as_deref());
                self.transitions.push(Transition::Move { from: self.head.clone(), to: to.clone(), label });
            }
            None => {
                if self.incoming.is_none()
                    && let Some((action, commit)) = self.concluded_by(entries)
                {
                    self.stop_at(action, &commit);
                }
                self.incoming = None;
                self.transitions.push(Transition::Commit { from: self.head.clone(), to: to.clone() });
            }
        }
        self.head = Some(to);
    }

    /// The commit whose stopped merge this entry ends, for when it was resolved before that was seen.
    fn concluded_by(&self, entries: &[Entry]) -> Option<(HeadAction, String)> {
        let entry = &entries[0];
        if entry.command == "commit (merge)" {
            let [theirs] = self.git.commit_ids([&format!("{}^2", entry.commit)])?;
            return Some((HeadAction::Merge, theirs?));
        }
        if entry.command == "commit (cherry-pick)" {
            return Some((HeadAction::CherryPick, self.git.original_of(&entry.commit, "--all")?));
        }
        entry.rebase_stage()?;
        let start = entries.iter().position(|entry| entry.rebase_stage() == Some("start"))?;
        Some((HeadAction::Rebase, self.git.original_of(&entry.commit, &entries.get(start + 1)?.commit)?))
    }

    fn stop_at(&mut self, action: HeadAction, commit: &str) {
        let Some(head) = self.head.clone() else { return };
        let base = match action {
            HeadAction::Merge => self.git.ask_git(&["merge-base", &head, commit]).text().ok(),
            _ => self.git.commit_ids([&format!("{commit}^")]).and_then(|[parent]| parent),
        };
        let Some(base) = base else { return };
        let incoming = match action {
            HeadAction::Revert => Incoming { action, base: commit.into(), theirs: base },
            _ => Incoming { action, base, theirs: commit.into() },
        };
        if self.incoming.replace(incoming.clone()).as_ref() != Some(&incoming) {
            self.transitions.push(Transition::Merge { head, incoming });
        }
    }

    /// For a move that the reflog does not explain: it is off, or the repository is new.
    fn jump_to(&mut self, to: &str, entries: &[Entry]) {
        let from = self.head.replace(to.into());
        if from.as_deref() == Some(to) {
            return;
        }
        let is_child = self.git.commit_ids([&format!("{to}^")]).is_some_and(|[parent]| parent == from);
        let is_fetched = entries.iter().all(|entry| entry.action().is_some()) && !entries.is_empty();
        if !is_fetched && (is_child || from.is_none()) {
            return self.transitions.push(Transition::Commit { from, to: to.into() });
        }
        let origin = format!("the commit {}", short(from.as_deref().unwrap_or_default()));
        let label =
            NewHeadMove { action: HeadAction::Reset, summary: format!("move to {}", short(to)), origin };
        self.transitions.push(Transition::Move { from, to: to.into(), label });
    }
}

impl Git {
    /// Whether the HEAD around the workspace's root has gone to another commit since then.
    pub fn has_head_moved_since(&self, time: Time) -> bool {
        let Some(log) = self.git_dirs().first().map(|git_dir| git_dir.join("logs/HEAD")) else {
            return false;
        };
        // Its entries have whole seconds, so the file's own time decides about the second in question.
        let is_newer =
            log.metadata().and_then(|file| file.modified()).is_ok_and(|modified| Time::from(modified) > time);
        let text = if is_newer { std::fs::read(log).unwrap_or_default() } else { vec![] };
        String::from_utf8_lossy(&text).lines().any(|entry| {
            let fields: Vec<&str> = entry.split('\t').next().unwrap_or_default().split(' ').collect();
            matches!(fields[..], [old, new, .., seconds, _] if old != new && seconds.parse().is_ok_and(|at: i64| at >= time.0 / 1000))
        })
    }
}
