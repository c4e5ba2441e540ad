-- name: end_links_to_others
DELETE FROM auth_tokens WHERE user_id = $1 AND purpose = $2 AND data <> $3

-- name: find_pending_email
SELECT data FROM auth_tokens
WHERE user_id = $1 AND purpose = $2 AND generation = $3 AND expires_at > $4
ORDER BY expires_at DESC LIMIT 1
