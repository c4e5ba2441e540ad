-- name: set_webhook
INSERT INTO sample_webhooks (user_id, url, secret) VALUES ($1, $2, $3)
ON CONFLICT (user_id) DO UPDATE SET url = excluded.url, secret = excluded.secret

-- name: find_webhook
SELECT url, secret FROM sample_webhooks WHERE user_id = $1

-- name: delete_webhook
DELETE FROM sample_webhooks WHERE user_id = $1

-- name: lock_round
INSERT INTO sample_webhook_rounds (user_id, number) VALUES ($1, 0)
ON CONFLICT (user_id) DO UPDATE SET number = sample_webhook_rounds.number RETURNING number

-- name: next_round
UPDATE sample_webhook_rounds SET number = number + 1 WHERE user_id = $1

-- name: find_sealed_urls
SELECT user_id AS id, 'sample-webhook' AS purpose, url AS sealed FROM sample_webhooks
WHERE user_id > $1 ORDER BY user_id LIMIT 500

-- name: reseal_url
UPDATE sample_webhooks SET url = $3 WHERE user_id = $1 AND url = $2

-- name: find_sealed_secrets
SELECT user_id AS id, 'sample-webhook' AS purpose, secret AS sealed FROM sample_webhooks
WHERE user_id > $1 ORDER BY user_id LIMIT 500

-- name: reseal_secret
UPDATE sample_webhooks SET secret = $3 WHERE user_id = $1 AND secret = $2
