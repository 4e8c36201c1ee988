-- Times are Unix milliseconds. A fingerprint is the first 8 bytes of a BLAKE3 hash.

-- All that an observation says, but for when.
CREATE TABLE subjects (
    id       INTEGER PRIMARY KEY, -- the fingerprint of the other columns
    provider TEXT NOT NULL,
    source   TEXT NOT NULL,
    app_id   TEXT NOT NULL,
    app_name TEXT NOT NULL,
    root     TEXT NOT NULL, -- a folder, or a browser's origin
    path     TEXT,
    language TEXT,
    surface  TEXT,
    event    TEXT
) STRICT;

-- A row is one observation for a day. After that it stands for all of its subject's in one episode.
CREATE TABLE tallies (
    last_at  INTEGER NOT NULL,
    session  INTEGER NOT NULL, -- the fingerprint of the sender's session
    seq      INTEGER NOT NULL,
    subject  INTEGER NOT NULL,
    first_at INTEGER NOT NULL,
    count    INTEGER NOT NULL,
    PRIMARY KEY (last_at, session, seq),
    UNIQUE (session, seq)
) STRICT, WITHOUT ROWID;

-- What was deleted, for as long as a late observation could bring it back.
CREATE TABLE erasures (
    key     INTEGER NOT NULL, -- a fingerprint, so that no name is left
    from_at INTEGER NOT NULL,
    to_at   INTEGER NOT NULL
) STRICT;

-- Due from when rows are taken out until no copy of them is left on disk, so that a crash cannot skip that.
CREATE TABLE shredding (is_due INTEGER NOT NULL) STRICT;
INSERT INTO shredding VALUES (false);
