-- name: queue
INSERT INTO mail_outbox (message, queued_at) VALUES ($1, $2)

-- name: list_due
SELECT id, message, queued_at, attempts FROM mail_outbox
WHERE due_at <= $1 ORDER BY due_at, id LIMIT $2

-- name: claim
-- Of the processes that saw the same count of attempts, one changes the row.
UPDATE mail_outbox SET due_at = $3, attempts = $2 WHERE id = $1 AND attempts = $2 - 1

-- name: postpone
UPDATE mail_outbox SET due_at = $3 WHERE id = $1 AND attempts = $2

-- name: remove
DELETE FROM mail_outbox WHERE id = $1
