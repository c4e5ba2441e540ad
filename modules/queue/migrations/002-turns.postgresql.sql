-- `running` is also -1, for a job that is due and in line for a worker. A process of an older release
-- that is still running writes 0 or 1 there, and so takes the job out of the line.
ALTER TABLE sf_queue_jobs ADD COLUMN owner TEXT;
ALTER TABLE sf_queue_jobs ADD COLUMN lane BIGINT NOT NULL DEFAULT 0; -- a hash of whose turn it uses
ALTER TABLE sf_queue_jobs ADD COLUMN destination BIGINT NOT NULL DEFAULT 0; -- a hash too
ALTER TABLE sf_queue_jobs ADD COLUMN crashes BIGINT NOT NULL DEFAULT 0; -- runs lost in a row
ALTER TABLE sf_queue_jobs ADD COLUMN failed_at BIGINT;

DROP INDEX sf_queue_jobs_by_turn;
CREATE INDEX sf_queue_jobs_by_turn ON sf_queue_jobs (name, priority DESC, lane, due_at, id)
WHERE running = -1;
DROP INDEX sf_queue_jobs_by_time;
CREATE INDEX sf_queue_jobs_by_state ON sf_queue_jobs (running, due_at, added_at);
CREATE INDEX sf_queue_jobs_by_owner ON sf_queue_jobs (owner) WHERE owner IS NOT NULL;

-- Destinations that have asked one lane to wait.
CREATE TABLE sf_queue_waits (
    lane BIGINT NOT NULL,
    destination BIGINT NOT NULL,
    ends_at BIGINT NOT NULL,
    PRIMARY KEY (lane, destination)
);
