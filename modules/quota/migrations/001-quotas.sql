-- Times are milliseconds since 1970. A period is named by its date, such as 2027-01, and not by a
-- time, so that its count outlives a change of the zone or of the zone's rules.
CREATE TABLE sf_quota_usage (
    quota TEXT NOT NULL,
    period TEXT NOT NULL,
    key TEXT NOT NULL,
    used BIGINT NOT NULL DEFAULT 0,
    allowance BIGINT NOT NULL, -- the limit at the latest reservation
    PRIMARY KEY (quota, period, key)
) STRICT;

-- Settling deletes a row. One that has expired is billed what its stream had served. It then
-- holds nothing, but can still be settled.
CREATE TABLE sf_quota_reservations (
    id TEXT PRIMARY KEY,
    quota TEXT NOT NULL,
    period TEXT NOT NULL,
    key TEXT NOT NULL,
    amount BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    served BIGINT NOT NULL DEFAULT 0,
    billed BIGINT NOT NULL DEFAULT 0 -- the part of that which is in the usage already
) STRICT;

CREATE INDEX sf_quota_reservations_by_key ON sf_quota_reservations (quota, period, key, expires_at);
CREATE INDEX sf_quota_reservations_unbilled ON sf_quota_reservations (expires_at) WHERE served > billed;

CREATE TABLE sf_quota_overrides (
    quota TEXT NOT NULL,
    key TEXT NOT NULL,
    allowance BIGINT NOT NULL,
    PRIMARY KEY (quota, key)
) STRICT;

-- The thresholds that have been reached.
CREATE TABLE sf_quota_thresholds (
    quota TEXT NOT NULL,
    period TEXT NOT NULL,
    key TEXT NOT NULL,
    percent BIGINT NOT NULL,
    allowance BIGINT NOT NULL, -- of which that is the percentage
    due_at BIGINT,             -- when to try the hook; NULL once it has succeeded
    PRIMARY KEY (quota, period, key, percent)
) STRICT;

CREATE INDEX sf_quota_thresholds_due ON sf_quota_thresholds (quota, due_at) WHERE due_at IS NOT NULL;
