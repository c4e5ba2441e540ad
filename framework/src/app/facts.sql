-- name: find_fact
SELECT value FROM sf_facts WHERE name = $1

-- name: postgresql_place
-- A replica has the same two numbers. A database that is made from a dump or a template gets its own.
SELECT (oid::bigint << 31) + 'sf_facts'::regclass::oid::bigint AS place
FROM pg_database WHERE datname = current_database()

-- name: postgresql_now
SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT) AS now

-- name: add_fact
INSERT INTO sf_facts (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: set_fact
INSERT INTO sf_facts (name, value) VALUES ($1, $2)
ON CONFLICT (name) DO UPDATE SET value = excluded.value

-- name: delete_fact
DELETE FROM sf_facts WHERE name = $1
