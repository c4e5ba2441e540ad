-- name: list_users
SELECT id, email FROM auth_users WHERE id > $1 AND closed = 0 ORDER BY id LIMIT 100
