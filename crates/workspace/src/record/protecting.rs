//! Makes spares before an untraced command starts, and before one of Sidebench's own operations removes a file.

use std::collections::HashMap;

use cap_std::fs::Dir;
use sidebench_attribution::{Author, CommandSpan, Evidence};
use sidebench_error::Result;
use sidebench_store::{ChangeId, FileState, KeptState, RunKind, Time};

use super::compare::Pass;
use super::{Recorder, WriteLock};
use crate::disk::{Identity, SMALL_FILE_BYTES};
use crate::ignore_rules::IgnoreRules;
use crate::jail::split;
use crate::keep::{
    Candidate, Copy, Hold, Lane, Need, Original, Pulse, RepositoryMirror, Selector, Spare, TracedCall,
    database_family,
};
use crate::secrets::is_secret;

/// Before an untraced command, this much is copied byte by byte, and the rest is only linked.
const UNTRACED_COPY_BYTES: u64 = 1 << 30;
/// Copying a file takes about as long as copying this many bytes more.
const COST_OF_A_FILE: u64 = 256 << 10;

/// On whose behalf a spare is made.
#[derive(Clone, Copy)]
pub(super) enum Claim<'a> {
    Traced(&'a TracedCall),
    Untraced(&'a Author),
    Operation(&'a Author),
}

/// One path to protect, and what from.
pub(super) struct Threat<'a> {
    pub(super) path: &'a str,
    pub(super) lane: Lane,
    pub(super) identity: Option<Identity>,
    pub(super) need: Need,
    /// Where a rename is about to take the file.
    pub(super) destination: Option<String>,
}

impl<'a> Threat<'a> {
    pub(super) fn to(Candidate { path, lane, identity }: &'a Candidate, need: Need) -> Self {
        Self { path, lane: *lane, identity: Some(*identity), need, destination: None }
    }

    pub(super) fn is_repository(&self) -> bool {
        split(self.path).1 == ".git" && self.identity.is_some_and(Identity::is_folder)
    }

    /// Whether an existing spare will do. One whose file has changed already has the bytes that matter.
    fn is_met_by(&self, spare: &Spare) -> bool {
        if spare.identity() != self.identity {
            return spare.expects_change();
        }
        !matches!(
            (spare.original.as_ref().map(|original| &original.copy), self.need),
            (Some(Copy::Link(_)), Need::Write) | (Some(Copy::Missing(KeptState::Repeated, _)), Need::Removal)
        )
    }
}

impl<'a> Claim<'a> {
    fn author(self) -> &'a Author {
        match self {
            Self::Traced(call) => &call.writer.author,
            Self::Untraced(author) | Self::Operation(author) => author,
        }
    }

    pub(super) fn mark(self, spare: &mut Spare, destination: Option<&String>) {
        match self {
            Self::Traced(call) => {
                spare.add_evidence(call.writer.evidence());
                spare.call = Some(call.clone());
                spare.tracer = Some(call.writer.tracer);
            }
            Self::Untraced(_) => spare.is_held = true,
            Self::Operation(author) => spare.add_evidence(Evidence::Token(author.clone())),
        }
        spare.destination = destination.cloned().or(spare.destination.take());
    }
}

impl Recorder {
    pub(crate) fn selector(&self) -> Selector<'_> {
        Selector::new(&self.store, self.id, &self.jail)
    }

    /// A far side's home goes with its run, so nothing that was kept there could be brought back.
    pub(super) fn keeps_files(&self) -> bool {
        self.jail.inherited_rules.is_none()
    }

    /// For an untraced invocation that is about to work at or beneath `path`. The spares stay until it ends.
    ///
    /// A failure is only logged, since the command goes ahead whatever happens here.
    pub fn protect_from(&self, author: &Author, path: &str) {
        self.protect_with_pulse(author, path, &mut || {});
    }

    pub(super) fn protect_with_pulse(&self, author: &Author, path: &str, pulse: Pulse) {
        if self.keeps_files()
            && let Err(error) = self.protect_all(author, path, pulse)
        {
            tracing::warn!(
                "the ignored, secret and large files of {} are not protected: {error}",
                self.root()
            );
        }
    }

    fn protect_all(&self, author: &Author, path: &str, pulse: Pulse) -> Result<()> {
        self.settle_held(path, &self.pass())?;
        self.record_unfinished(author, self.watcher.unrecorded().iter())?;
        let commands = self.hold_for(author);
        let is_during_a_command =
            |time: Time| commands.iter().any(|(began, ended)| (*began..=*ended).contains(&time));
        let is_its_own = |it: &Candidate| {
            let times = [it.identity.born_at, (!it.identity.is_folder()).then(|| it.identity.modified_at())];
            it.lane == Lane::Unwatched
                && !is_secret(&it.path)
                && times[0].is_some()
                && times.into_iter().flatten().all(is_during_a_command)
        };
        let root = self.jail.dir()?;
        let mut candidates = self.selector().candidates(&root, path)?;
        candidates.retain(|candidate| !is_its_own(candidate));
        // What is near the root is the likeliest to matter, and to be written into.
        candidates
            .sort_by_cached_key(|it| (!is_secret(&it.path), it.path.matches('/').count(), it.identity.size));

        let mut allowance = UNTRACED_COPY_BYTES;
        for candidate in &candidates {
            let rest = allowance.checked_sub(candidate.identity.size + COST_OF_A_FILE);
            let need = Need::Unknown { may_copy: rest.is_some() || is_secret(&candidate.path) };
            self.protect(&root, &Threat::to(candidate, need), Claim::Untraced(author), pulse);
            allowance = rest.unwrap_or(allowance);
            // A `-wal` file that the command leaves behind must go when its database comes back.
            if candidate.lane == Lane::Unwatched && !candidate.identity.is_folder() && rest.is_some() {
                for path in database_family(&root, &candidate.path).iter().flatten() {
                    if Identity::at(&root, path).is_none()
                        && self.selector().lane_of_file(path, 0)? == Some(Lane::Unwatched)
                    {
                        let absent = Threat { path, identity: None, ..Threat::to(candidate, need) };
                        self.protect(&root, &absent, Claim::Untraced(author), pulse);
                    }
                }
            }
            pulse();
        }
        Ok(())
    }

    /// Records the files among these that a program has open and has written to, as they are now.
    ///
    /// The recorder would wait for each to be closed, and until then has no copy of what it holds.
    pub(super) fn record_unfinished<'p>(
        &self,
        author: &Author,
        paths: impl Iterator<Item = &'p String>,
    ) -> Result<()> {
        let mut paths: Vec<&str> =
            paths.map(String::as_str).filter(|path| self.watcher.is_being_written(path)).collect();
        if paths.is_empty() {
            return Ok(());
        }
        self.watcher.await_closing(|open| paths.contains(&open));
        let mut rules = IgnoreRules::new(&self.jail);
        paths.retain(|path| self.watcher.is_being_written(path) && !rules.ignores(path, false));
        // The command of `author` has yet to write anything.
        let mut pass = self.pass();
        pass.evidence
            .retain(|evidence| !matches!(evidence, Evidence::Command(span) if span.author == *author));
        pass.commands_since.take_if(|_| pass.evidence.is_empty());
        let lock = self.write_lock()?;
        let mut rest = paths.as_slice();
        while !rest.is_empty() {
            lock.preserve_in(&pass, &lock.next_batch(&mut rest))?;
        }
        Ok(())
    }

    /// Gives the times of the invocation's commands so far.
    fn hold_for(&self, author: &Author) -> Vec<(Time, Time)> {
        let mut spares = self.keeper.spares();
        if let Some(hold) = spares.holds.iter().find(|hold| hold.author == *author) {
            return hold.commands.clone();
        }
        spares.holds.push(Hold { author: author.clone(), commands: vec![] });
        vec![]
    }

    /// Records what an untraced command or edit, which has ended, did to the protected files at or beneath `path`.
    pub fn record_destroyed_by(&self, author: &Author, path: &str, began: Time) -> Result<()> {
        let mut spares = self.keeper.spares();
        let Some(hold) = spares.holds.iter_mut().find(|hold| hold.author == *author) else { return Ok(()) };
        hold.commands.push((began, self.store.now()));
        drop(spares);
        let mut pass = self.pass();
        pass.evidence.push(Evidence::Command(CommandSpan::throughout(author.clone())));
        self.settle_held(path, &pass)
    }

    /// Records what is left to record for the untraced invocations that have ended, and lets their spares go.
    pub(super) fn release_ended_holds(&self) -> Result<()> {
        let authors: Vec<Author> =
            self.keeper.spares().holds.iter().map(|hold| hold.author.clone()).collect();
        for author in authors {
            let run =
                author.run_id.as_ref().map(|id| self.store.read(|db| db.run(id))).transpose()?.flatten();
            if run.as_ref().is_some_and(|run| {
                !run.status.has_ended() && run.author().invocation_id == author.invocation_id
            }) {
                continue;
            }
            let mut pass = self.pass();
            // An agent's commands were recorded as each ended, but such a run is one command.
            if run.is_some_and(|run| run.kind == RunKind::Command) {
                pass.evidence.push(Evidence::Command(CommandSpan::throughout(author.clone())));
            }
            self.settle_held("", &pass)?;
            let mut spares = self.keeper.spares();
            spares.holds.retain(|hold| hold.author != author);
            if spares.holds.is_empty() {
                for spare in spares.by_path.values_mut() {
                    spare.is_held = false;
                }
            }
        }
        Ok(())
    }

    fn settle_held(&self, beneath: &str, pass: &Pass) -> Result<()> {
        let is_meant =
            |path: &str, spare: &Spare| spare.is_held && std::path::Path::new(path).starts_with(beneath);
        self.find_destinations(is_meant)?;
        self.settle(is_meant, pass)
    }

    /// No tracer has said where a file that is gone went, so it is looked for by its identity.
    fn find_destinations(&self, is_meant: impl Fn(&str, &Spare) -> bool) -> Result<()> {
        let root = self.jail.dir()?;
        let mut gone: HashMap<Identity, String> = HashMap::new();
        for (path, spare) in &self.keeper.spares().by_path {
            if is_meant(path, spare) && spare.lane == Lane::Unwatched {
                gone.extend(spare.identity().map(|identity| (identity, path.clone())));
            }
        }
        gone.retain(|_, path| Identity::at(&root, path).is_none());
        if gone.is_empty() {
            return Ok(());
        }
        for Candidate { path, identity, .. } in self.selector().candidates(&root, "")? {
            let mut spares = self.keeper.spares();
            if let Some(spare) = gone.get(&identity).and_then(|source| spares.by_path.get_mut(source)) {
                spare.destination = Some(path);
            }
        }
        Ok(())
    }

    /// Gives a path a spare, unless it has one that will do.
    pub(super) fn protect(&self, root: &Dir, threat: &Threat, claim: Claim, pulse: Pulse) {
        let Threat { path, lane: _, identity, need, ref destination } = *threat;
        let mut earlier = None;
        if let Some(spare) =
            self.keeper.spares().by_path.get_mut(path).filter(|spare| threat.is_met_by(spare))
        {
            claim.mark(spare, destination.as_ref());
            if !threat.is_repository() || spare.identity() != identity {
                return;
            }
            earlier = spare.original.clone();
        }
        let original = identity.map(|identity| {
            if threat.is_repository() {
                let is_untraced = matches!(claim, Claim::Untraced(_));
                let allowance = if is_untraced { UNTRACED_COPY_BYTES } else { u64::MAX };
                let mirror = RepositoryMirror { prunes: is_untraced, allowance, pulse, size: 0 };
                let earlier = earlier.unwrap_or(Original { identity, copy: Copy::Needless, size: 0 });
                return self.keeper.mirror_of(root, earlier, path, mirror);
            }
            let is_costly = need == Need::Write && identity.size > SMALL_FILE_BYTES;
            match is_costly.then(|| self.state_left_by(claim.author(), root, threat)).flatten() {
                Some(state) => Original::not_copied(identity, KeptState::Repeated, state),
                None => self.keeper.copy_of(root, path, identity, need, pulse),
            }
        });
        self.add_spare(threat, original, claim);
    }

    pub(super) fn add_spare(&self, threat: &Threat, original: Option<Original>, claim: Claim) {
        let mut new = Spare::new(original, threat.lane);
        let mut spares = self.keeper.spares();
        match spares.by_path.get_mut(threat.path) {
            // Another run's call came first, so this copy may have been made while that was writing.
            Some(spare) if threat.is_met_by(spare) && !threat.is_repository() => {
                claim.mark(spare, threat.destination.as_ref());
                return self.keeper.discard(&new);
            }
            Some(spare) if spare.identity() == threat.identity => {
                new = Spare { original: new.original, ..spare.clone() }
            }
            _ => {}
        }
        claim.mark(&mut new, threat.destination.as_ref());
        self.keeper.add(&mut spares, threat.path, new, claim.author());
    }

    /// The file's state, if the invocation's own last change left it so. What that change replaced is kept already.
    pub(super) fn state_left_by(&self, author: &Author, root: &Dir, threat: &Threat) -> Option<FileState> {
        let last = self.store.read(|db| db.changes_at(self.id, threat.path, ChangeId::ALL, 1)).ok()?.pop()?;
        let left = last.after.filter(|_| author.invocation_id.is_some() && last.credit.author == *author)?;
        let is_as_left =
            threat.lane == Lane::Watched || threat.identity?.state(root, threat.path).version == left.version;
        is_as_left.then_some(left)
    }
}

impl WriteLock<'_> {
    /// For an operation that is about to remove or replace these. It then records them, in whichever lane they are.
    pub(crate) fn protect(&self, author: &Author, candidates: &[Candidate], need: Need) -> Result<()> {
        let recorder = self.recorder;
        // What others have done to them so far is not this operation's.
        self.record_spares_at(candidates.iter().map(|it| it.path.as_str()), &recorder.pass())?;
        for candidate in candidates.iter().filter(|_| recorder.keeps_files()) {
            recorder.protect(&self.root, &Threat::to(candidate, need), Claim::Operation(author), &mut || {});
        }
        Ok(())
    }

    /// As [`Self::protect`], for one known file. It does nothing if the journal has the file's content.
    pub(crate) fn protect_known(&self, author: &Author, path: &str, size: u64, need: Need) -> Result<()> {
        if !is_secret(path) && size <= self.settings.max_file_bytes as u64 {
            return Ok(());
        }
        let found = Identity::at(&self.root, path).map(|identity| Candidate {
            path: path.into(),
            lane: Lane::Watched,
            identity,
        });
        self.protect(author, found.as_slice(), need)
    }
}
