-- name: find_queued_mail
SELECT id, 'mail-outbox' AS purpose, payload AS sealed FROM sf_queue_jobs
WHERE name = 'sf-mail' AND id > $1 ORDER BY id LIMIT 100

-- name: reseal_queued_mail
UPDATE sf_queue_jobs SET payload = replace(payload, $2, $3) WHERE id = $1

-- name: drop_queued_mail
DELETE FROM sf_queue_jobs WHERE id = $1
