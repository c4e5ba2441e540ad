-- name: add_event
INSERT INTO auth_events (at, event, user_id, email, address, detail, actor)
VALUES ($1, $2, nullif(CAST($3 AS BIGINT), 0), $4, $5, $6, nullif(CAST($7 AS BIGINT), 0))
RETURNING id

-- name: latest_events
SELECT at, event, email, address, detail FROM auth_events ORDER BY id DESC LIMIT $1

-- name: latest_events_of
-- The email finds the events of a closed account, unless another has the address.
SELECT at, event, email, address, detail FROM auth_events WHERE user_id = $1 OR (email = $2 AND $1 = 0)
ORDER BY id DESC LIMIT $3

-- name: latest_addresses_of
SELECT DISTINCT address
FROM (SELECT address FROM auth_events WHERE user_id = $1 ORDER BY id DESC LIMIT 100) AS latest

-- name: add_change
INSERT INTO auth_changes (user_id, at, event, name_before, client_generation_before, address, agent)
VALUES ($1, $2, $3, $4, $5, $6, $7)
RETURNING id

-- name: end_sessions
DELETE FROM auth_sessions WHERE user_id = $1 AND token_hash <> $2

-- name: end_enrolment
UPDATE auth_sessions SET totp_pending = NULL WHERE user_id = $1 AND totp_pending IS NOT NULL

-- name: end_links
DELETE FROM auth_tokens WHERE user_id = $1

-- name: end_links_to
DELETE FROM auth_tokens WHERE email = $1

-- name: end_keys
UPDATE auth_users SET key_generation = key_generation + 1 WHERE id = $1

-- name: end_devices
UPDATE auth_users SET client_generation = client_generation + 1 WHERE id = $1

-- name: end_addresses
DELETE FROM auth_addresses WHERE user_id = $1
