-- Times are milliseconds since 1970. Each id and owner is a digest keyed with the app's secret.

-- `result` is sealed JSON, or NULL while the post is running.
CREATE TABLE sf_form_results (
    id TEXT PRIMARY KEY,
    result TEXT,
    expires_at BIGINT NOT NULL
);

-- `draft` is sealed JSON.
CREATE TABLE sf_form_drafts (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    draft TEXT NOT NULL
);

CREATE INDEX sf_form_drafts_by_owner ON sf_form_drafts (owner, expires_at);
