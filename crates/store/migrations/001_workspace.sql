-- Times are Unix milliseconds. Paths are relative to their workspace's root.
-- A version is the first 16 bytes of the BLAKE3 hash of a file's bytes.

CREATE TABLE workspaces (
    id             INTEGER PRIMARY KEY,
    root           TEXT NOT NULL UNIQUE,
    is_open        INTEGER NOT NULL,
    scanned_at     INTEGER,                   -- when the last complete scan began; null until the baseline is taken
    head           TEXT,                      -- the commit that git's HEAD was last seen at
    judged_through INTEGER NOT NULL DEFAULT 0 -- the newest change that was checked for dropped lines
) STRICT;

CREATE TABLE trust (
    root       TEXT PRIMARY KEY,
    granted_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE tabs (
    id           INTEGER PRIMARY KEY, -- gives the opening order
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    path         TEXT NOT NULL,
    UNIQUE (workspace_id, path)
) STRICT;

CREATE TABLE expanded_folders (
    id           INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    path         TEXT NOT NULL,
    UNIQUE (workspace_id, path)
) STRICT;

CREATE TABLE blobs (
    version BLOB NOT NULL UNIQUE,
    used_at INTEGER NOT NULL,
    zstd    BLOB NOT NULL
) STRICT;

-- What each file held when it was last looked at.
CREATE TABLE files (
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    path         TEXT NOT NULL,
    version      BLOB NOT NULL,
    mode         INTEGER NOT NULL, -- st_mode; the content of a symlink is its target
    stamp        INTEGER,          -- a hash of the stat fields; null if too fresh to be trusted
    git_object   BLOB,             -- set if git holds these bytes, so that no blob does
    PRIMARY KEY (workspace_id, path)
) STRICT, WITHOUT ROWID;

-- Overwrites in place (hard links) that a crash could leave half done.
CREATE TABLE pending_writes (
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    path         TEXT NOT NULL,
    before       BLOB NOT NULL,
    after        BLOB NOT NULL,
    PRIMARY KEY (workspace_id, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    id                 TEXT PRIMARY KEY,
    workspace_id       INTEGER NOT NULL REFERENCES workspaces,
    token_id           TEXT NOT NULL,
    kind               TEXT NOT NULL,
    title              TEXT NOT NULL,
    agent              TEXT,
    playbook           TEXT,
    schedule_id        TEXT,
    executor           TEXT,
    permissions        TEXT,
    timeout_s          INTEGER,
    idempotency_key    TEXT,
    status             TEXT NOT NULL,
    reason             TEXT NOT NULL DEFAULT 'null', -- JSON, as the next four are
    plan               TEXT NOT NULL DEFAULT 'null',
    definitions        TEXT NOT NULL DEFAULT '[]',
    usage              TEXT NOT NULL DEFAULT 'null',
    pending_permission TEXT NOT NULL DEFAULT 'null',
    invocation_id      TEXT NOT NULL DEFAULT '',
    session_id         TEXT,
    pid                INTEGER,
    pid_started        INTEGER, -- Unix seconds
    exit_code          INTEGER,
    created_at         INTEGER NOT NULL,
    ended_at           INTEGER,
    UNIQUE (workspace_id, idempotency_key)
) STRICT;
CREATE INDEX runs_by_token ON runs (token_id);
CREATE INDEX runs_by_session ON runs (session_id) WHERE session_id IS NOT NULL;
CREATE INDEX runs_by_pid ON runs (pid) WHERE pid IS NOT NULL;
CREATE INDEX live_runs ON runs (workspace_id) WHERE ended_at IS NULL;

CREATE TABLE invocations (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL REFERENCES runs,
    prompt     TEXT,
    comments   TEXT NOT NULL, -- a JSON array
    status     TEXT NOT NULL,
    started_at INTEGER,
    ended_at   INTEGER
) STRICT;
CREATE INDEX invocations_by_run ON invocations (run_id);

CREATE TABLE messages (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id        TEXT NOT NULL REFERENCES runs,
    invocation_id TEXT NOT NULL,
    at            INTEGER NOT NULL,
    body          TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX messages_by_run ON messages (run_id);

CREATE TABLE definition_versions (
    root    TEXT NOT NULL, -- empty for the home
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    version INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    by_name TEXT,
    message TEXT,
    content TEXT NOT NULL,
    PRIMARY KEY (root, kind, name, version)
) STRICT;

CREATE TABLE schedules (
    id              TEXT PRIMARY KEY,
    workspace_id    INTEGER NOT NULL REFERENCES workspaces,
    name            TEXT NOT NULL,
    trigger         TEXT NOT NULL, -- JSON, as the next is
    launch          TEXT NOT NULL,
    missed          TEXT NOT NULL,
    overlap         TEXT NOT NULL,
    max_runs        INTEGER,
    fired           INTEGER NOT NULL,
    enabled         INTEGER NOT NULL,
    next_fire_at    INTEGER,
    settled_through INTEGER NOT NULL,
    created_at      INTEGER NOT NULL
) STRICT;

CREATE TABLE firings (
    id          INTEGER PRIMARY KEY,
    schedule_id TEXT NOT NULL REFERENCES schedules ON DELETE CASCADE,
    at          INTEGER NOT NULL,
    due_at      INTEGER,
    outcome     TEXT NOT NULL,
    reason      TEXT NOT NULL, -- JSON
    run_id      TEXT REFERENCES runs
) STRICT;
CREATE INDEX firings_by_schedule ON firings (schedule_id);

CREATE TABLE attention (
    id           TEXT PRIMARY KEY,
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    kind         TEXT NOT NULL,
    title        TEXT NOT NULL,
    run_id       TEXT REFERENCES runs,
    schedule_id  TEXT,
    path         TEXT,
    change_id    INTEGER,
    conflicts    TEXT NOT NULL, -- a JSON array, as the next is
    lines        TEXT NOT NULL,
    base_version BLOB,
    state        TEXT NOT NULL,
    note         TEXT,
    until        INTEGER,
    revision     INTEGER NOT NULL,
    created_at   INTEGER NOT NULL,
    gone_at      INTEGER
) STRICT;
CREATE INDEX live_attention ON attention (workspace_id) WHERE gone_at IS NULL;

CREATE TABLE attention_steps (
    item_id  TEXT NOT NULL REFERENCES attention ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    by_name  TEXT NOT NULL,
    state    TEXT NOT NULL,
    note     TEXT,
    until    INTEGER,
    PRIMARY KEY (item_id, revision)
) STRICT, WITHOUT ROWID;

CREATE TABLE tokens (
    id                  TEXT PRIMARY KEY,
    digest              BLOB NOT NULL UNIQUE,
    name                TEXT NOT NULL,
    kind                TEXT NOT NULL,
    scopes              TEXT NOT NULL, -- a JSON array
    workspace_id        INTEGER REFERENCES workspaces, -- its confinement
    run_id              TEXT,
    active_workspace_id INTEGER REFERENCES workspaces,
    created_at          INTEGER NOT NULL
) STRICT;

-- The text of a file as a caller last saw it.
CREATE TABLE sightings (
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    path         TEXT NOT NULL,
    viewer       TEXT NOT NULL, -- a run's id, or a token's
    version      BLOB NOT NULL,
    unread       TEXT NOT NULL, -- a JSON array of the line ranges that it was not shown
    result       BLOB,          -- what its last write left on disk, if that is more than it sent
    result_shown INTEGER NOT NULL,
    at           INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, path, viewer)
) STRICT, WITHOUT ROWID;
CREATE INDEX sightings_by_viewer ON sightings (viewer);

CREATE TABLE run_reads (
    run_id TEXT NOT NULL REFERENCES runs,
    path   TEXT NOT NULL,
    PRIMARY KEY (run_id, path)
) STRICT, WITHOUT ROWID;

-- What an undo has still to do. Each row goes in the transaction that records its change.
CREATE TABLE undo_steps (
    id             INTEGER PRIMARY KEY,
    workspace_id   INTEGER NOT NULL REFERENCES workspaces,
    undo_id        TEXT NOT NULL,
    cause          TEXT NOT NULL,
    path           TEXT NOT NULL,
    from_path      TEXT,
    before_version BLOB,
    before_mode    INTEGER,
    after_version  BLOB,
    after_mode     INTEGER,
    reverts        TEXT NOT NULL,
    repairs        INTEGER
) STRICT;

CREATE TABLE changes (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    at             INTEGER NOT NULL,
    workspace_id   INTEGER NOT NULL REFERENCES workspaces,
    path           TEXT NOT NULL,
    kind           TEXT NOT NULL,
    from_path      TEXT,
    author_kind    TEXT NOT NULL,
    author_name    TEXT NOT NULL,
    run_id         TEXT REFERENCES runs,
    invocation_id  TEXT,
    candidates     TEXT NOT NULL, -- a JSON array
    certainty      TEXT NOT NULL,
    cause          TEXT NOT NULL,
    before_version BLOB, -- null for a created file, and where the earlier bytes were never seen
    before_mode    INTEGER,
    after_version  BLOB,
    after_mode     INTEGER,
    added          INTEGER NOT NULL,
    removed        INTEGER NOT NULL,
    truncated      INTEGER NOT NULL,
    omitted        TEXT,
    group_id       INTEGER NOT NULL, -- the id of the first change of its burst
    undo_id        TEXT,
    reverts        TEXT NOT NULL, -- JSON: for each hunk that an undo took out, its [change id, part] pairs
    repairs        INTEGER,       -- the stale write whose dropped lines it put back
    head_move      TEXT,          -- set if it was its file's newest when HEAD moved to other content for that file
    meant_version  BLOB,          -- what a stale write should have written, if others wrote before its repair,
    meant_through  INTEGER,       -- and the last of those others
    patch          TEXT NOT NULL
) STRICT;
CREATE INDEX changes_by_path ON changes (workspace_id, path, id);
CREATE INDEX changes_by_group ON changes (workspace_id, group_id);
CREATE INDEX changes_by_origin ON changes (workspace_id, from_path, id) WHERE from_path IS NOT NULL;
CREATE INDEX changes_by_run ON changes (run_id, path) WHERE run_id IS NOT NULL;
CREATE INDEX changes_by_undo ON changes (undo_id) WHERE undo_id IS NOT NULL;

CREATE TABLE events (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    at           INTEGER NOT NULL,
    type         TEXT NOT NULL,
    workspace_id INTEGER REFERENCES workspaces,
    run_id       TEXT,
    data         TEXT,    -- JSON, or null when the data is the change or the message below
    change_id    INTEGER,
    message_id   INTEGER
) STRICT;
CREATE INDEX events_by_change ON events (change_id) WHERE change_id IS NOT NULL;
