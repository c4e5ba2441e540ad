-- name: find_earlier_credential
SELECT id FROM auth_credentials WHERE user_id = $1 AND added_in < $2 LIMIT 1

-- name: find_earlier_address
SELECT name_before FROM auth_changes
WHERE user_id = $1 AND event = 'email-changed' AND link_address IS NOT NULL AND at > $2 ORDER BY id LIMIT 1

-- name: set_link_address
UPDATE auth_changes SET link_address = $2 WHERE id = $1

-- name: set_link_hash
UPDATE auth_changes SET link_hash = $2 WHERE id = $1

-- name: list_unmailed
SELECT min(id) AS id FROM auth_changes
WHERE link_address = $1 AND event = $2 AND link_hash IS NULL AND at > $3 GROUP BY user_id

-- name: end_recovery_links
UPDATE auth_changes SET link_address = NULL, link_hash = NULL
WHERE user_id = $1 AND id >= $2 AND link_address IS NOT NULL

-- name: find_moment
SELECT chosen.id, chosen.user_id, chosen.at, chosen.name_before, chosen.client_generation_before, chosen.link_address
FROM auth_changes own JOIN auth_changes chosen
    ON chosen.id = coalesce(nullif(CAST($2 AS BIGINT), 0), own.id)
WHERE own.link_hash = $1 AND own.at > $3 AND chosen.at > $3
    AND chosen.user_id = own.user_id AND chosen.link_address = own.link_address

-- name: list_moments
-- The oldest come first, so that no number of later changes hides the first that was a thief's.
SELECT id, at, event, address, agent FROM auth_changes
WHERE user_id = $1 AND link_address = $2 AND at > $3 ORDER BY id LIMIT 500

-- name: find_proof
SELECT doubted_until FROM auth_credentials
WHERE id = $1 AND user_id = $2 AND added_in < $3 AND (removed_at IS NULL OR removed_in >= $3)

-- name: find_lost_credential
-- One of that moment which another account has added since.
SELECT mine.id FROM auth_credentials mine JOIN auth_credentials theirs
    ON theirs.kind = mine.kind AND theirs.handle = mine.handle AND theirs.removed_at IS NULL
WHERE mine.user_id = $1 AND mine.added_in < $2 AND mine.removed_in >= $2 AND theirs.user_id <> $1

-- name: drop_later_credentials
DELETE FROM auth_credentials WHERE user_id = $1 AND added_in >= $2

-- name: restore_credentials
UPDATE auth_credentials SET removed_at = NULL, removed_in = NULL
WHERE user_id = $1 AND removed_in >= $2 AND NOT EXISTS (
    SELECT 1 FROM auth_credentials theirs
    WHERE theirs.kind = auth_credentials.kind AND theirs.handle = auth_credentials.handle AND theirs.removed_at IS NULL)

-- name: restore_name
UPDATE auth_users SET email = $2, closed = 0 WHERE id = $1

-- name: cancel_deletion
DELETE FROM auth_deletions WHERE user_id = $1
