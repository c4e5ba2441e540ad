CREATE TABLE plans (
    name TEXT PRIMARY KEY,
    streams BIGINT NOT NULL CHECK (streams > 0),
    calls_per_minute BIGINT NOT NULL CHECK (calls_per_minute > 0),
    tokens_per_minute BIGINT NOT NULL CHECK (tokens_per_minute > 0),
    tokens_per_month BIGINT NOT NULL CHECK (tokens_per_month > 0)
) STRICT;

INSERT INTO plans VALUES ('free', 2, 20, 200, 1000), ('pro', 8, 600, 60000, 10000000);

CREATE TABLE teams (
    name TEXT PRIMARY KEY,
    plan TEXT NOT NULL REFERENCES plans (name)
) STRICT;

-- An API key is its account's, and counts against that account's team.
CREATE TABLE members (
    user_id BIGINT PRIMARY KEY REFERENCES auth_users (id) ON DELETE CASCADE,
    team TEXT NOT NULL REFERENCES teams (name)
) STRICT;
