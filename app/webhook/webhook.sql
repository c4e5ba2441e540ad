-- name: set_webhook
INSERT INTO sample_webhooks (user_id, url, secret) VALUES ($1, $2, $3)
ON CONFLICT (user_id) DO UPDATE SET url = excluded.url, secret = excluded.secret

-- name: find_webhook
SELECT url, secret FROM sample_webhooks WHERE user_id = $1

-- name: delete_webhook
DELETE FROM sample_webhooks WHERE user_id = $1
