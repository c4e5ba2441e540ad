-- name: list_files
SELECT name, size FROM files WHERE user_id = $1 AND name > $2 ORDER BY name LIMIT $3

-- name: find_file
SELECT id, size FROM files WHERE user_id = $1 AND name = $2

-- name: sum_other_files
SELECT coalesce((SELECT size FROM storage_used WHERE user_id = $1), 0)
     - coalesce((SELECT size FROM files WHERE user_id = $1 AND name = $2), 0) AS size

-- name: announce_file
INSERT INTO files (name, size, spared_until) VALUES ($1, $2, $3) RETURNING id

-- name: lock_user
UPDATE auth_users SET email = email WHERE id = $1

-- name: own_file
UPDATE files SET user_id = $1, spared_until = 0 WHERE id = $2

-- name: disown_file
UPDATE files SET user_id = NULL WHERE user_id = $1 AND name = $2 RETURNING id, name, size

-- name: disown_some_files
UPDATE files SET user_id = NULL WHERE id IN (SELECT id FROM files WHERE user_id = $1 LIMIT $2) RETURNING id

-- name: list_disowned_files
SELECT id FROM files WHERE user_id IS NULL AND spared_until < $1 LIMIT 100

-- name: forget_file
DELETE FROM files WHERE id = $1
