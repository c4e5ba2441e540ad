-- name: list_users
SELECT id, email FROM auth_users WHERE id > $1 ORDER BY id LIMIT 100
