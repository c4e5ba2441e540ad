-- name: set_up
SELECT set_config('statement_timeout', $1, false), set_config('bytea_output', 'hex', false)

-- name: begin
-- Any error would spoil the whole transaction, so each write gets a savepoint to go back to.
BEGIN; SAVEPOINT sf_write

-- name: before_write
RELEASE sf_write; SAVEPOINT sf_write

-- name: undo_write
ROLLBACK TO sf_write

-- name: commit
COMMIT

-- name: rollback
ROLLBACK

-- name: begin_migration
-- Instances that start together queue here. The lock's number spells "Steadfas".
BEGIN;
SET LOCAL statement_timeout = 0;
SELECT pg_advisory_xact_lock(6013542871417119091);
SAVEPOINT sf_write;

-- name: forget_statement
DEALLOCATE
