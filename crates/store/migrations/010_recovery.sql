-- The file is one that the recorder does not follow, such as an ignored one, so only some of its changes are here.
ALTER TABLE changes ADD COLUMN is_unwatched INTEGER NOT NULL DEFAULT 0;
-- What became of the earlier bytes, where no blob holds them. The name is that of a file in kept/WORKSPACE/.
ALTER TABLE changes ADD COLUMN kept_state TEXT;
ALTER TABLE changes ADD COLUMN kept_size INTEGER;
ALTER TABLE changes ADD COLUMN kept_name TEXT;
CREATE INDEX kept_changes ON changes (workspace_id, kept_size) WHERE kept_name IS NOT NULL;

ALTER TABLE undo_steps ADD COLUMN is_unwatched INTEGER NOT NULL DEFAULT 0;
ALTER TABLE undo_steps ADD COLUMN kept_name TEXT;

-- A change by which a run destroyed a file. The open ones of one invocation are one attention item.
CREATE TABLE destructions (
    change_id INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
    item_id   TEXT NOT NULL,
    is_open   INTEGER NOT NULL,
    is_told   INTEGER NOT NULL DEFAULT 0 -- the run's agent has been told
) STRICT;
CREATE INDEX destructions_by_item ON destructions (item_id);

-- Large content is cut into chunks, which its versions share.
CREATE TABLE chunks (
    id       INTEGER PRIMARY KEY,
    checksum BLOB NOT NULL UNIQUE,
    zstd     BLOB NOT NULL
) STRICT;
-- For such content, blobs.zstd is empty and this is the list of ids, in postcard's format.
ALTER TABLE blobs ADD COLUMN chunk_ids BLOB;
-- The size of the chunks that were stored for the first time with it.
ALTER TABLE blobs ADD COLUMN new_chunk_bytes INTEGER NOT NULL DEFAULT 0;

-- The part of a weave's size that its file's earlier lines take.
ALTER TABLE weaves ADD COLUMN history_bytes INTEGER NOT NULL DEFAULT 0;

-- The newest change that retention has dropped for its age, and when that was recorded.
ALTER TABLE workspaces ADD COLUMN dropped_through INTEGER;
ALTER TABLE workspaces ADD COLUMN dropped_until INTEGER;
