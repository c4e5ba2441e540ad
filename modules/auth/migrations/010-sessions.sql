-- What a session gave as its second factor, and the language in which it was last seen.
ALTER TABLE auth_sessions ADD COLUMN second_method TEXT;
ALTER TABLE auth_sessions ADD COLUMN language TEXT;
