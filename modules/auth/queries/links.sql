-- name: add_link_request
INSERT INTO auth_link_requests (purpose, email, language, address, next_path)
VALUES ($1, $2, $3, $4, $5)

-- name: any_link_request
SELECT id FROM auth_link_requests LIMIT 1

-- name: take_link_requests
DELETE FROM auth_link_requests
WHERE id IN (SELECT id FROM auth_link_requests ORDER BY id LIMIT $1)
RETURNING purpose, email, language, address, next_path
