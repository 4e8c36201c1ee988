-- The data of every version control system is left alone, as git's is. Format 1 recorded the others'.
CREATE TEMP TABLE vcs_dirs (pattern TEXT);
INSERT INTO vcs_dirs VALUES ('%/.hg/%'), ('%/.jj/%'), ('%/.svn/%'), ('%/.sl/%'), ('%/.bzr/%'), ('%/.pijul/%');
DELETE FROM files WHERE EXISTS (SELECT 1 FROM vcs_dirs WHERE '/' || path || '/' LIKE pattern);
DELETE FROM bases WHERE EXISTS (SELECT 1 FROM vcs_dirs WHERE '/' || path || '/' LIKE pattern);
DELETE FROM pending_writes WHERE EXISTS (SELECT 1 FROM vcs_dirs WHERE '/' || path || '/' LIKE pattern);
DROP TABLE vcs_dirs;
