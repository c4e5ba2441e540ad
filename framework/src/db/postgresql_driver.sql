-- name: set_up
-- $2 is the process that greeted us. Any other one is behind a pooler, and serves others too.
-- At a stricter isolation, the second of two writes to a row fails where it should wait.
SELECT set_config('statement_timeout', $1, false),
       set_config('default_transaction_isolation', 'read committed', false)
WHERE pg_backend_pid() = $2

-- name: set_isolation
-- This ends with the transaction. SET TRANSACTION would log a warning, since there was no BEGIN.
SET transaction_isolation = 'read committed'

-- name: limit_time
-- The setting ends with the transaction.
SELECT set_config('statement_timeout', $1, true)

-- name: begin
BEGIN

-- name: save
-- Any error would spoil the whole transaction, so each write gets a savepoint to go back to.
SAVEPOINT sf_write

-- name: release
RELEASE sf_write

-- name: undo_write
ROLLBACK TO sf_write

-- name: check_deferred
SET CONSTRAINTS ALL IMMEDIATE

-- name: commit
COMMIT

-- name: rollback
ROLLBACK

-- name: begin_migration
-- Instances that start together queue here. The lock's number spells "Steadfas".
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL statement_timeout = 0;
SELECT pg_advisory_xact_lock(6013542871417119091);
SAVEPOINT sf_write;

-- name: if_no_ledger
-- CREATE TABLE IF NOT EXISTS needs the right to create even where the table exists.
DO $$ BEGIN
IF NOT EXISTS (SELECT FROM pg_tables
               WHERE schemaname = current_schema() AND tablename = 'sf_migrations') THEN

-- name: end_if
END IF;
END $$;

-- name: forget_statement
DEALLOCATE
