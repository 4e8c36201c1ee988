//! A point in a workspace's history.

use sidebench_error::{Code, Error, Result};
use sidebench_store::{ChangeId, Time};
use sidebench_workspace::Workspace;

use crate::selection::change_in;

#[derive(Clone, Copy)]
pub(crate) struct Moment {
    /// The changes from this id on came after it.
    pub(crate) first_later: ChangeId,
    pub(crate) time: Time,
}

impl Moment {
    /// From a time, or from the change that it is just before. The caller has caught up.
    pub(crate) fn of(workspace: &Workspace, time: Option<Time>, before: Option<ChangeId>) -> Result<Self> {
        workspace.store().read(|db| match (time, before) {
            (Some(time), None) if time > db.now => {
                Err(Error::invalid("that time has not come yet", "Give one in the past."))
            }
            (Some(time), None) => {
                Ok(Self { first_later: db.newest_change_before(Time(time.0 + 1))?.next(), time })
            }
            (None, Some(id)) => Ok(Self { first_later: id, time: change_in(db, workspace, id)?.at }),
            _ => Err(Error::invalid(
                "it is not clear which moment is meant",
                "Send either a time or a change's id.",
            )
            .only_for_programs()),
        })
    }

    /// Fails if changes that came after it have been dropped, since the files of then can no longer be worked out.
    pub(super) fn require_known(self, workspace: &Workspace) -> Result<Self> {
        match workspace.store().read(|db| db.last_dropped(workspace.id()))? {
            Some((dropped, until)) if dropped >= self.first_later => Err(Error::new(
                Code::NotStored,
                format!("the history goes back only to {until}"),
                "Choose a later moment. journal_days and journal_max_bytes say how much is kept.",
            )),
            _ => Ok(self),
        }
    }
}
