-- The branch that the workspace was on, or HEAD if it was on none. Null if that is not known.
ALTER TABLE worktrees ADD COLUMN start_branch TEXT;

-- How many files an apply would change, as of the change counted_through. A later change in the worktree, or to one of
-- counted_paths in the workspace, calls for a new count.
ALTER TABLE worktrees DROP COLUMN applied_through;
ALTER TABLE worktrees ADD COLUMN to_apply INTEGER;
ALTER TABLE worktrees ADD COLUMN counted_through INTEGER;
ALTER TABLE worktrees ADD COLUMN counted_paths TEXT NOT NULL DEFAULT '[]';

-- Set on the steps of an apply.
ALTER TABLE undo_steps ADD COLUMN source TEXT;
ALTER TABLE undo_steps ADD COLUMN applying TEXT NOT NULL DEFAULT 'null';

ALTER TABLE attention ADD COLUMN line INTEGER;
ALTER TABLE attention ADD COLUMN stash TEXT NOT NULL DEFAULT 'null';

-- For a file that has been applied: the newest change at that moment, and its name in the workspace.
ALTER TABLE bases ADD COLUMN arrived_at INTEGER;
ALTER TABLE bases ADD COLUMN arrived_as TEXT;
UPDATE bases SET arrived_at = (
    SELECT coalesce(max(id) FILTER (WHERE bases.path IN (changes.path, from_path)), max(id))
    FROM worktrees JOIN changes USING (run_id) WHERE worktrees.workspace_id = bases.workspace_id AND cause = 'apply'
) WHERE moment = 'applied';
