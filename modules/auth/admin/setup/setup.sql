-- name: read_setup
-- It has a row while set-up is open.
SELECT seed FROM auth_setup WHERE done = 0 AND NOT EXISTS (SELECT 1 FROM auth_users WHERE closed = 0)

-- name: close_setup
UPDATE auth_setup SET done = 1, seed = NULL WHERE done = 0

-- name: find_unnoticed_account
SELECT id FROM auth_setup WHERE done = 0 AND EXISTS (SELECT 1 FROM auth_users WHERE closed = 0)

-- name: seed_setup
UPDATE auth_setup SET seed = $1 WHERE done = 0 AND seed IS NULL

-- name: lock_setup
UPDATE auth_setup SET done = done

-- name: reopen_setup
UPDATE auth_setup SET done = 0, seed = $1

-- name: list_all_users
SELECT id FROM auth_users WHERE closed = 0 ORDER BY id

-- name: erase_events
DELETE FROM auth_events

-- name: erase_changes
DELETE FROM auth_changes

-- name: erase_tokens
DELETE FROM auth_tokens

-- name: erase_held_notices
DELETE FROM auth_held_notices

-- name: hasten_all_deletions
UPDATE auth_deletions SET due_at = 0
