-- JSON: the question that the run waits on, the options that the person has chosen, what its agent has at work in the
-- background, and what the agent is still to be told.
ALTER TABLE runs ADD COLUMN pending_question TEXT NOT NULL DEFAULT 'null';
ALTER TABLE runs ADD COLUMN options TEXT NOT NULL DEFAULT '{}';
ALTER TABLE runs ADD COLUMN background TEXT NOT NULL DEFAULT '[]';
ALTER TABLE runs ADD COLUMN untold TEXT NOT NULL DEFAULT '[]';
-- Nobody is there to answer, so its agent is not offered questions.
ALTER TABLE runs ADD COLUMN is_unattended INTEGER NOT NULL DEFAULT 0;

ALTER TABLE invocations ADD COLUMN attachments TEXT NOT NULL DEFAULT '[]';
ALTER TABLE invocations ADD COLUMN options TEXT NOT NULL DEFAULT '{}';
-- The agent took up this work by itself.
ALTER TABLE invocations ADD COLUMN is_background INTEGER NOT NULL DEFAULT 0;

-- The images and selected lines that went with prompts.
CREATE TABLE attachments (
    id     TEXT PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs,
    path   TEXT,
    at     INTEGER NOT NULL,
    bytes  BLOB NOT NULL
) STRICT;

-- What agents have declared. An empty run_id is for one that was started only to ask.
CREATE TABLE abilities (
    workspace_id INTEGER NOT NULL,
    agent        TEXT NOT NULL,
    run_id       TEXT NOT NULL,
    declared     TEXT NOT NULL, -- JSON
    UNIQUE (run_id, agent, workspace_id)
) STRICT;
