-- An operator's bans, the numbers that single keys have in place of their limit's, and the latest
-- resets of counts that the servers keep in memory.
CREATE TABLE sf_limit_rules (
    kind TEXT NOT NULL CHECK (kind IN ('ban', 'override', 'reset')),
    prefix TEXT NOT NULL, -- or "*" in a ban from every limit
    key TEXT NOT NULL, -- as the limiter has it
    typed TEXT NOT NULL, -- and as the commands take it
    ends_at BIGINT, -- of a ban or a reset, in milliseconds since 1970
    points BIGINT, -- of an override
    window_ms BIGINT, -- of an override, unless it keeps the limit's
    PRIMARY KEY (kind, prefix, key)
) STRICT;

CREATE INDEX sf_limit_rules_ends_at ON sf_limit_rules (ends_at);
