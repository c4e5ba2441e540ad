-- How often an account has been secured since it first asked for a webhook.
CREATE TABLE sample_webhook_rounds (
    user_id BIGINT PRIMARY KEY REFERENCES auth_users (id) ON DELETE CASCADE,
    number BIGINT NOT NULL
) STRICT;
