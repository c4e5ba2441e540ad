-- name: load_rules
SELECT prefix, key, ends_at, points, window_ms FROM sf_limit_rules
WHERE kind = 'override' OR (kind = 'ban' AND ends_at > $1)

-- name: load_resets
SELECT prefix, key, ends_at FROM sf_limit_rules WHERE kind = 'reset' AND ends_at > $1 ORDER BY ends_at

-- name: latest_reset
SELECT max(ends_at) AS ends_at FROM sf_limit_rules WHERE kind = 'reset'

-- name: set_rule
INSERT INTO sf_limit_rules (kind, prefix, key, ends_at, points, window_ms, typed)
VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (kind, prefix, key) DO UPDATE
SET ends_at = excluded.ends_at, points = excluded.points, window_ms = excluded.window_ms

-- name: find_ipv6_rules
SELECT key FROM sf_limit_rules WHERE kind = $1 AND prefix = $2 AND key LIKE '%:%/%' AND key <> $3

-- name: delete_rule
DELETE FROM sf_limit_rules WHERE kind = $1 AND prefix = $2 AND key = $3

-- name: delete_ended_rules
DELETE FROM sf_limit_rules WHERE ends_at <= $1

-- name: list_bans
SELECT prefix AS "limit", typed AS key, ends_at FROM sf_limit_rules
WHERE kind = 'ban' AND prefix = coalesce($1, prefix) AND ends_at > $2 ORDER BY 1, 2

-- name: list_overrides
SELECT prefix AS "limit", typed AS key, points, window_ms FROM sf_limit_rules
WHERE kind = 'override' AND prefix = coalesce($1, prefix) ORDER BY 1, 2
