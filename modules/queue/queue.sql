-- name: add
INSERT INTO sf_queue_jobs
    (name, payload, priority, added_at, due_at, running, owner, lane, destination)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)

-- name: step_back
-- A job that was added to run at once must not wait for the clock to reach that time again.
UPDATE sf_queue_jobs SET added_at = $1, due_at = $1
WHERE due_at > $1 AND due_at = added_at AND running IN (-1, 0)

-- name: undo_jump
-- A job that was added after $2, or whose retry is due after it, got its time from a wild jump.
UPDATE sf_queue_jobs
SET due_at = CASE WHEN attempts > 0 THEN $1 ELSE $1 + due_at - added_at END,
    added_at = CASE WHEN added_at > $1 THEN $1 ELSE added_at END
WHERE running IN (0, 1) AND due_at > $2 AND (added_at > $2 OR attempts > 0)

-- name: earliest
SELECT (SELECT min(due_at) FROM sf_queue_jobs WHERE running = -1) AS in_line,
       (SELECT min(due_at) FROM sf_queue_jobs WHERE running = 0) AS scheduled,
       (SELECT min(due_at) FROM sf_queue_jobs WHERE running = 1) AS leased

-- name: line_up
-- Adding 0, here and below, keeps the planner from choosing an index in which a whole backlog can
-- share one value.
UPDATE sf_queue_jobs SET running = -1
WHERE running + 0 = 0 AND due_at + 0 <= $1 AND id IN (
    SELECT id FROM sf_queue_jobs WHERE running = 0 AND due_at <= $1 ORDER BY due_at LIMIT $2)

-- name: first_lane
SELECT id, priority, lane, destination, due_at, claim, running FROM sf_queue_jobs
WHERE running = -1 AND name = $1 AND priority <= $2
ORDER BY priority DESC, lane, due_at, id LIMIT 1

-- name: next_lane
SELECT id, priority, lane, destination, due_at, claim, running FROM sf_queue_jobs
WHERE running = -1 AND name = $1 AND priority = $2 AND lane > $3
ORDER BY lane, due_at, id LIMIT 1

-- name: first_suspect
SELECT id, priority, lane, destination, due_at, claim, running FROM sf_queue_jobs
WHERE running = 1 AND due_at <= $2 AND name = $1 ORDER BY due_at LIMIT 1

-- name: claim
-- Of the processes that saw the same row, one changes it.
UPDATE sf_queue_jobs SET claim = claim + 1, attempts = attempts + 1, running = 1, due_at = $4
WHERE id = $1 AND claim = $2 AND due_at + 0 = $3
RETURNING payload, added_at, attempts, crashes

-- name: claim_suspect
-- The first run that a job loses is not counted, since any of the others may have been to blame.
UPDATE sf_queue_jobs SET claim = claim + 1, crashes = crashes + 1, due_at = $4,
    attempts = CASE WHEN crashes = 0 THEN attempts ELSE attempts + 1 END
WHERE id = $1 AND claim = $2 AND due_at + 0 = $3
RETURNING payload, added_at, attempts, crashes

-- name: renew
UPDATE sf_queue_jobs SET due_at = $3 WHERE id = $1 AND claim = $2 AND running + 0 = 1

-- name: finish
DELETE FROM sf_queue_jobs WHERE id = $1 AND claim = $2

-- name: postpone
UPDATE sf_queue_jobs SET running = 0, crashes = 0, attempts = $3, cause = $4, due_at = $5
WHERE id = $1 AND claim = $2

-- name: keep
UPDATE sf_queue_jobs
SET running = 0, crashes = 0, attempts = $3, cause = $4, due_at = NULL, failed_at = $5
WHERE id = $1 AND claim = $2

-- name: add_wait
INSERT INTO sf_queue_waits (lane, destination, ends_at) VALUES ($1, $2, $3)
ON CONFLICT (lane, destination) DO UPDATE SET ends_at = excluded.ends_at
WHERE sf_queue_waits.ends_at < excluded.ends_at

-- name: find_wait
-- A time after $4 was written by a clock that was wrong.
SELECT ends_at FROM sf_queue_waits
WHERE lane = $1 AND destination = $2 AND ends_at > $3 AND ends_at <= $4

-- name: put_off
UPDATE sf_queue_jobs SET running = 0, due_at = $5
WHERE running + 0 = -1 AND destination = $4 AND id IN (
    SELECT id FROM sf_queue_jobs WHERE running = -1 AND name = $1 AND priority = $2 AND lane = $3
    ORDER BY due_at, id LIMIT $6)

-- name: sweep_waits
DELETE FROM sf_queue_waits WHERE ends_at <= $1

-- name: date_failed
-- An older release did not say when a job failed.
UPDATE sf_queue_jobs SET failed_at = $1 WHERE id IN (
    SELECT id FROM sf_queue_jobs WHERE running = 0 AND due_at IS NULL AND failed_at IS NULL LIMIT $2)

-- name: sweep_failed
DELETE FROM sf_queue_jobs WHERE id IN (
    SELECT id FROM sf_queue_jobs WHERE running = 0 AND due_at IS NULL AND failed_at <= $1 LIMIT $2)

-- name: first_day
INSERT INTO sf_queue_days (name, last_at) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: next_day
-- A time after $3 was written by a clock that was wrong, and must not hold the job up.
UPDATE sf_queue_days SET last_at = $2 WHERE name = $1 AND (last_at < $2 OR last_at > $3)

-- name: figures
SELECT count(*) FILTER (WHERE due_at <= $1) AS waiting,
       count(*) FILTER (WHERE due_at > $1 AND running < 1) AS scheduled,
       count(*) FILTER (WHERE due_at > $1 AND running = 1) AS running,
       count(*) FILTER (WHERE due_at IS NULL) AS failed,
       min(CASE WHEN due_at > added_at THEN due_at ELSE added_at END)
           FILTER (WHERE due_at <= $1) AS oldest
FROM sf_queue_jobs

-- name: list
SELECT * FROM (
    SELECT id, name, priority, attempts, due_at, cause, substr(payload, 1, 100) AS payload,
           CASE WHEN due_at IS NULL THEN 'failed' WHEN due_at <= $1 THEN 'waiting'
                WHEN running = 1 THEN 'running' ELSE 'scheduled' END AS state
    FROM sf_queue_jobs
) AS jobs
WHERE $2 IN ('', state, name) ORDER BY id LIMIT $3

-- name: retry_one
UPDATE sf_queue_jobs SET due_at = $2, attempts = 0, crashes = 0, running = 0, claim = claim + 1
WHERE id = $1 AND (running < 1 OR due_at <= $2)

-- name: retry_failed
UPDATE sf_queue_jobs SET due_at = $2, attempts = 0 WHERE name = $1 AND due_at IS NULL

-- name: drop_one
DELETE FROM sf_queue_jobs WHERE id = $1

-- name: drop_owned
DELETE FROM sf_queue_jobs WHERE owner = $1

-- name: drop_failed
DELETE FROM sf_queue_jobs WHERE name = $1 AND due_at IS NULL
