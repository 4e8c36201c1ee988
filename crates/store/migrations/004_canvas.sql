-- JSON: what a canvas_prompt item asks for.
ALTER TABLE attention ADD COLUMN canvas TEXT NOT NULL DEFAULT 'null';
