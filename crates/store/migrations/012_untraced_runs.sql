-- A launch or a definition has said `trace: false`.
ALTER TABLE runs ADD COLUMN refuses_tracing INTEGER NOT NULL DEFAULT 0;
