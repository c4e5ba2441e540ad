-- $1 is always the signed-in user, so that nobody reaches another's notes.

-- name: list_notes
SELECT id, title, body FROM notes WHERE user_id = $1 AND id < $2 ORDER BY id DESC

-- name: list_excerpts
SELECT id, title, substr(body, 1, 200) AS excerpt, length(body) > 200 AS shortened
FROM notes WHERE user_id = $1 AND id < $2 ORDER BY id DESC

-- name: list_newer_ids
SELECT id FROM notes WHERE user_id = $1 AND id >= $2 ORDER BY id LIMIT $3

-- name: export_notes
SELECT id, title, body FROM notes WHERE user_id = $1

-- name: read_note
SELECT id, title, body FROM notes WHERE user_id = $1 AND id = $2

-- name: create_note
INSERT INTO notes (user_id, title, body) VALUES ($1, $2, COALESCE($3, ''))
RETURNING id, title, body

-- name: change_note
UPDATE notes SET title = COALESCE($3, title), body = COALESCE($4, body)
WHERE user_id = $1 AND id = $2
RETURNING id, title, body

-- name: lock_note
-- On both databases, a write makes other writers of the row wait for the transaction's end.
UPDATE notes SET title = title WHERE user_id = $1 AND id = $2
RETURNING id, title, body

-- name: purge_notes
DELETE FROM notes WHERE id IN (SELECT id FROM notes WHERE user_id = $1 LIMIT $2)

-- name: delete_note
DELETE FROM notes WHERE user_id = $1 AND id = $2
RETURNING id, title, body
