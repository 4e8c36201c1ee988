//! Orders the steps of several files so that each finds its name free: removals first, then moves, then writes.

use std::collections::HashMap;

use sidebench_store::Step;
use sidebench_workspace::files::{Batch, PathState};
use sidebench_workspace::{is_respelling, is_secret};

use super::{FilePlan, KeptReason};

struct Order<'a> {
    batch: &'a Batch<'a>,
    steps: Vec<Step>,
    /// Whether a name is free after the steps so far, where that is not what the disk says.
    freed: HashMap<String, bool>,
}

pub(crate) fn order<'a>(batch: &'a Batch<'a>, plans: &mut [FilePlan]) -> Vec<Step> {
    let mut order = Order { batch, steps: vec![], freed: HashMap::new() };
    order.add_removals(plans);
    order.add_moves(plans);
    for plan in plans.iter_mut().filter(|plan| plan.target.is_some()) {
        order.add_write(plan);
    }
    order.steps
}

impl Order<'_> {
    fn is_free(&self, plan: &FilePlan, path: &str) -> bool {
        let on_disk = || match plan.target {
            Some(target) if plan.is_unwatched => self.batch.peek_unwatched(path, target.is_folder()),
            _ => self.batch.peek(path),
        };
        // Nothing is beneath a file or a symlink that has gone.
        let is_beneath_freed =
            || path.match_indices('/').any(|(end, _)| self.freed.get(&path[..end]) == Some(&true));
        self.freed
            .get(path)
            .copied()
            .unwrap_or_else(|| is_beneath_freed() || matches!(on_disk(), PathState::Nothing))
    }

    /// Where letter case does not count, a file stands in the way of its own other spelling.
    fn can_move(&self, plan: &FilePlan, from: &str, to: &str) -> bool {
        self.is_free(plan, to)
            || is_respelling(from, to) && matches!(self.batch.peek(to), PathState::Obstacle)
    }

    fn add_removals(&mut self, plans: &mut [FilePlan]) {
        let mut folders = Vec::new();
        for plan in plans {
            if plan.needs_a_write_that_its_mode_forbids() {
                plan.give_up(KeptReason::NotWritable);
            } else if let (Some(now), None) = (plan.now, plan.target) {
                let steps = if now.is_folder() { &mut folders } else { &mut self.steps };
                steps.extend(plan.steps_at(&plan.path));
                self.freed.insert(plan.path.clone(), true);
            }
        }
        // A folder goes after what is in it.
        self.steps.extend(folders.into_iter().rev());
    }

    /// One move can free the name that another needs.
    fn add_moves(&mut self, plans: &mut [FilePlan]) {
        // Each plan with where its file is by now.
        let mut waiting: Vec<(String, &mut FilePlan)> = Vec::new();
        for plan in plans
            .iter_mut()
            .filter(|plan| plan.now.is_some() && plan.target.is_some() && plan.destination.is_some())
        {
            waiting.push((plan.path.clone(), plan));
        }
        loop {
            let count = waiting.len();
            waiting.retain(|(from, plan)| {
                let Some(to) = plan.destination.as_ref().filter(|to| self.can_move(plan, from, to)) else {
                    return true;
                };
                self.add_move(plan, from, to);
                false
            });
            if waiting.len() < count {
                continue;
            }
            // Files that have swapped names wait for each other, until one steps aside.
            let Some((from, plan)) = in_a_cycle(&waiting).map(|at| &mut waiting[at]) else { break };
            let aside = format!("{from}.sidebench-swap");
            if !self.is_free(plan, &aside) {
                break;
            }
            self.add_move(plan, from, &aside);
            *from = aside;
        }
        for (_, plan) in waiting {
            plan.destination = None;
            plan.hold_back(KeptReason::PathTaken);
        }
    }

    fn add_move(&mut self, plan: &FilePlan, from: &str, to: &str) {
        self.freed.extend([(from.into(), true), (to.into(), false)]);
        let state = plan.now.or(plan.target);
        let is_unwatched = plan.is_unwatched;
        self.steps.push(Step {
            path: to.into(),
            from: Some(from.into()),
            before: state,
            after: state,
            is_unwatched,
            ..Step::default()
        });
    }

    fn add_write(&mut self, plan: &mut FilePlan) {
        let path = plan.destination.clone().unwrap_or_else(|| plan.path.clone());
        if plan.holds_a_secret && !is_secret(&path) {
            plan.give_up(KeptReason::PathTaken);
        } else if plan.now.is_some() {
            self.steps.extend(plan.steps_at(&path));
        } else if !self.is_free(plan, &path)
            && !self.batch.is_vacated(&path, |file| self.freed.get(file) == Some(&true))
        {
            plan.give_up_all(KeptReason::PathTaken);
        } else {
            // A file that was moved and then deleted comes back by the same way, so that its history follows.
            let may_go_via =
                self.is_free(plan, &plan.path) && (!plan.holds_a_secret || is_secret(&plan.path));
            let via = if may_go_via { &plan.path } else { &path };
            self.steps.extend(plan.steps_at(via));
            if *via != path {
                self.add_move(plan, via, &path);
            }
            self.freed.insert(path, false);
        }
    }
}

/// The index of a move that waits, through others, for its own file's name.
fn in_a_cycle(waiting: &[(String, &mut FilePlan)]) -> Option<usize> {
    let by_name: HashMap<&String, usize> =
        waiting.iter().enumerate().map(|(at, (name, _))| (name, at)).collect();
    let blocker = |at: &usize| by_name.get(waiting[*at].1.destination.as_ref()?).copied();
    (0..waiting.len()).find(|start| {
        std::iter::successors(blocker(start), blocker).take(waiting.len()).any(|at| at == *start)
    })
}
