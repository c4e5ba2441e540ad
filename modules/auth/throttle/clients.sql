-- name: find_address
SELECT 1 AS known FROM auth_addresses
WHERE user_id = $1 AND address = $2 AND generation = $3 AND expires_at > $4

-- name: trust_address
INSERT INTO auth_addresses (user_id, address, generation, expires_at) VALUES ($1, $2, $3, $4)
ON CONFLICT (user_id, address)
DO UPDATE SET generation = excluded.generation, expires_at = excluded.expires_at
