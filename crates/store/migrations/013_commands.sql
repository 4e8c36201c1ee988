-- The command line of a `sidebench exec`, quoted as for a shell.
ALTER TABLE runs ADD COLUMN command TEXT;

-- Its prompt goes to the agent, and the steps that a playbook has left stay as they are.
ALTER TABLE invocations ADD COLUMN prompt_only INTEGER NOT NULL DEFAULT 0;

-- The undos that took back an undo.
CREATE TABLE redos (undo_id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
