-- name: standing
-- One statement, so that a settle is seen either before or after, and never half done.
SELECT (SELECT used FROM sf_quota_usage WHERE quota = $1 AND period = $2 AND key = $3) AS used,
       (SELECT allowance FROM sf_quota_usage WHERE quota = $1 AND period = $2 AND key = $3) AS latest,
       (SELECT allowance FROM sf_quota_overrides WHERE quota = $1 AND key = $3) AS own,
       (SELECT CAST(sum(amount) AS BIGINT) FROM sf_quota_reservations
        WHERE quota = $1 AND period = $2 AND key = $3 AND (expires_at > $4 OR served > billed)) AS reserved

-- name: lock_usage
-- Reservations for one key queue on this row, in all processes. It is locked even if it is not written.
INSERT INTO sf_quota_usage (quota, period, key, allowance) VALUES ($1, $2, $3, $4)
ON CONFLICT (quota, period, key) DO UPDATE SET allowance = excluded.allowance
WHERE sf_quota_usage.allowance <> excluded.allowance

-- name: reserve
-- It adds no row if more than $8 is used or reserved, as `standing` counts at the time $4.
-- The row may be there already, if the answer to a batch's commit was lost.
INSERT INTO sf_quota_reservations (id, quota, period, key, amount, expires_at)
SELECT $5, quota, period, key, $6, $7 FROM sf_quota_usage
WHERE quota = $1 AND period = $2 AND key = $3 AND (used + (
    SELECT coalesce(sum(amount), 0) FROM sf_quota_reservations
    WHERE quota = $1 AND period = $2 AND key = $3 AND (expires_at > $4 OR served > billed)) <= $8
    OR EXISTS (SELECT 1 FROM sf_quota_reservations WHERE id = $5))
ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at

-- name: renew
UPDATE sf_quota_reservations SET expires_at = $2, served = $3 WHERE id = $1

-- name: expired_unbilled
SELECT id, served, billed FROM sf_quota_reservations WHERE served > billed AND expires_at <= $1 LIMIT 1000

-- name: claim_served
-- Of the processes that have read the same `billed`, one changes it.
UPDATE sf_quota_reservations SET billed = $3 WHERE id = $1 AND billed = $2 RETURNING quota, period, key

-- name: end_reservation
DELETE FROM sf_quota_reservations WHERE id = $1 RETURNING quota, period, key, billed

-- name: bill
UPDATE sf_quota_usage SET used = used + $4 WHERE quota = $1 AND period = $2 AND key = $3
RETURNING used, allowance

-- name: forget_abandoned
DELETE FROM sf_quota_reservations WHERE expires_at < $1 AND served <= billed

-- name: reach_threshold
-- $7 is 1 if this very settle crossed the threshold. Usage only grows, so it crosses one a second
-- time only after the limit was raised, and the customer is then due another warning.
INSERT INTO sf_quota_thresholds (quota, period, key, percent, allowance, due_at)
VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (quota, period, key, percent)
DO UPDATE SET allowance = excluded.allowance, due_at = excluded.due_at WHERE $7 = 1

-- name: due_thresholds
SELECT period, key, percent FROM sf_quota_thresholds
WHERE quota = $1 AND due_at <= $2 ORDER BY due_at, percent LIMIT 100

-- name: claim_threshold
UPDATE sf_quota_thresholds SET due_at = NULL
WHERE quota = $1 AND period = $2 AND key = $3 AND percent = $4 AND due_at IS NOT NULL
RETURNING allowance

-- name: postpone_threshold
UPDATE sf_quota_thresholds SET due_at = $5
WHERE quota = $1 AND period = $2 AND key = $3 AND percent = $4 AND due_at IS NOT NULL

-- name: report
SELECT key, used FROM sf_quota_usage WHERE quota = $1 AND period = $2 AND used > 0

-- name: set_override
INSERT INTO sf_quota_overrides (quota, key, allowance) VALUES ($1, $2, $3)
ON CONFLICT (quota, key) DO UPDATE SET allowance = excluded.allowance

-- name: clear_override
DELETE FROM sf_quota_overrides WHERE quota = $1 AND key = $2

-- name: overrides
SELECT key, allowance FROM sf_quota_overrides WHERE quota = $1
