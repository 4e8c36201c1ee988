-- Tells the folder from another at the same path, and finds it at another path. Null until it is next opened.
ALTER TABLE workspaces ADD COLUMN folder_id TEXT;
