-- name: list_addresses
SELECT email FROM auth_events WHERE user_id = $1 AND email IS NOT NULL
UNION SELECT name_before FROM auth_changes WHERE user_id = $1
UNION SELECT data FROM auth_tokens WHERE user_id = $1 AND kind = 'email'

-- name: add_deletion
INSERT INTO auth_deletions (user_id, name, addresses, due_at) VALUES ($1, $2, $3, $4)

-- name: close_user
-- The placeholder is neither an email nor a user name.
UPDATE auth_users SET email = '(closed ' || id || ')', closed = 1, key_generation = key_generation + 1 WHERE id = $1

-- name: retire_all_credentials
UPDATE auth_credentials SET removed_at = $2, removed_in = $3 WHERE user_id = $1 AND removed_at IS NULL

-- name: drop_changes
DELETE FROM auth_changes WHERE user_id = $1

-- name: blank_events
UPDATE auth_events SET email = NULL, address = NULL, detail = NULL WHERE user_id = $1

-- name: make_final
UPDATE auth_deletions SET name = NULL, due_at = 0 WHERE user_id = $1

-- name: drop_user
DELETE FROM auth_users WHERE id = $1

-- name: find_due_deletion
SELECT user_id FROM auth_deletions WHERE due_at <= $1 ORDER BY due_at, user_id LIMIT 1

-- name: list_closed
SELECT user_id FROM auth_deletions WHERE name = $1

-- name: read_deletion
SELECT d.name, d.addresses, u.id AS remaining, u.features
FROM auth_deletions d LEFT JOIN auth_users u ON u.id = d.user_id WHERE d.user_id = $1 AND d.due_at <= $2

-- name: postpone_deletion
UPDATE auth_deletions SET due_at = $2 WHERE user_id = $1

-- name: find_other_use
-- The address is that of a closed account, or gets the links of another.
SELECT user_id FROM auth_deletions WHERE name = $1
UNION ALL SELECT user_id FROM auth_changes WHERE link_address = $1 LIMIT 1

-- name: blank_mentions
-- These are the events of an earlier account at the address.
UPDATE auth_events SET email = NULL, address = NULL, detail = NULL
WHERE email = $1 AND user_id IS NULL

-- name: blank_actor
-- What the person did to other accounts, as an administrator.
UPDATE auth_events SET address = NULL, detail = NULL WHERE detail = $1 AND event <> 'email-changed'

-- name: drop_held_notices
DELETE FROM auth_held_notices WHERE email = $1

-- name: forget_addresses
UPDATE auth_deletions SET addresses = NULL WHERE user_id = $1

-- name: end_deletion
DELETE FROM auth_deletions WHERE user_id = $1
