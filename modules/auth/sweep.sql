-- name: sweep_idle_sessions
DELETE FROM auth_sessions
WHERE token_hash IN (SELECT token_hash FROM auth_sessions WHERE used_at <= $1 LIMIT $2)

-- name: sweep_old_sessions
DELETE FROM auth_sessions
WHERE token_hash IN (SELECT token_hash FROM auth_sessions WHERE created_at <= $1 LIMIT $2)

-- name: sweep_future_sessions
DELETE FROM auth_sessions
WHERE token_hash IN (SELECT token_hash FROM auth_sessions WHERE created_at > $1 LIMIT $2)

-- name: redate_changes
UPDATE auth_changes SET at = $2 WHERE at > $1

-- name: redate_credentials
UPDATE auth_credentials SET removed_at = $2 WHERE removed_at > $1

-- name: redate_deletions
UPDATE auth_deletions SET due_at = $2 WHERE due_at > $1

-- name: sweep_tokens
DELETE FROM auth_tokens
WHERE token_hash IN
    (SELECT token_hash FROM auth_tokens WHERE expires_at <= $1 AND next_path IS NULL AND kind NOT IN ('signup', 'reset') LIMIT $2)

-- name: sweep_all_tokens
DELETE FROM auth_tokens
WHERE token_hash IN (SELECT token_hash FROM auth_tokens WHERE expires_at <= $1 LIMIT $2)

-- name: sweep_unsaved_codes
DELETE FROM auth_unsaved_codes
WHERE user_id IN (SELECT user_id FROM auth_unsaved_codes WHERE expires_at <= $1 LIMIT $2)

-- name: sweep_addresses
DELETE FROM auth_addresses
WHERE expires_at <= $1 AND (user_id, address) IN
    (SELECT user_id, address FROM auth_addresses WHERE expires_at <= $1 LIMIT $2)

-- name: sweep_events
DELETE FROM auth_events WHERE id IN (SELECT id FROM auth_events WHERE at <= $1 LIMIT $2)

-- name: sweep_excess_events
DELETE FROM auth_events WHERE id IN
    (SELECT id FROM auth_events WHERE id <= (SELECT max(id) FROM auth_events) - $1 ORDER BY id LIMIT $2)

-- name: count_sessions
SELECT count(*) AS count FROM auth_sessions

-- name: sweep_excess_sessions
-- The accounts that have the most lose those that they have used least recently.
DELETE FROM auth_sessions WHERE token_hash IN (
    SELECT token_hash FROM (
        SELECT token_hash, row_number() OVER (PARTITION BY user_id ORDER BY used_at DESC) AS place
        FROM auth_sessions
        WHERE user_id IN (SELECT user_id FROM auth_sessions GROUP BY user_id HAVING count(*) > $1)
    ) AS ranked
    WHERE place > $1 ORDER BY place DESC LIMIT $2)

-- name: count_changes
SELECT count(*) AS count FROM auth_changes

-- name: sweep_excess_changes
-- The accounts that have the most lose some from the middle of their week. The first ones stay, so
-- that a thief cannot push out the way back, and so do those to which a mail links, and changes of address.
DELETE FROM auth_changes WHERE id IN (
    SELECT id FROM (
        SELECT id, event, link_hash, row_number() OVER (PARTITION BY user_id ORDER BY id) AS place,
            count(*) OVER (PARTITION BY user_id) AS total
        FROM auth_changes
    ) AS ranked
    WHERE place > $1 AND place <= total - $2 AND link_hash IS NULL AND event NOT IN ('email-changed', 'user-deleted')
    ORDER BY place DESC LIMIT $3)

-- name: sweep_unreachable_credentials
-- Those that came and went between two changes that are left.
DELETE FROM auth_credentials
WHERE removed_at IS NOT NULL AND added_in > 0 AND removed_in >= added_in AND NOT EXISTS (
    SELECT 1 FROM auth_changes
    WHERE user_id = auth_credentials.user_id AND id > auth_credentials.added_in AND id <= auth_credentials.removed_in)

-- name: sweep_changes
DELETE FROM auth_changes WHERE id IN (SELECT id FROM auth_changes WHERE at <= $1 LIMIT $2)

-- name: sweep_credentials
DELETE FROM auth_credentials WHERE id IN (SELECT id FROM auth_credentials WHERE removed_at <= $1 LIMIT $2)
