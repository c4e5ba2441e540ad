-- name: find_nth_user
SELECT id FROM auth_users ORDER BY id LIMIT 1 OFFSET $1

-- name: search_users
-- The names from $1 to below $2 that contain $3, but for $4.
SELECT id, email AS name, features, disabled AS "disabled:bool", created_at AS "createdAt:time"
FROM auth_users
WHERE email COLLATE "binary" >= $1 AND email COLLATE "binary" < $2
    AND ($3 = '' OR replace(email, $3, '') <> email) AND email <> $4 AND closed = 0
ORDER BY email COLLATE "binary" LIMIT $5

-- name: list_events
SELECT e.id, at AS "at:time", event, e.email AS name, address, detail,
    (SELECT email FROM auth_users u WHERE u.id = e.actor AND closed = 0) AS "by"
FROM auth_events e WHERE e.id < $1 ORDER BY e.id DESC LIMIT $2

-- name: list_events_of
SELECT e.id, at AS "at:time", event, e.email AS name, address, detail,
    (SELECT email FROM auth_users u WHERE u.id = e.actor AND closed = 0) AS "by"
FROM auth_events e WHERE e.id < $1 AND user_id = $3 ORDER BY e.id DESC LIMIT $2

-- name: list_names_tried_from
SELECT email
FROM (SELECT id, event, email, address FROM auth_events ORDER BY id DESC LIMIT 10000) AS latest
WHERE address = $1 AND event = 'login-failed' AND email IS NOT NULL
GROUP BY email ORDER BY max(id) DESC LIMIT 20
