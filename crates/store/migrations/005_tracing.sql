ALTER TABLE runs ADD COLUMN attribution TEXT NOT NULL DEFAULT 'inferred';
ALTER TABLE runs ADD COLUMN attribution_note TEXT;
-- Set while only a tracer vouches for its author: no tool call has claimed it, and nobody has assigned it.
ALTER TABLE changes ADD COLUMN is_traced INTEGER NOT NULL DEFAULT 0;
