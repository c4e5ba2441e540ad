-- name: list_users
SELECT id, email AS name, CASE WHEN email LIKE '%@%' THEN email END AS email
FROM auth_users WHERE id > $1 AND closed = 0 ORDER BY id LIMIT 100
