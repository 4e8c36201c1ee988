//! Erases what runs have quoted of something that is being deleted.

use sidebench_error::Result;

use crate::db::Json;
use crate::{Db, Time};

/// How to recognise a quote, and what to leave of it.
pub struct Quotes<'a> {
    /// Text that every quote contains.
    pub mark: &'a str,
    /// The output of a tool call with one of these in its input is a quote, even if a pipe cut the mark off.
    pub commands: &'a [&'a str],
    /// Takes the quotes out of a prompt or an answer.
    pub revise: fn(&str) -> String,
}

impl Db<'_> {
    /// Erases quotes in the runs that had not ended by `since`, in the workspaces whose root `is_concerned`.
    pub fn erase_quotes(
        &self,
        quotes: &Quotes,
        since: Time,
        is_concerned: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let runs: Vec<(String, String)> = self.all(
            "SELECT runs.id, root FROM runs JOIN workspaces ON workspaces.id = workspace_id
             WHERE coalesce(ended_at, ?1) >= ?1",
            [since],
            |row| row.try_into(),
        )?;
        let runs = Json(Vec::from_iter(runs.iter().filter(|(_, root)| is_concerned(root)).map(|(id, _)| id)));
        let concerned = "IN (SELECT value FROM json_each(?1))";
        let Quotes { mark, commands, revise } = quotes;

        for (table, text, assignment) in [
            ("invocations", "prompt", "prompt = ?2"),
            ("messages", "body ->> 'text'", "body = json_replace(body, '$.text', ?2)"),
        ] {
            let sql =
                format!("SELECT rowid, {text} FROM {table} WHERE run_id {concerned} AND instr({text}, ?2)");
            for (id, text) in self.all(&sql, (&runs, mark), |row| <(i64, String)>::try_from(row))? {
                self.execute(
                    &format!("UPDATE {table} SET {assignment} WHERE rowid = ?1"),
                    (id, revise(&text)),
                )?;
            }
        }
        self.execute(
            &format!(
                "UPDATE messages SET body = json_replace(body, '$.output', NULL) WHERE run_id {concerned}
                 AND EXISTS (SELECT 1 FROM json_each(?2) WHERE instr(body ->> 'input', value))"
            ),
            (&runs, Json(commands)),
        )?;
        for (table, run_id, json, path) in [
            ("messages", "run_id", "body", "$.input"),
            ("messages", "run_id", "body", "$.output"),
            ("runs", "id", "reason", "$.stderr"),
            ("events", "run_id", "data", "$.reason.stderr"),
        ] {
            let sql = format!(
                "UPDATE {table} SET {json} = json_replace({json}, ?3, NULL)
                 WHERE {run_id} {concerned} AND instr({json} ->> ?3, ?2)"
            );
            self.execute(&sql, (&runs, mark, path))?;
        }
        Ok(())
    }
}
