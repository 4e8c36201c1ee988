//! Makes a spare of each file that a traced call is about to destroy, while the call waits.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use cap_std::fs::{Dir, MetadataExt};
use sidebench_attribution::traced::{Act, Touch, TracedWriter};
use sidebench_attribution::{Author, CommandSpan, Evidence};
use sidebench_error::Result;
use sidebench_store::{ChangeId, Kept, KeptState, NewChange, Omitted, Time, is_escaped, unescape_path};
use sidebench_trace::Missed;

use super::protecting::{Claim, Threat};
use super::{Recorder, Rows};
use crate::disk::{Identity, is_repository_at};
use crate::jail::repository_around;
use crate::keep::{Lane, Need, Original, Pulse, Selector, Spare, TracedCall, database_family};
use crate::secrets::is_secret;

/// What is remembered of one tracer's calls.
pub(super) struct TracedSpares<'a> {
    recorder: &'a Recorder,
    pub(super) selector: Selector<'a>,
    author: Option<Author>,
    /// Hashes of the unwatched paths that the invocation has created. There may be millions.
    created: HashSet<u64>,
    hasher: RandomState,
    /// Each thread that has removed something from a repository, with that repository. It was mirrored then.
    removers: HashSet<(u32, String)>,
    /// A spare's file has been renamed or deleted, which has to be recorded before the next call goes ahead.
    has_unrecorded_name: bool,
}

impl<'a> TracedSpares<'a> {
    pub(super) fn new(recorder: &'a Recorder) -> Self {
        Self {
            recorder,
            selector: recorder.selector(),
            author: None,
            created: HashSet::new(),
            hasher: RandomState::new(),
            removers: HashSet::new(),
            has_unrecorded_name: false,
        }
    }

    pub(super) fn before_call(&mut self, call: &TracedCall, touches: &[Touch], pulse: Pulse) -> Result<()> {
        let recorder = self.recorder;
        if self.author.as_ref() != Some(&call.writer.author) {
            *self = Self {
                author: Some(call.writer.author.clone()),
                has_unrecorded_name: self.has_unrecorded_name,
                ..Self::new(recorder)
            };
        }
        let root = recorder.jail.dir()?;
        // A deletion is recorded as one, also if a new file takes the name at once.
        let is_gone = |touch: &Touch| {
            let spare =
                recorder.keeper.spares().by_path.get(&touch.path).map(|it| (it.lane, it.original.is_some()));
            spare == Some((Lane::Unwatched, true)) && Identity::at(&root, &touch.path).is_none()
        };
        self.has_unrecorded_name |= touches.iter().any(is_gone);
        self.settle_earlier(call, touches)?;
        for (index, touch) in touches.iter().enumerate() {
            let source = touches[..index].last().filter(|_| touch.act == Act::Arrive);
            let destination =
                touches.get(index + 1).filter(|_| touch.act == Act::Move).map(|to| to.path.as_str());
            let identity = Identity::at(&root, &touch.path);
            let repository = repository_around(&touch.path).filter(|repository| root.is_dir(repository));
            match (touch.act, repository) {
                (Act::Inherit | Act::SetMode, _) => {}
                (_, Some(repository)) if !may_remove_repository(call, touches, repository) => {}
                (_, Some(repository)) => {
                    let destination = destination.filter(|_| repository == touch.path);
                    self.before_removal_in(&root, repository, destination, call, pulse);
                }
                (Act::RemoveFolder, _) => self.before_folder_removal(&root, &touch.path, identity, call),
                (Act::Move, _) if touch.is_folder => {
                    self.before_folder_move(&root, &touch.path, destination, call, pulse)?
                }
                _ if touch.is_folder => {}
                _ => {
                    self.before_file_call(&root, touch, destination, call, pulse)?;
                    if identity.is_none() || source.is_some() {
                        // A file that was kept under its old name is no more the run's own under the new one.
                        let is_own = source
                            .is_none_or(|from| !recorder.keeper.spares().by_path.contains_key(&from.path));
                        self.set_created(
                            &touch.path,
                            is_own && (identity.is_none() || self.is_created(&touch.path)),
                        );
                    }
                }
            }
        }
        Ok(())
    }

    /// Records what others have done to these paths, so that it does not pass for this call's doing.
    fn settle_earlier(&mut self, call: &TracedCall, touches: &[Touch]) -> Result<()> {
        let has_unrecorded_name = std::mem::take(&mut self.has_unrecorded_name);
        let is_others =
            |spare: &Spare| spare.call.as_ref().is_none_or(|it| it.writer.author != call.writer.author);
        let spares = self.recorder.keeper.spares();
        let is_contested = touches.iter().any(|touch| spares.by_path.get(&touch.path).is_some_and(is_others));
        drop(spares);
        if !has_unrecorded_name && !is_contested {
            return Ok(());
        }
        let is_due = |path: &str, spare: &Spare| {
            has_unrecorded_name && spare.call.is_some()
                || is_others(spare) && touches.iter().any(|touch| touch.path == path)
        };
        self.recorder.settle(is_due, &self.recorder.pass())
    }

    fn is_created(&self, path: &str) -> bool {
        self.created.contains(&self.hasher.hash_one(path))
    }

    fn set_created(&mut self, path: &str, is_created: bool) {
        let hash = self.hasher.hash_one(path);
        if is_created {
            self.created.insert(hash)
        } else {
            self.created.remove(&hash)
        };
    }

    /// A link will not do for a file that goes where writes to it are not announced.
    fn need_of_rename(&mut self, destination: Option<&str>) -> Need {
        if destination.is_some_and(|to| !self.selector.is_in_skipped_folder(to)) {
            Need::Removal
        } else {
            Need::Write
        }
    }

    fn before_file_call(
        &mut self,
        root: &Dir,
        touch: &Touch,
        destination: Option<&str>,
        call: &TracedCall,
        pulse: Pulse,
    ) -> Result<()> {
        let need = match touch.act {
            Act::Move => self.need_of_rename(destination),
            Act::Leave | Act::Arrive => Need::Removal,
            _ => Need::Write,
        };
        let family =
            database_family(root, &touch.path).filter(|_| touch.act == Act::Open || need == Need::Removal);
        if touch.act != Act::Append {
            let is_others = |path: &&String| {
                !self.recorder.watcher.traced(|traced| traced.is_written_only_by(path, &call.writer.author))
            };
            self.recorder.record_unfinished(
                &call.writer.author,
                family.iter().flatten().chain([&touch.path]).filter(is_others),
            )?;
        }
        self.protect_file(root, &touch.path, touch.act, need, destination, call, pulse)?;
        // A write to any file of a database may be followed by writes to the others, through descriptors already open.
        if touch.act == Act::Open {
            for path in family.iter().flatten().filter(|path| **path != touch.path) {
                self.protect_file(root, path, Act::Open, need, None, call, pulse)?;
            }
        }
        Ok(())
    }

    #[expect(clippy::too_many_arguments, reason = "they are the parts of one call")]
    fn protect_file(
        &mut self,
        root: &Dir,
        path: &str,
        act: Act,
        need: Need,
        destination: Option<&str>,
        call: &TracedCall,
        pulse: Pulse,
    ) -> Result<()> {
        let recorder = self.recorder;
        let claim = Claim::Traced(call);
        let identity = Identity::at(root, path);
        let has_spare = recorder.keeper.spares().by_path.get(path).is_some_and(Spare::expects_change);
        if identity.is_none() && !has_spare && self.selector.is_followed(path) {
            return Ok(());
        }
        let Some(lane) = self.selector.lane_of_file(path, identity.map_or(0, |it| it.size))? else {
            return Ok(());
        };
        let threat = Threat { path, lane, identity, need, destination: destination.map(Into::into) };
        let is_wanted = match (lane, identity) {
            _ if has_spare => true,
            (Lane::Watched, None) => false,
            (Lane::Watched, Some(_)) => act != Act::Append || is_secret(path),
            (Lane::Unwatched, _)
                if is_secret(path) || is_escaped(path) && !self.selector.rules.ignores(path, false) =>
            {
                true
            }
            (Lane::Unwatched, _) if self.has_recorded(path, &call.writer.author)? => true,
            (Lane::Unwatched, None) => match database_family(root, path) {
                Some([database, ..]) => {
                    !self.is_created(&database)
                        || recorder.keeper.spares().by_path.contains_key(&database)
                        || self.has_recorded(&database, &call.writer.author)?
                }
                None => false,
            },
            (Lane::Unwatched, Some(_)) => act != Act::Append && !self.is_created(path),
        };
        if !is_wanted {
            return Ok(());
        }
        self.has_unrecorded_name |= destination.is_some();
        match identity.filter(|_| act == Act::Append && !has_spare && !is_secret(path)) {
            // An append destroys nothing. It is recorded only so that an undo still knows the file as the run left it.
            Some(identity) => {
                if let Some(state) = recorder.state_left_by(&call.writer.author, root, &threat) {
                    recorder.add_spare(
                        &threat,
                        Some(Original::not_copied(identity, KeptState::Repeated, state)),
                        claim,
                    );
                }
            }
            None => recorder.protect(root, &threat, claim, pulse),
        }
        Ok(())
    }

    /// Whether the path's last change is this invocation's, so that what it does there next belongs in the journal too.
    fn has_recorded(&self, path: &str, author: &Author) -> Result<bool> {
        let Recorder { store, id, .. } = self.recorder;
        store.read(|db| {
            let moved =
                db.last_move_from(*id, path, ChangeId::MAX)?.map(|(change_id, _)| db.change(change_id));
            let mut last = db.changes_at(*id, path, ChangeId::ALL, 1)?;
            last.extend(moved.transpose()?.flatten());
            Ok(last
                .iter()
                .max_by_key(|change| change.id)
                .is_some_and(|change| change.credit.author == *author))
        })
    }

    fn before_folder_removal(
        &mut self,
        root: &Dir,
        path: &str,
        identity: Option<Identity>,
        call: &TracedCall,
    ) {
        if !is_made_by(&call.writer, identity) && self.selector.takes_folder(path) {
            let threat =
                Threat { path, lane: Lane::Unwatched, identity, need: Need::Removal, destination: None };
            self.recorder.protect(root, &threat, Claim::Traced(call), &mut || {});
        }
    }

    /// Without a `destination`, the folder leaves the workspace.
    fn before_folder_move(
        &mut self,
        root: &Dir,
        folder: &str,
        destination: Option<&str>,
        call: &TracedCall,
        pulse: Pulse,
    ) -> Result<()> {
        for candidate in self.selector.candidates(root, folder)? {
            let destination = destination.map(|to| format!("{to}{}", &candidate.path[folder.len()..]));
            let is_own = match candidate.identity {
                identity if identity.is_folder() => is_made_by(&call.writer, Some(identity)),
                _ => candidate.lane == Lane::Unwatched && self.is_created(&candidate.path),
            };
            if let Some(to) = &destination {
                self.set_created(to, is_own);
            }
            if !is_own {
                self.has_unrecorded_name |= destination.is_some();
                let need = self.need_of_rename(destination.as_deref());
                let threat = Threat { destination, ..Threat::to(&candidate, need) };
                self.recorder.protect(root, &threat, Claim::Traced(call), pulse);
            }
            pulse();
        }
        Ok(())
    }

    /// The first removal may be the start of `rm -rf .git`, so the whole repository is mirrored.
    fn before_removal_in(
        &mut self,
        root: &Dir,
        path: &str,
        destination: Option<&str>,
        call: &TracedCall,
        pulse: Pulse,
    ) {
        let claim = Claim::Traced(call);
        let is_new_remover = self.removers.insert((call.thread.id, path.into()));
        if let Some(spare) = self.recorder.keeper.spares().by_path.get_mut(path).filter(|_| !is_new_remover) {
            return claim.mark(spare, None);
        }
        let identity = Identity::at(root, path);
        let parent = crate::jail::split(path).0;
        let is_wanted = parent.is_empty() || self.selector.takes_folder(parent);
        if is_wanted && !is_made_by(&call.writer, identity) && is_repository_at(root, path) {
            let threat = Threat {
                path,
                lane: Lane::Unwatched,
                identity,
                need: Need::Removal,
                destination: destination.map(Into::into),
            };
            self.recorder.protect(root, &threat, claim, pulse);
        }
    }

    /// Records the files that calls destroyed while the daemon was away as not kept.
    pub(super) fn record_missed(&mut self, author: &Author, since: Time, missed: &[Missed]) -> Result<()> {
        let recorder = self.recorder;
        let lock = recorder.write_lock()?;
        let mut pass = recorder.pass();
        pass.evidence.push(Evidence::Command(CommandSpan::throughout(author.clone())));
        let mut rows = Rows::default();
        for Missed { path, size } in missed {
            let Some(size) = *size else { continue };
            let now = Identity::at(&lock.root, path);
            if let Some(change) = recorder.store.read(|db| db.first_change_since(recorder.id, path, since))? {
                let is_stored = matches!(change.summary.omitted, None | Some(Omitted::Binary));
                if !is_stored && change.kept.is_none() && change.before.is_some() && change.changes_content()
                {
                    recorder.store.write(|db| db.mark_as_missed(change.id, size))?;
                }
                continue;
            }
            if recorder.keeper.spares().by_path.contains_key(path)
                || self.is_created(path)
                || self.selector.lane_of_file(path, size)? != Some(Lane::Unwatched)
            {
                continue;
            }
            // A file that was renamed onto the path keeps its older time of modification.
            let metadata = lock.root.symlink_metadata(unescape_path(path)).ok();
            let changed_at = metadata.map(|it| Time(it.ctime() * 1000 + it.ctime_nsec() / 1_000_000));
            if changed_at.is_none_or(|time| time.plus(super::compare::CLOCK_TICK) >= since) {
                let after = now.map(|now| now.state(&lock.root, path));
                let before = Identity::unseen(size).state_by_time();
                let mut change =
                    NewChange::new(path, Some(before), after, &recorder.credit(path, &pass, None));
                change.kept = Some(Kept { size, state: KeptState::Missed, name: None });
                rows.add_unwatched(change, None);
            }
        }
        lock.commit_found(&rows)
    }
}

/// The tracer passes over git's own work in `.git` too, but only once it has been told of that folder.
fn may_remove_repository(call: &TracedCall, touches: &[Touch], repository: &str) -> bool {
    sidebench_trace::may_remove_repository(call.thread.id, touches)
        || touches[0].act == Act::Move && touches[0].path == repository
}

fn is_made_by(writer: &TracedWriter, folder: Option<Identity>) -> bool {
    folder.is_none_or(|folder| folder.born_at.is_some_and(|born_at| born_at >= writer.since))
}
