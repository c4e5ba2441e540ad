-- name: end_links_to_others
DELETE FROM auth_tokens WHERE user_id = $1 AND purpose = $2 AND data <> $3
