-- The copy of a workspace in which a run outside `local` works. It is a workspace too, with a journal of its own.
CREATE TABLE worktrees (
    run_id          TEXT PRIMARY KEY REFERENCES runs,
    workspace_id    INTEGER NOT NULL UNIQUE REFERENCES workspaces,
    executor        TEXT NOT NULL, -- JSON: its settings when they were last used
    start_commit    TEXT,          -- null for the copy of a plain folder
    start_change    INTEGER NOT NULL, -- the newest change when it was copied
    far_side        TEXT NOT NULL DEFAULT 'null', -- JSON; null until a remote executor has answered
    applied_at      INTEGER,
    applied_through INTEGER,       -- the newest change when all of it was last applied
    discarded_at    INTEGER,
    checked_at      INTEGER,       -- when the clean-up last looked at it,
    kept_because    TEXT           -- and why it left it
) STRICT;

-- What a worktree's files held at a moment that later merges start from.
CREATE TABLE bases (
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    moment       TEXT NOT NULL, -- start, applied or mirrored
    path         TEXT NOT NULL,
    version      BLOB,          -- null if an apply deleted the file
    mode         INTEGER,
    PRIMARY KEY (workspace_id, moment, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE preferences (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
