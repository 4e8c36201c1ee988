//! Revises the credit of a recorded change when more evidence arrives.

use std::path::Path;

use sidebench_attribution::{Write, attribute};
use sidebench_error::Result;

use crate::db::{Json, Named};
use crate::{Author, Basis, Change, ChangeId, Credit, Db, Evidence};

impl Db<'_> {
    /// Weighs the evidence against the change's credit, and stores the result if that differs. Gives the change as it
    /// is now. `is_newest` says that its file has had no change since.
    pub fn add_evidence(&self, change: &Change, is_newest: bool, evidence: &Evidence) -> Result<Change> {
        // Other evidence may have come since the caller read it.
        let Some(change) = self.change(change.id)? else { return Ok(change.clone()) };
        let credit = change.credit_with(is_newest, evidence);
        if credit == change.credit {
            return Ok(change);
        }
        self.set_credit(change.id, &credit)?;
        if credit.author != change.credit.author {
            self.drop_destruction(change.id)?;
        }
        if change.credit.is_from_commit() {
            self.execute(
                "UPDATE changes SET head_move_id = NULL, git_steps = '[]' WHERE id = ?1",
                [change.id],
            )?;
        }
        let is_corrected_by_person = matches!(credit.basis, Basis::Assigned | Basis::Editor);
        if is_corrected_by_person || credit.is_by_tool {
            self.take_out_of_burst(change.id)?;
        }
        // Whether a write dropped others' lines depends on who made it. A person's correction withdraws no alarm.
        if !is_corrected_by_person {
            self.check_for_losses_again(change.id)?;
        }
        Ok(self.change(change.id)?.unwrap_or(change))
    }

    fn set_credit(&self, id: ChangeId, credit: &Credit) -> Result<()> {
        let Author { kind, name, run_id, invocation_id, candidates } = &credit.author;
        self.revise(id)?;
        self.execute(
            "UPDATE changes SET author_kind = ?2, author_name = ?3, run_id = ?4, invocation_id = ?5, candidates = ?6,
                certainty = ?7, basis = ?8, cause = ?9, is_by_tool = ?10 WHERE id = ?1",
            (
                id,
                Named(kind),
                name,
                run_id,
                invocation_id,
                Json(candidates),
                Named(credit.certainty),
                Named(credit.basis),
                Named(credit.cause),
                credit.is_by_tool,
            ),
        )?;
        self.execute("UPDATE events SET run_id = ?2 WHERE change_id = ?1", (id, run_id)).map(drop)
    }

    fn take_out_of_burst(&self, id: ChangeId) -> Result<()> {
        // A burst has the id of its first change, so the rest of it may need another.
        self.execute(
            "WITH rest AS MATERIALIZED (SELECT id FROM changes WHERE group_id = ?1 AND id != ?1
                AND workspace_id = (SELECT workspace_id FROM changes WHERE id = ?1))
             UPDATE changes SET group_id = (SELECT min(id) FROM rest) WHERE id IN rest",
            [id],
        )?;
        self.execute("UPDATE changes SET group_id = id WHERE id = ?1", [id]).map(drop)
    }
}

impl Change {
    /// The credit that [`Db::add_evidence`] would give it.
    pub fn credit_with(&self, is_newest: bool, evidence: &Evidence) -> Credit {
        let write = Write {
            file: &Path::new(&self.root).join(&self.path),
            recorded_at: self.at,
            cause: self.credit.cause,
            is_newest,
            earlier: Some(&self.credit),
        };
        attribute(&write, std::slice::from_ref(evidence))
    }
}
