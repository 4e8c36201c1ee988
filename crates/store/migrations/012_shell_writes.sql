-- A launch or a definition has said `trace: false`.
ALTER TABLE runs ADD COLUMN refuses_tracing INTEGER NOT NULL DEFAULT 0;

-- Set if one write was recorded as several changes: 'early' for all but the last, which is 'last'.
ALTER TABLE changes ADD COLUMN piece TEXT;
