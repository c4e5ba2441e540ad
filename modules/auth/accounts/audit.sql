-- name: add_event
INSERT INTO auth_events (at, event, user_id, email, address, detail)
VALUES ($1, $2, nullif(CAST($3 AS BIGINT), 0), $4, $5, $6)

-- name: latest_events
SELECT at, event, email, address, detail FROM auth_events ORDER BY id DESC LIMIT $1

-- name: latest_events_of
-- The email finds the events of an account that has been deleted.
SELECT at, event, email, address, detail FROM auth_events WHERE user_id = $1 OR email = $2
ORDER BY id DESC LIMIT $3

-- name: latest_addresses_of
SELECT DISTINCT address
FROM (SELECT address FROM auth_events WHERE user_id = $1 ORDER BY id DESC LIMIT 100) AS latest
