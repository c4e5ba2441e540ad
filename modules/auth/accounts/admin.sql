-- name: lock_administrators
UPDATE auth_setup SET done = done

-- name: find_other_administrator
-- The first condition is that of the index sf_auth_administrators, word for word. Without the order,
-- PostgreSQL would read the table instead.
SELECT id FROM auth_users
WHERE replace(' ' || features || ' ', ' admin ', '') <> ' ' || features || ' '
    AND disabled = 0 AND closed = 0 AND id <> $1
ORDER BY id LIMIT 1
