-- name: find_fact
SELECT value FROM sf_facts WHERE name = $1

-- name: add_fact
INSERT INTO sf_facts (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: set_fact
INSERT INTO sf_facts (name, value) VALUES ($1, $2)
ON CONFLICT (name) DO UPDATE SET value = excluded.value

-- name: delete_fact
DELETE FROM sf_facts WHERE name = $1
