-- name: store_is_foreign
SELECT application_id <> 0x53464c31 AND EXISTS (SELECT 1 FROM sqlite_schema)
FROM pragma_application_id;

-- name: store_is_newer
SELECT user_version > 1 FROM pragma_user_version;

-- name: store_set_up
-- A crash of the process loses nothing, and a loss of power only the last counts.
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN IMMEDIATE;
PRAGMA application_id = 0x53464c31;
PRAGMA user_version = 1;
CREATE TABLE IF NOT EXISTS rate_limits (
    key TEXT PRIMARY KEY,
    count INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    updated INTEGER NOT NULL
) WITHOUT ROWID;
COMMIT;

-- name: store_begin
BEGIN IMMEDIATE;

-- name: store_version
-- It changes when another connection commits.
PRAGMA data_version;

-- name: store_commit
COMMIT;

-- name: store_rollback
ROLLBACK;

-- name: store_read
SELECT count, expires, updated FROM rate_limits WHERE key = ?1;

-- name: store_write
INSERT INTO rate_limits VALUES (?1, ?2, ?3, ?4)
ON CONFLICT (key) DO UPDATE SET count = ?2, expires = ?3, updated = ?4;

-- name: store_delete
DELETE FROM rate_limits WHERE key = ?1;

-- name: store_batch_end
-- The sweep walks the keys a batch at a time, since an index on `expires` would double each write.
SELECT max(key), count(*) = 256 FROM (SELECT key FROM rate_limits WHERE key > ?1 ORDER BY key LIMIT 256);

-- name: store_sweep
DELETE FROM rate_limits WHERE key > ?1 AND key <= ?2 AND expires <= ?3;
