-- How a change's author is known, and whether that author's edit tool made it.
ALTER TABLE changes ADD COLUMN basis TEXT NOT NULL DEFAULT 'token';
ALTER TABLE changes ADD COLUMN is_by_tool INTEGER NOT NULL DEFAULT 0;
-- Format 1 did not store which credits came from journal::assign, so those count as a tool call's or an editor's.
UPDATE changes SET basis = CASE
    WHEN is_traced THEN 'traced'
    WHEN certainty = 'inferred' THEN 'timing'
    WHEN author_kind = 'outside' THEN 'none'
    WHEN author_kind = 'run' THEN 'tool_call'
    ELSE 'editor'
END WHERE cause IN ('disk', 'git', 'offline');
UPDATE changes SET is_by_tool = true WHERE basis = 'tool_call';
ALTER TABLE changes DROP COLUMN is_traced;

-- A line's author now has a basis. The weaves are made again from the changes.
DELETE FROM weaves;

ALTER TABLE sightings RENAME TO views;
