-- Counts the corrections to recorded changes. A change has the count at which it was last corrected.
ALTER TABLE workspaces ADD COLUMN revisions INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN revision INTEGER;
CREATE INDEX revised_changes ON changes (workspace_id, path, revision) WHERE revision IS NOT NULL;
CREATE INDEX moves_by_path ON changes (workspace_id, path, id) WHERE from_path IS NOT NULL;

-- A file's lines with their identities and authors, as of one of its changes.
CREATE TABLE weaves (
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    path         TEXT NOT NULL,
    through      INTEGER NOT NULL,
    checksum     BLOB NOT NULL,
    zstd         BLOB NOT NULL, -- of the Woven, in postcard's format
    UNIQUE (workspace_id, path, through)
) STRICT;

-- JSON: the added lines that came from another file. And where removed lines went.
ALTER TABLE changes ADD COLUMN imports TEXT NOT NULL DEFAULT '[]';
ALTER TABLE changes ADD COLUMN exported_to TEXT;

CREATE TABLE head_moves (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    action       TEXT NOT NULL,
    summary      TEXT NOT NULL,
    origin       TEXT NOT NULL,
    run_name     TEXT,
    files        INTEGER NOT NULL DEFAULT 0
) STRICT;
ALTER TABLE changes RENAME COLUMN head_move TO head_mark;
ALTER TABLE changes ADD COLUMN head_move_id INTEGER;
CREATE INDEX changes_by_head_move ON changes (head_move_id) WHERE head_move_id IS NOT NULL;
-- JSON: the parts of the change that git brought from commits.
ALTER TABLE changes ADD COLUMN git_steps TEXT NOT NULL DEFAULT '[]';
-- The stash commit that holds what the change took away.
ALTER TABLE changes ADD COLUMN stash TEXT;

-- How far the moves of each repository in a workspace have been accounted for.
CREATE TABLE git_positions (
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    folder       TEXT NOT NULL, -- empty for the repository around the root
    position     TEXT NOT NULL, -- JSON
    PRIMARY KEY (workspace_id, folder)
) STRICT, WITHOUT ROWID;
INSERT INTO git_positions SELECT id, '', json_object('head', head) FROM workspaces WHERE head IS NOT NULL;
ALTER TABLE workspaces DROP COLUMN head;

-- A change that dropped others' lines. The open ones of one command are one attention item.
CREATE TABLE losses (
    change_id    INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    item_id      TEXT NOT NULL,
    is_open      INTEGER NOT NULL,
    title        TEXT NOT NULL,
    lines        TEXT NOT NULL, -- a JSON array
    base_version BLOB
) STRICT;
CREATE INDEX losses_by_item ON losses (item_id);
INSERT OR IGNORE INTO losses SELECT change_id, workspace_id, id, true, title, lines, base_version FROM attention
WHERE kind = 'dropped_lines' AND gone_at IS NULL AND change_id IN (SELECT id FROM changes);
ALTER TABLE attention DROP COLUMN base_version;
ALTER TABLE attention ADD COLUMN paths TEXT NOT NULL DEFAULT '[]';
