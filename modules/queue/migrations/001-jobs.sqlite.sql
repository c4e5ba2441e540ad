-- Times are milliseconds since 1970.
CREATE TABLE sf_queue_jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    payload TEXT NOT NULL,
    priority BIGINT NOT NULL DEFAULT 0,
    added_at BIGINT NOT NULL,
    due_at BIGINT, -- the end of the lease while it runs; NULL once it is kept for an operator
    running BIGINT NOT NULL DEFAULT 0,
    attempts BIGINT NOT NULL DEFAULT 0,
    claim BIGINT NOT NULL DEFAULT 0, -- only grows, so a process that lost its lease changes nothing
    cause TEXT
);

CREATE INDEX sf_queue_jobs_by_turn ON sf_queue_jobs (name, priority DESC, due_at, id)
WHERE due_at IS NOT NULL;
-- With the last two columns, the metrics need not read the jobs themselves.
CREATE INDEX sf_queue_jobs_by_time ON sf_queue_jobs (due_at, running, added_at);

-- The latest time of day for which each daily job was added.
CREATE TABLE sf_queue_days (
    name TEXT PRIMARY KEY,
    last_at BIGINT NOT NULL
);
