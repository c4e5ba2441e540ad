-- The ledger records each migration that has been applied.

-- name: create_ledger
CREATE TABLE IF NOT EXISTS sf_migrations (
    module TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (module, name)
);

-- name: read_ledger
-- Release 0.2.0 recorded the forms' first migration under the framework's own module.
SELECT name FROM sf_migrations
WHERE CASE WHEN module = 'steadfast' AND name = '002-forms' THEN 'sf-forms' ELSE module END = $1
ORDER BY name

-- name: any_in_ledger
SELECT name FROM sf_migrations LIMIT 1

-- name: enter_in_ledger
INSERT INTO sf_migrations (module, name) VALUES ($1, $2) ON CONFLICT DO NOTHING
