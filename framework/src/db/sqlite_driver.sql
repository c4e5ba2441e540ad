-- name: set_up
-- FULL syncs the log at each commit, so that what was acknowledged outlives a power cut.
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA journal_size_limit = 8388608;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;

-- name: begin
-- Taking the write lock at once means that no later statement can fail for want of it.
BEGIN IMMEDIATE

-- name: commit
COMMIT

-- name: rollback
ROLLBACK

-- name: attached_files
SELECT name FROM pragma_database_list WHERE seq > 1

-- name: open_member
SAVEPOINT sf_member

-- name: keep_member
RELEASE sf_member

-- name: undo_member
ROLLBACK TO sf_member

-- name: begin_migration
-- With foreign keys on, rebuilding a table would delete the rows that refer to it.
PRAGMA foreign_keys = OFF;
BEGIN IMMEDIATE;

-- name: commit_migration
-- A row that refers to nothing violates this table's constraint, whose name is the message.
CREATE TEMP TABLE orphans (name CONSTRAINT "a foreign key would refer to no row" CHECK (0));
INSERT INTO temp.orphans SELECT "table" FROM pragma_foreign_key_check;
DROP TABLE temp.orphans;
COMMIT;

-- name: read_schema
SELECT name FROM sqlite_master LIMIT 1

-- name: copy_into
VACUUM INTO $1
