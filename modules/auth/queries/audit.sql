-- name: add_event
INSERT INTO auth_events (at, event, email, address, detail) VALUES ($1, $2, $3, $4, $5)

-- name: latest_events
SELECT at, event, email, address, detail FROM auth_events ORDER BY id DESC LIMIT $1

-- name: latest_events_of
SELECT at, event, email, address, detail FROM auth_events WHERE email = $1 ORDER BY id DESC LIMIT $2

-- name: latest_addresses_of
SELECT DISTINCT address
FROM (SELECT address FROM auth_events WHERE email = $1 ORDER BY id DESC LIMIT 100) AS latest
