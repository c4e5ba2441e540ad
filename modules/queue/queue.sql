-- name: add
INSERT INTO sf_queue_jobs (name, payload, priority, added_at, due_at) VALUES ($1, $2, $3, $4, $5)

-- name: step_back
-- A job that was added to run at once must not wait for the clock to reach that time again.
UPDATE sf_queue_jobs SET added_at = $1, due_at = $1
WHERE due_at > $1 AND due_at = added_at AND running = 0

-- name: earliest
SELECT min(due_at) AS due_at FROM sf_queue_jobs

-- name: first_in_turn
-- With a condition on the time, this would read past all the jobs that are due later.
SELECT id, priority, due_at, claim FROM sf_queue_jobs
WHERE name = $1 AND priority <= $2 AND due_at IS NOT NULL
ORDER BY priority DESC, due_at, id LIMIT 1

-- name: claim
-- Of the processes that saw the same row, one changes it. Adding 0 keeps PostgreSQL from choosing
-- the index of times, in which a whole backlog can share one value.
UPDATE sf_queue_jobs SET claim = claim + 1, attempts = attempts + 1, running = 1, due_at = $4
WHERE id = $1 AND claim = $2 AND due_at + 0 = $3
RETURNING payload, added_at, attempts

-- name: renew
UPDATE sf_queue_jobs SET due_at = $3 WHERE id = $1 AND claim = $2 AND running = 1

-- name: finish
DELETE FROM sf_queue_jobs WHERE id = $1 AND claim = $2

-- name: postpone
UPDATE sf_queue_jobs SET running = 0, attempts = $3, cause = $4, due_at = $5
WHERE id = $1 AND claim = $2

-- name: keep
UPDATE sf_queue_jobs SET running = 0, attempts = $3, cause = $4, due_at = NULL
WHERE id = $1 AND claim = $2

-- name: first_day
INSERT INTO sf_queue_days (name, last_at) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: next_day
-- A time after $3 was written by a clock that was wrong, and must not hold the job up.
UPDATE sf_queue_days SET last_at = $2 WHERE name = $1 AND (last_at < $2 OR last_at > $3)

-- name: figures
SELECT count(*) FILTER (WHERE due_at <= $1) AS waiting,
       count(*) FILTER (WHERE due_at > $1 AND running = 0) AS scheduled,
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
UPDATE sf_queue_jobs SET due_at = $2, attempts = 0, running = 0, claim = claim + 1
WHERE id = $1 AND (running = 0 OR due_at <= $2)

-- name: retry_failed
UPDATE sf_queue_jobs SET due_at = $2, attempts = 0 WHERE name = $1 AND due_at IS NULL

-- name: drop_one
DELETE FROM sf_queue_jobs WHERE id = $1

-- name: drop_failed
DELETE FROM sf_queue_jobs WHERE name = $1 AND due_at IS NULL
