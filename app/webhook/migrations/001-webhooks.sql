-- Both texts are sealed, since a URL may hold a secret too.
CREATE TABLE sample_webhooks (
    user_id BIGINT PRIMARY KEY REFERENCES auth_users (id) ON DELETE CASCADE,
    url TEXT NOT NULL,
    secret TEXT NOT NULL
);
