-- What the person allows the companion. What it records is in activity.db.
CREATE TABLE consent (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    capture TEXT, -- null until the person has decided
    policy  TEXT  -- JSON; null until one is set
) STRICT;
INSERT INTO consent (id) VALUES (1);

CREATE TABLE pairings (
    name          TEXT PRIMARY KEY,
    kind          TEXT NOT NULL,
    digest        BLOB NOT NULL UNIQUE,
    token_id      TEXT,    -- the token for the main API that was handed over with it
    waiting_until INTEGER, -- set while its hand-over file is unclaimed
    created_at    INTEGER NOT NULL
) STRICT;

CREATE INDEX companion_events ON events (type) WHERE type IN ('companion::updated', 'episodes::updated');
