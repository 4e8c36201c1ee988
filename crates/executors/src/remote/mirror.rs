//! Keeps the worktree and the far side the same. Each side's file is compared with what both last held.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use sidebench_attribution::CommandSpan;
use sidebench_error::{Code, Error, Result};
use sidebench_store::{Attribution, AuthorKind, Evidence, FileState, MessageBody, Moment, Run};

use super::link::{Cursors, Link};
use crate::pipe::duplex::Duplex;
use crate::pipe::transfers::{self, Outcome, Transfer};
use crate::pipe::wire::{Manifest, Request, Seen};

/// How often to look again at files that change while they are on their way.
const PASSES: usize = 8;

/// The transfers that one comparison of both sides calls for.
#[derive(Default)]
struct Plan {
    /// One round for each state that a file went through, so that the journal gets them all.
    pulls: Vec<Vec<Transfer>>,
    pushes: Vec<Transfer>,
    alike: Vec<(String, Option<FileState>)>,
    /// Changed on both sides: as `expected` here, and as `new` there.
    clashes: Vec<Transfer>,
}

/// What is left after a pass.
#[derive(Default)]
struct Rest {
    is_moving: bool,
    failure: Option<Error>,
}

impl Link {
    pub(crate) fn synchronise(&self) -> Result<()> {
        let mut cursors = self.cursors.lock();
        let mut rest = Rest::default();
        for _ in 0..PASSES {
            rest.is_moving = false;
            if let Err(error) = self.pass(&mut cursors, &mut rest) {
                self.is_copy_gone.fetch_or(error.code == Code::Deleted, Ordering::SeqCst);
                (cursors.dealt_with, rest.failure) = (None, Some(error));
            }
            if !rest.is_moving {
                break;
            }
        }
        let warning =
            rest.failure.as_ref().filter(|_| !self.pipe.is_lost()).map(|failure| failure.message.clone());
        if let Some(message) = warning.as_ref().filter(|_| warning != cursors.last_warning) {
            tracing::warn!("{} is not level with its executor: {message}", self.worktree.root());
        }
        cursors.last_warning = warning;
        rest.failure.map_or(Ok(()), Err)
    }

    pub(crate) fn synchronise_every_file(&self) -> Result<()> {
        self.cursors.lock().dealt_with = None;
        self.synchronise()
    }

    pub(crate) fn is_level(&self) -> bool {
        self.cursors.lock().undecided.is_empty()
    }

    fn pass(&self, cursors: &mut Cursors, rest: &mut Rest) -> Result<()> {
        let store = self.worktree.store();
        let id = self.worktree.id();
        let mut paths = std::mem::take(&mut cursors.undecided);
        let is_whole = cursors.dealt_with.is_none();
        let (here, since) = match cursors.dealt_with {
            Some((here, there)) => store.read(|db| {
                for (path, state) in db
                    .states_since(id, here)?
                    .into_iter()
                    .map(|(path, state, _)| (path, state))
                    .collect::<HashMap<_, _>>()
                {
                    if db.base(id, Moment::Mirrored, &path)? != state.map(FileState::portable) {
                        paths.insert(path);
                    }
                }
                Ok((db.newest_change_id()?, there))
            })?,
            None => {
                let Manifest { newest_change, files } = self.pipe.ask(&Request::List)?;
                store.read(|db| {
                    let agreed = db.bases(id, Moment::Mirrored)?;
                    paths.extend(
                        [files, db.known_states(id)?].iter().flat_map(|side| differing(side, &agreed)),
                    );
                    Ok((db.newest_change_id()?, newest_change))
                })?
            }
        };
        let mut watch_closely = self.worktree.recorder().activity().closely_watched();
        watch_closely.retain(|path| cursors.watched.insert(path.clone()));
        let seen: Seen = self.pipe.ask(&Request::Look { since, paths, watch_closely })?;
        let (there, head_log_bytes) = (seen.newest_change, seen.head_log_bytes);
        let Plan { pulls, pushes, alike, clashes } = self.plan(seen)?;

        // New ignore rules reveal files without a change to any of them.
        let mut moved = pulls.iter().flatten().chain(&pushes);
        let are_rules_new = !is_whole && moved.any(|it| it.path.rsplit('/').next() == Some(".gitignore"));
        self.agree(alike)?;
        for round in pulls {
            let stream = self.pipe.send(&Request::Fetch(round.clone()))?;
            self.pipe.answer::<()>(&stream)?;
            self.note_outcomes(transfers::receive(&self.worktree, &round, &stream)?, round, cursors, rest)?;
        }
        if !pushes.is_empty() {
            let stream = self.pipe.send(&Request::Put(pushes.clone()))?;
            // If sending is cut short, the answer says which files are missing.
            let _ = transfers::send(&self.worktree, &pushes, &stream);
            stream.end_output();
            self.note_outcomes(self.pipe.answer(&stream)?, pushes, cursors, rest)?;
        }
        for clash in clashes {
            self.resolve(&clash)?;
            cursors.undecided.insert(clash.path);
            rest.is_moving = true;
        }
        // A failure leaves the commits where they are, and a discard then names them.
        if std::mem::replace(&mut cursors.head_log_bytes, head_log_bytes) != head_log_bytes
            && let Err(error) = self.bring_commits()
        {
            tracing::warn!("the commits on {} were not brought here: {error}", self.pipe.transport.name);
        }
        cursors.dealt_with = (!are_rules_new).then_some((here, there));
        rest.is_moving |= are_rules_new;
        Ok(())
    }

    fn plan(&self, seen: Seen) -> Result<Plan> {
        let mut plan = Plan::default();
        let id = self.worktree.id();
        let run = self.note_tracing(&seen)?.author();
        let evidence = |(author, is_git)| match author {
            AuthorKind::Run => Some(Evidence::TracedCall { author: run.clone(), is_git }),
            // Another program on the far side wrote to the file at the same moment.
            AuthorKind::Ambiguous => Some(Evidence::Command(CommandSpan::throughout(run.clone()))),
            _ => None,
        };
        for (path, states) in seen.files {
            let agreed = self.worktree.store().read(|db| db.base(id, Moment::Mirrored, &path))?;
            let (here, Some(&(there, author))) = (self.worktree.files().state_at(&path)?, states.last())
            else {
                continue;
            };
            if here == there {
                plan.alike.extend((here != agreed).then_some((path, here)));
            } else if there == agreed {
                plan.pushes.push(Transfer { path, expected: there, new: here, evidence: None });
            } else if here == agreed {
                let new_states = states.rsplit(|(state, _)| *state == agreed).next().unwrap_or_default();
                plan.pulls.resize_with(plan.pulls.len().max(new_states.len()), Vec::new);
                let before = [here].into_iter().chain(new_states.iter().map(|(state, _)| *state));
                for ((expected, (new, author)), round) in before.zip(new_states).zip(&mut plan.pulls) {
                    round.push(Transfer {
                        path: path.clone(),
                        expected,
                        new: *new,
                        evidence: evidence(*author),
                    });
                }
            } else {
                plan.clashes.push(Transfer { path, expected: here, new: there, evidence: evidence(author) });
            }
        }
        Ok(plan)
    }

    fn note_tracing(&self, seen: &Seen) -> Result<Run> {
        let obstacle = seen.obstacle.as_deref();
        let store = self.worktree.store();
        let run = store.read(|db| db.stored_run(&self.pipe.transport.run_id))?;
        if obstacle.is_some() && run.attribution == Attribution::Traced {
            store.write(|db| db.set_attribution(&run.id, obstacle))?;
        }
        for text in &seen.warnings {
            store.write(|db| db.add_message(&run, &MessageBody::Notice { text: text.clone() }))?;
        }
        Ok(run)
    }

    fn note_outcomes(
        &self,
        outcomes: Vec<Outcome>,
        transfers: Vec<Transfer>,
        cursors: &mut Cursors,
        rest: &mut Rest,
    ) -> Result<()> {
        let mut put = Vec::new();
        for (outcome, Transfer { path, new, .. }) in outcomes.into_iter().zip(transfers) {
            match outcome {
                Outcome::Put => {
                    cursors.failed.remove(&path);
                    put.push((path, new));
                    continue;
                }
                Outcome::Overtaken => rest.is_moving = true,
                Outcome::Failed(_) if cursors.failed.insert(path.clone(), new) == Some(new) => {}
                Outcome::Failed(error) => {
                    let message = format!(
                        "{path} is not the same here and on {}: {}",
                        self.pipe.transport.name, error.message
                    );
                    rest.failure = Some(Error { message, ..error });
                }
            }
            cursors.undecided.insert(path);
        }
        self.agree(put)
    }

    pub(super) fn agree(&self, files: Vec<(String, Option<FileState>)>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let id = self.worktree.id();
        self.worktree.store().write(|db| {
            for (path, state) in &files {
                db.set_base(id, Moment::Mirrored, path, *state)?;
            }
            Ok(())
        })
    }
}

fn differing(side: &HashMap<String, FileState>, agreed: &HashMap<String, Option<FileState>>) -> Vec<String> {
    let differs = |path: &&String| {
        side.get(*path).map(|state| state.portable()) != agreed.get(*path).copied().flatten()
    };
    side.keys().chain(agreed.keys()).filter(differs).cloned().collect()
}
