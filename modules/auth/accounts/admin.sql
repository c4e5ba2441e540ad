-- name: lock_administrators
UPDATE auth_setup SET done = done

-- name: find_other_administrator
-- The first condition is that of the index sf_auth_administrators, word for word.
SELECT id FROM auth_users
WHERE replace(' ' || features || ' ', ' admin ', '') <> ' ' || features || ' '
    AND disabled = 0 AND closed = 0 AND id <> $1
LIMIT 1
