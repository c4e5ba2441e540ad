CREATE TABLE notes (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id BIGINT NOT NULL REFERENCES auth_users (id) ON DELETE CASCADE,
    title TEXT NOT NULL,
    body TEXT NOT NULL
);

CREATE INDEX notes_by_user ON notes (user_id, id);
